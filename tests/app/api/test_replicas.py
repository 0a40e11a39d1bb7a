"""Two replicas behind a proxy: some of the other files' tests, and a replica's death under load.

`make test-replicas` runs the rest against them.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from uuid import uuid4

import httpx
import pytest

from app.errors import SegueError
from app.privacy.ledger import Ledger
from app.settings import Settings
from app.store.events import now
from offline.inputs import read_changes
from tests.app.api import test_catalogue, test_events, test_lists
from tests.replicas import service_on
from tests.servers import eventually

test_items = test_catalogue.test_an_item_is_put_merged_deleted_and_put_afresh_on_every_worker
test_sold_out = (
    test_catalogue.test_the_top_item_leaves_every_model_fallback_pin_and_later_page_on_every_worker
)
test_histories = test_events.test_the_very_next_request_reflects_each_event_with_its_id_unchanged
test_logins = test_events.test_logging_in_merges_the_session_and_shows_a_keyless_caller_nothing_of_the_user
test_the_archive = test_events.test_the_archive_gets_each_event_once_and_says_which_to_trust
test_pages = test_lists.test_pages_hold_each_allowed_item_once_with_pins_counted_on_and_caps_anew
test_scenarios = test_lists.test_a_scenario_is_stored_replaced_and_deleted_on_every_worker

POSTERS = 8
BATCH = 5


@pytest.fixture(scope="module")
def shop(shop_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with service_on("replicas", shop_store, folder, live_events="0", archive_seconds=0.2) as replicas:
        yield replicas


@pytest.fixture
def on_either(shop):
    return shop


def test_the_shared_folder_holds_no_database_and_no_replica_warns_of_another(shop):
    shop.admin.put("/scenarios/saved", json={}).raise_for_status()
    assert not list(shop.folder.rglob("*.db"))
    assert '"warning"' not in shop.output


def test_a_command_that_cannot_learn_of_a_deletion_refuses(shop):
    without_redis = Settings(data_dir=shop.folder / "segue_data")
    Ledger(began=now()).write(without_redis)
    with pytest.raises(SegueError, match="Set SEGUE_REDIS_URL"):
        read_changes(without_redis)


def test_a_killed_replica_loses_no_acknowledged_event_and_doubles_none(shop):
    """It comes last, as it leaves one replica."""
    done, acknowledged = Event(), Counter()

    def post(session):
        """A batch is sent again until it is acknowledged, as the manual advises."""
        while not done.is_set():
            numbers = range(acknowledged[session], acknowledged[session] + BATCH)
            with suppress(httpx.HTTPError):
                shop.post_events(*({"session_id": session, "item_id": n, "event_id": n} for n in numbers))
                acknowledged[session] += BATCH

    def await_more():
        marks = {session: acknowledged[session] + 5 * BATCH for session in sessions}
        eventually(lambda: all(acknowledged[session] > mark for session, mark in marks.items()))

    sessions = [str(uuid4()) for _ in range(POSTERS)]
    with ThreadPoolExecutor(POSTERS) as pool:
        posters = pool.map(post, sessions)
        try:
            await_more()
            shop.replicas[0].kill()
            await_more()
        finally:
            done.set()
    list(posters)

    for session in sessions:
        stored = shop.client.get(f"/sessions/{session}").json()
        for part in ("history", "events"):
            assert [int(event["item_id"]) for event in stored[part]] == list(range(acknowledged[session]))

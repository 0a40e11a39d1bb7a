"""Compares what the callers were told with what the store and the archive hold in the end."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import aclosing

from app.settings import Settings
from app.store.archive_files import chains, read_columns
from app.store.backends import open_store
from app.store.events import LoggedEvent
from app.store.history import read_history
from app.visitors import Visitor
from benchmarks.faults.load import Load, Posted
from benchmarks.faults.rig import Rig
from benchmarks.tables import print_headings, print_row

WHOLE_LOG = 10**9


def audit(rig: Rig, load: Load) -> Iterator[str]:
    rig.server.stop()
    sent = load.acknowledged | load.given_up
    print_headings("Events in", "Acknowledged", "Lost", "Unacknowledged", "Of those stored", "Doubled")
    for place, found in asyncio.run(_count(rig.settings, {event.session for event in sent})).items():
        lost, doubled = len(load.acknowledged - found.keys()), sum(count > 1 for count in found.values())
        counts = len(load.acknowledged), lost, len(load.given_up), len(load.given_up & found.keys()), doubled
        print_row(place, *(f"{count:,}" for count in counts))
        if lost or doubled:
            yield f"{place}: {lost:,} acknowledged events were lost, and {doubled:,} doubled."

    lists = [call for call in load.calls if "items" in call.answer]
    forbidden = sum(
        any(rig.withdrawn.get(item["item_id"], call.began) < call.began for item in call.answer["items"])
        for call in lists
    )
    retried = sum(call.answer.get("duplicates", 0) for call in load.calls)
    print(f"\n{retried:,} events were sent again after they had been stored.")
    print(f"{forbidden:,} of {len(lists):,} lists held one of {len(rig.withdrawn)} unavailable items.")
    if forbidden:
        yield f"{forbidden:,} lists held an unavailable item."


async def _count(settings: Settings, sessions: set[str]) -> dict[str, Counter[Posted]]:
    files = [file for chain in chains(settings.archive) for file in chain]
    rows = [row for file in files for row in read_columns(file, ["position", "session_id", "item_id"]).rows()]
    archived = {position for position, _, _ in rows}
    async with aclosing(open_store(settings)) as store:
        # An archived entry lingers in the log, under the same position.
        entries = await store.read_log(0, WHOLE_LOG)
        log = [LoggedEvent.decode(entry.position, entry.record) for entry in entries]
        rows += [(e.position, e.session_id, e.item_id) for e in log if e.position not in archived]
        histories = {name: await read_history(store, [Visitor("session", name)], "") for name in sessions}
    return {
        "Archive and log": Counter(Posted(session, item) for _, session, item in rows),
        "Histories": Counter(Posted(name, item) for name in sessions for _, item, _ in histories[name]),
    }

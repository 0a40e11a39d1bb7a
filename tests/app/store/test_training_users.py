"""Importing a version's users, and joining their histories with posted events."""

import asyncio
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.store import training_users
from app.store.events import SECOND, Event, Step
from app.store.history import Imported, join, read_history
from app.store.training_users import import_users
from app.visitors import MAX_HISTORY, Visitor

pytestmark = pytest.mark.anyio

CREATED = datetime.fromtimestamp(1_000, UTC)
USERS = [(f"u{n}", [(f"i{n}", None, "view")]) for n in range(450)]


async def history(store, user="u"):
    return await read_history(store, [Visitor("user", user)])


async def train(store, version, items, seconds):
    events = [(item, at and at * SECOND, "view") for item, at in zip(items, seconds, strict=True)]
    await import_users(store, version, CREATED, lambda: iter([("u", events)]))


async def post(store, items, seconds):
    pairs = zip(items, seconds, strict=True)
    await store.append([Event(item_id=item, timestamp=int(at * SECOND), user_id="u") for item, at in pairs])


async def test_of_several_workers_one_imports_and_all_wait(connect):
    readings = []

    def users():
        readings.append(1)
        return iter(USERS)

    async def start(store):
        await import_users(store, "v1", CREATED, users)
        return await history(store, "u449")

    assert await asyncio.gather(*(start(connect()) for _ in range(3))) == [["i449"]] * 3
    await start(connect())
    assert len(readings) == 1


async def test_an_import_that_crashed_is_finished_by_the_next_worker(store, monkeypatch):
    def crashing():
        yield from USERS[:300]
        raise MemoryError

    monkeypatch.setattr(training_users, "LEASE_SECONDS", 0.2)
    with pytest.raises(MemoryError):
        await import_users(store, "v1", CREATED, crashing)
    await import_users(store, "v1", CREATED, lambda: iter(USERS))
    assert [await history(store, user) for user in ("u0", "u449")] == [["i0"], ["i449"]]


@pytest.mark.parametrize("times", [[100, 200, 300, 400], [None] * 4], ids=["timed", "untimed"])
async def test_retraining_neither_doubles_nor_loses_posted_events(store, times):
    await train(store, "v1", "ab", times[:2])
    await post(store, "cad", [300.7, 401.2, 500])
    assert await history(store) == list("abcad")
    await train(store, "v2", "abca", times)
    assert await history(store) == list("abcad")
    await train(store, "v3", "ab", times[:2])
    assert await history(store) == list("abcad")


@pytest.mark.parametrize("time", [999, None])
async def test_a_repeat_after_training_is_a_new_event(store, time):
    await train(store, "v1", "a", [time])
    await post(store, "a", [1_001])
    assert await history(store) == ["a", "a"]


async def test_a_joined_history_is_capped(store):
    await train(store, "v1", "a" * MAX_HISTORY, range(1, MAX_HISTORY + 1))
    await post(store, "b", [9_000])
    assert await history(store) == ["a"] * (MAX_HISTORY - 1) + ["b"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["file", "posted", "both"]))))
def test_each_event_appears_once_wherever_it_came_from(events):
    timed = [(60 * SECOND * n, item, source) for n, (item, source) in enumerate(events, start=1)]
    trained = [(at, item) for at, item, source in timed if source != "posted"]
    steps = [Step(at + SECOND, at, item, "view") for at, item, source in timed if source != "file"]
    imported = Imported(
        10**15, [item for _, item in trained], [at for at, _ in trained], ["view"] * len(trained)
    )
    assert join(imported, steps) == [item for item, _ in events]

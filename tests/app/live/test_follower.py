"""A follower that cannot keep up with the log."""

import asyncio
from contextlib import aclosing

import pytest

from app.engine.engine import Engine
from app.live import follower
from app.live.follower import Follower, live_thread
from app.live.memory import LiveMemory
from app.settings import Settings
from app.store import replay
from app.store.backends import open_store
from app.store.events import Event, now
from tests.servers import until

CAPACITY = 50


@pytest.mark.anyio
@pytest.mark.parametrize(("leap_seconds", "taken"), [(0, 10 + CAPACITY), (1_000, 200)])
async def test_far_behind_it_passes_over_only_what_the_ring_would_drop(
    bundle, tmp_path, monkeypatch, leap_seconds, taken
):
    monkeypatch.setattr(replay, "ENTRIES_PER_READ", 10)
    for name, value in {"READ_SECONDS": 0, "PAUSES": (0, 0), "LEAP_SECONDS": leap_seconds}.items():
        monkeypatch.setattr(follower, name, value)
    settings, memory = Settings(data_dir=tmp_path), LiveMemory(Engine(bundle), CAPACITY)
    thread = live_thread()
    async with aclosing(open_store(settings)) as store:
        await store.append([Event(item_id="i1", timestamp=now(), session_id=str(n)) for n in range(200)])
        positions = [entry.position for entry in await store.read_log(0, 200)]
        following = asyncio.create_task(Follower(memory, store, settings, thread).follow())
        await until(lambda: positions[-1] in memory.ring.positions)
        following.cancel()
        await asyncio.wait([following])
    thread.shutdown()
    assert memory.ring.written == taken
    assert set(memory.ring.positions) - {0} == set(positions[-CAPACITY:])

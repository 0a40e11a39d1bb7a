"""A reader gets each event once and in order, wherever the archive has got to."""

import asyncio

import pytest

from app.errors import SegueError
from app.store import archive, replay
from app.store.archive import Archiver
from app.store.events import Event, LoggedEvent
from app.store.latest import latest_events
from app.store.replay import Replay, Span

pytestmark = pytest.mark.anyio


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "ENTRIES_PER_READ", 2)
    monkeypatch.setattr(archive, "ENTRIES_PER_READ", 3)
    monkeypatch.setattr(archive, "ENTRIES_PER_FILE", 3)
    return tmp_path / "archive [1]"


async def post(store, items):
    await store.append([Event(item_id=item, timestamp=7, session_id="s", sender="x") for item in items])


async def file(store, folder, linger=-1):
    await asyncio.sleep(0.01)
    await Archiver(store, folder, linger).run(0.001)


async def read(reader):
    return "".join([event.item_id async for page in reader.pages() for event in page])


@pytest.mark.parametrize(
    ("most", "left"), [(1, "ijk"), (4, "ghijk"), (9, "abcdefghijk"), (99, "abcdefghijk")]
)
async def test_a_leap_keeps_at_least_the_latest_events(store, folder, most, left):
    await post(store, "abcdefghijk")
    reader = Replay(store, folder, Span())
    await reader.leap(most)
    assert await read(reader) == left


@pytest.mark.parametrize("skipped", [0, 1, 3, 7, 8, 11])
async def test_from_any_position_across_archive_overlap_and_log(store, folder, skipped):
    await post(store, "abcdefg")
    positions = [0, *(entry.position for entry in await store.read_log(0, 99))]
    await file(store, folder)
    await post(store, "hi")
    await file(store, folder, linger=60)
    await post(store, "jk")
    positions += [entry.position for entry in await store.read_log(0, 99)]
    reader = Replay(store, folder, Span(positions[skipped]))
    assert await read(reader) == "abcdefghijk"[skipped:]
    await post(store, "l")
    assert (await read(reader), await read(reader)) == ("l", "")


async def test_an_event_reads_the_same_from_either(store, folder):
    await post(store, "a")
    (entry,) = await store.read_log(0, 1)
    await file(store, folder)
    expected = LoggedEvent(7, "a", "s", sender="x", position=entry.position)
    assert [page async for page in Replay(None, folder, Span()).pages()] == [[expected]]
    assert LoggedEvent.decode(entry.position, entry.record) == expected


async def test_a_reader_that_was_held_up_past_the_trimming_misses_nothing(store, folder, monkeypatch):
    monkeypatch.setattr(replay, "LINGER_SECONDS", 0)
    reader = Replay(store, folder, Span())
    await post(store, "a")
    assert await read(reader) == "a"
    await post(store, "bcde")
    await file(store, folder)
    await post(store, "f")
    assert await read(reader) == "bcdef"


async def test_only_the_latest_files_are_read_if_only_so_many_events_are_wanted(store, folder):
    await post(store, "abcdefghi")
    *_, third = await store.read_log(0, 3)
    await file(store, folder)
    assert await read(Replay(store, folder, Span(most=4))) == "defghi"
    assert await read(Replay(store, folder, Span(most=0, whole_after=third.position))) == "defghi"


async def test_a_damaged_file_is_named_and_the_log_is_still_followed(store, folder):
    await post(store, "ab")
    await file(store, folder)
    await post(store, "c")
    next(folder.glob("*.parquet")).write_bytes(b"PAR1 and no more")
    reader = Replay(store, folder, Span())
    with pytest.raises(SegueError, match=r"parquet cannot be read"):
        await read(reader)
    assert await read(reader) == "c"


@pytest.mark.parametrize("count", [2, 4, 6, 9, 20])
async def test_the_latest_events_are_found_across_log_overlap_and_archive(store, folder, count):
    await post(store, "abcdefg")
    await file(store, folder)
    await post(store, "hi")
    await file(store, folder, linger=60)
    await post(store, "jk")
    events = await latest_events(store, folder, count)
    assert "".join(event.item_id for event in events.values()) == "kjihgfedcba"[:count]

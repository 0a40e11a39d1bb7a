"""The archive holds each event once, whatever happens to the workers that write it."""

import asyncio
from contextlib import aclosing

import polars as pl
import pytest
from msgspec.structs import asdict

from app.errors import SegueError
from app.store import archive
from app.store.archive import Archiver
from app.store.events import Event
from app.store.interface import DAY, Retention
from app.store.sqlite import SqliteStore

pytestmark = pytest.mark.anyio

BRIEF_LEASE = 0.001


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "archive [1]"


async def post(store, items):
    await store.append([Event(item_id=item, timestamp=0, session_id="s") for item in items])


def table(folder):
    return pl.concat(pl.read_parquet(file.read_bytes()) for file in sorted(folder.glob("*.parquet")))


def archived(folder):
    return "".join(table(folder)["item_id"])


async def take_over(store, folder):
    await asyncio.sleep(10 * BRIEF_LEASE)
    await Archiver(store, folder, linger=-1).run(BRIEF_LEASE)


async def test_every_field_reaches_the_archive(store, folder):
    text = dict.fromkeys(
        ["session_id", "user_id", "type", "event_id", "recommendation_id", "sender"], 'é\n\0"'
    )
    event = Event(item_id="007", timestamp=1700000000123456, value=0.1, trusted=True, **text)
    await store.append([event])
    await Archiver(store, folder).run(60)
    [entry] = await store.read_log(0, 10)
    rows = table(folder).with_columns(pl.col("timestamp").dt.epoch("us")).to_dicts()
    assert rows == [asdict(event) | {"position": entry.position}]


async def test_a_backlog_is_split_into_files_and_then_trimmed(store, folder, monkeypatch):
    monkeypatch.setattr(archive, "ENTRIES_PER_READ", 2)
    monkeypatch.setattr(archive, "ENTRIES_PER_FILE", 4)
    await post(store, "abcdefghi")
    await take_over(store, folder)
    assert archived(folder) == "abcdefghi"
    assert len(list(folder.iterdir())) == 3
    assert await store.read_log(0, 1) == []


async def test_only_the_holder_of_the_lease_archives(store, folder):
    await Archiver(store, folder).run(60)
    await post(store, "a")
    await Archiver(store, folder).run(60)
    assert not folder.exists()


async def test_nothing_is_trimmed_if_the_archive_cannot_be_written(store, folder):
    folder.write_text("in the way")
    await post(store, "ab")
    with pytest.raises(OSError):
        await take_over(store, folder)
    assert len(await store.read_log(0, 10)) == 2


async def test_a_crash_before_trimming_doubles_nothing(connect, folder, monkeypatch):
    crashing, store = connect(), connect()
    monkeypatch.setattr(crashing, "trim_log", None)
    await post(store, "ab")
    with pytest.raises(TypeError):
        await take_over(crashing, folder)
    await post(store, "c")
    await take_over(store, folder)
    assert archived(folder) == "abc"


async def test_a_worker_that_outlives_its_lease_neither_loses_nor_doubles(connect, folder, monkeypatch):
    slow, store = connect(), connect()

    async def read_after_being_overtaken(after, limit, stream):
        if limit > 1:
            await take_over(store, folder)
            await post(store, "cd")
        return await store.read_log(after, limit)

    monkeypatch.setattr(slow, "read_log", read_after_being_overtaken)
    await post(store, "ab")
    await take_over(slow, folder)
    await take_over(store, folder)
    assert archived(folder) == "abcd"


async def test_what_another_store_archived_meanwhile_trims_nothing_of_this_one(store, folder, tmp_path):
    await post(store, "a")
    await take_over(store, folder)
    await post(store, "b")
    async with aclosing(SqliteStore(tmp_path / "other", Retention(DAY, DAY))) as other:
        await post(other, "c")
        await take_over(other, folder)
    await take_over(store, folder)
    assert table(folder).sort("position")["item_id"].to_list() == ["a", "b", "c"]
    assert await store.read_log(0, 1) == []


async def test_an_archive_in_a_newer_format_is_refused(store, folder):
    folder.mkdir()
    path = folder / f"{await store.identity()}-after-0.parquet"
    pl.DataFrame({"position": [1]}).write_parquet(path, metadata={"segue_format": "99"})
    await post(store, "a")
    with pytest.raises(SegueError, match="format 99"):
        await take_over(store, folder)


async def test_old_events_expire_and_the_chain_goes_on_from_where_it_was(store, folder):
    for items in ("ab", "cd"):
        await post(store, items)
        await asyncio.sleep(10 * BRIEF_LEASE)
        await Archiver(store, folder, lifetime=DAY).run(BRIEF_LEASE)
    assert archived(folder) == "abcd"
    await post(store, "e")
    await asyncio.sleep(10 * BRIEF_LEASE)
    await Archiver(store, folder, lifetime=0).run(BRIEF_LEASE)
    assert archived(folder) == "e", "though the log still has the others"
    assert len(list(folder.iterdir())) == 2

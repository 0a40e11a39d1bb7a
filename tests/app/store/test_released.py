"""What a released Segue stored opens whole. A folder has the stores of one format, with their archives."""

import json
import shutil
from contextlib import aclosing
from pathlib import Path

import polars as pl
import pytest

from app.store import sqlite_file
from app.store.archive import Archiver
from app.store.events import Event
from app.store.interface import DAY, FORMAT, Retention
from app.store.redis import RedisStore
from app.store.replay import Replay, Span
from app.store.sqlite import SqliteStore
from app.store.tables import read_table
from app.visitors import Visitor
from tests.posting import items_of

pytestmark = pytest.mark.anyio

RELEASED = Path(__file__).with_name("released")
FORMATS = {"sqlite": sqlite_file.FORMAT, "redis": FORMAT}


@pytest.mark.parametrize(
    ("kind", "number"),
    [(kind, number) for kind, newest in FORMATS.items() for number in range(1, newest + 1)],
)
async def test_a_released_store_keeps_all_that_it_had_and_takes_more(number, kind, shared_redis, tmp_path):
    folder, retention = (
        shutil.copytree(RELEASED / f"format_{number}" / kind, tmp_path / kind),
        Retention(DAY, DAY),
    )
    if kind == "redis":
        shared_redis.client.flushdb()
        for key, dump in json.loads((folder / "keys.json").read_text()).items():
            shared_redis.client.restore(key, 0, bytes.fromhex(dump))
    store = (
        RedisStore(shared_redis.url, retention)
        if kind == "redis"
        else SqliteStore(folder / "segue.db", retention)
    )

    async with aclosing(store):
        await store.check()
        assert await items_of(store, [Visitor("user", "ann")], "v1") == ["trained", "archived", "logged"]
        retried = Event(item_id="logged", timestamp=1, session_id="s", event_id="e")
        assert await store.append([retried, Event(item_id="new", timestamp=1, session_id="t")]) == 1
        assert await store.put_documents({"item:new": b"{}"}, seen=0)
        names = [document.name for document in await store.read_documents(0, 10)]
        assert names == ["item:logged"] * (number > 1) + ["item:new"]
        exposures = await read_table(store, "exposures", folder / "exposures", pl.col("arm") == "a")
        assert exposures["recommendation_id"].to_list() == ["archived", "logged"] * (number > 1)
        await Archiver(store, folder / "archive", linger=-1).run(60)

    events = [event async for page in Replay(None, folder / "archive", Span()).pages() for event in page]
    assert [(event.item_id, event.type) for event in events] == [
        ("archived", "view"),
        ("logged", "purchase"),
        ("new", "view"),
    ]

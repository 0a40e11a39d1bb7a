"""What only one of the two stores can get wrong."""

import asyncio
import sqlite3
from contextlib import aclosing, closing

import pytest
from redis.crc import key_slot

from app.errors import SegueError
from app.store import sqlite_file
from app.store.events import Event
from app.store.history import encode_imported
from app.store.interface import DAY, FORMAT, Retention, StoreUnavailableError
from app.store.redis import RedisStore
from app.store.redis_calls import RedisCalls
from app.store.sqlite import SqliteStore
from app.visitors import Visitor
from tests.posting import items_of

pytestmark = pytest.mark.anyio

RETENTION = Retention(session=DAY, user=2 * DAY)
SESSION = Visitor("session", "s")


def click(session="s", **fields):
    return Event(item_id="a", timestamp=0, session_id=session, **fields)


@pytest.fixture
async def on_redis(shared_redis):
    shared_redis.client.flushdb()
    async with aclosing(RedisStore(shared_redis.url, RETENTION)) as store:
        yield store


async def test_redis_gives_every_key_of_10000_one_click_sessions_a_lifetime(on_redis, shared_redis):
    for start in range(0, 10_000, 500):
        await on_redis.append([click(f"s{n}", event_id="e") for n in range(start, start + 500)])
    await on_redis.append([click(user_id="u")])
    await on_redis.put_imported("v1", {Visitor("user", "u"): encode_imported([("a", 1, "view")], created=1)})
    keyspace = shared_redis.client.info("keyspace")["db0"]
    assert keyspace["expires"] == 20_003
    assert keyspace["keys"] - keyspace["expires"] == 2, "only the log and its position last for ever"
    assert 0 < shared_redis.client.ttl("{segue}:session:s") <= DAY < shared_redis.client.ttl("{segue}:user:u")


async def test_braces_in_ids_leave_redis_keys_in_one_slot(on_redis, shared_redis):
    await on_redis.append([click("{a}", user_id="{b}", event_id="{c}")])
    assert len({key_slot(key) for key in shared_redis.client.scan_iter()}) == 1


async def test_redis_serves_more_callers_than_it_has_connections(on_redis, monkeypatch):
    monkeypatch.setattr(on_redis._redis.connection_pool, "max_connections", 2)
    assert sum(await asyncio.gather(*(on_redis.append([click()]) for _ in range(20)))) == 20


async def test_many_long_histories_are_read_a_few_to_a_script(on_redis, shared_redis):
    visitors = [Visitor("session", f"s{number}") for number in range(5)]
    for visitor in visitors:
        await on_redis.append([Event(item_id=visitor.id * 250, timestamp=0, session_id=visitor.id)] * 1_000)
    expected = [await on_redis.histories([visitor], "v1") for visitor in visitors]
    shared_redis.client.config_resetstat()
    assert await asyncio.gather(*(on_redis.histories([visitor], "v1") for visitor in visitors)) == expected
    assert shared_redis.client.info("commandstats")["cmdstat_evalsha"]["calls"] == 3


async def test_a_history_is_waited_for_as_long_as_redis_answers_other_calls(shared_redis):
    async with aclosing(RedisCalls(shared_redis.url)) as calls:
        slow = asyncio.create_task(calls.promptly(lambda: asyncio.sleep(0.3, "late")))
        while not slow.done():
            await calls.call(asyncio.sleep(0))
        assert slow.result() == "late"
        with pytest.raises(StoreUnavailableError):
            await calls.promptly(lambda: asyncio.sleep(60))


async def test_positions_keep_rising_after_redis_is_emptied(on_redis, shared_redis):
    await on_redis.append([click()] * 3)
    last = (await on_redis.read_log(0, 3))[-1].position
    shared_redis.client.flushdb()
    await on_redis.append([click()])
    assert len(await on_redis.read_log(last, 3)) == 1


async def test_an_emptied_redis_has_another_identity(on_redis, shared_redis):
    before = await on_redis.identity()
    shared_redis.client.flushdb()
    assert await on_redis.identity() != before


async def test_a_full_redis_refuses_the_whole_batch(on_redis, shared_redis):
    shared_redis.client.config_set("maxmemory", 1)
    try:
        with pytest.raises(StoreUnavailableError, match="maxmemory"):
            await on_redis.append([click(event_id="e")])
        assert await on_redis.keep_imported("v1") == 0, "workers can still start"
    finally:
        shared_redis.client.config_set("maxmemory", 0)
    assert await on_redis.append([click(event_id="e")]) == 1


async def test_redis_in_a_newer_format_is_refused(on_redis, shared_redis):
    await on_redis.check()
    assert shared_redis.client.incr("{segue}:format") == FORMAT + 1
    with pytest.raises(SegueError, match=rf"format {FORMAT + 1}.*Upgrade"):
        await on_redis.check()


async def test_sqlite_in_a_newer_format_is_refused(tmp_path):
    refusal = rf"format {sqlite_file.FORMAT + 1}.*Upgrade"
    async with aclosing(SqliteStore(tmp_path / "db", RETENTION)) as store:
        with closing(sqlite3.connect(tmp_path / "db")) as database:
            database.executescript(f"DROP TABLE visitors; PRAGMA user_version = {sqlite_file.FORMAT + 1}")
        with pytest.raises(SegueError, match=refusal):
            await store.check()
    with pytest.raises(SegueError, match=refusal):
        SqliteStore(tmp_path / "db", RETENTION)


async def test_the_sweep_empties_sqlite_of_one_click_sessions(tmp_path):
    async with aclosing(
        SqliteStore(tmp_path / "db", Retention(session=0.05, user=DAY, fingerprint=0.05))
    ) as store:
        await store.append([click(f"s{n}", event_id="e") for n in range(10_000)])
        await asyncio.sleep(0.1)
        await store.sweep()
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        for table in ("visitors", "steps", "fingerprints"):
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


async def test_two_workers_that_never_rest_keep_the_journal_short(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "JOURNAL_BYTES", 2**17)
    monkeypatch.setattr(sqlite_file, "CHECKPOINT_WAIT_MS", 5_000)

    async def write(worker):
        async with aclosing(SqliteStore(tmp_path / "db", RETENTION)) as store:
            for n in range(100):
                await store.append([click(f"{worker}{n}")])
            return (tmp_path / "db-wal").stat().st_size

    assert max(await asyncio.gather(write("a"), write("b"))) < 2**20, "they write over 5 MB"


async def test_a_locked_sqlite_file_holds_up_neither_reads_nor_the_loop(tmp_path):
    async with aclosing(SqliteStore(tmp_path / "db", RETENTION)) as store:
        with closing(sqlite3.connect(tmp_path / "db")) as other:
            other.execute("BEGIN IMMEDIATE")
            writing = asyncio.create_task(store.append([click()]))
            await asyncio.sleep(0.05)
            assert await items_of(store, [SESSION], "v1") == []
            assert not writing.done()
        assert await writing == 1


async def test_a_write_that_sqlite_cannot_make_is_not_acknowledged_or_remembered(tmp_path):
    async with aclosing(SqliteStore(tmp_path / "db", RETENTION)) as store:
        with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as other:
            other.execute("CREATE TRIGGER fail AFTER INSERT ON steps BEGIN SELECT raise(ABORT, 'full'); END")
            with pytest.raises(StoreUnavailableError, match="full"):
                await store.append([click(event_id="e")])
            other.execute("DROP TRIGGER fail")
        assert await store.read_log(0, 1) == []
        assert await store.append([click(event_id="e")]) == 1


async def test_a_batch_that_fills_the_file_midway_leaves_nothing_of_itself(tmp_path):
    batch = [click(event_id=f"e{number}") for number in range(500)]
    async with aclosing(SqliteStore(tmp_path / "db", RETENTION)) as store:
        database = store._writer._connection
        [(pages,)] = database.execute("PRAGMA page_count")
        database.execute(f"PRAGMA main.max_page_count = {pages + 5}")
        with pytest.raises(StoreUnavailableError, match="full"):
            await store.append(batch)
        assert await store.read_log(0, 1) == []
        database.execute("PRAGMA main.max_page_count = 100000")
        assert await store.append(batch) == len(batch)

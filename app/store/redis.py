"""The Redis store, shared by any number of workers and machines."""

import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, count, islice
from typing import Any

import orjson
from msgspec.structs import astuple

from app.store import redis_scripts as scripts
from app.store.events import Event
from app.store.grouping import Grouped
from app.store.interface import (
    FORMAT,
    Addition,
    Document,
    Erasure,
    LogEntry,
    Retention,
    StoredHistory,
    Stream,
    history_name,
    merges,
    require_format,
    stand_in,
)
from app.store.redis_calls import RedisCalls
from app.visitors import Visitor

# Only a key's first braces choose its cluster slot, so braces in an id cannot move it.
PREFIX = "{segue}:"
LOG = f"{PREFIX}log"
LOGS = {"events": LOG, "exposures": f"{PREFIX}exposures"}
DOCUMENTS = (f"{PREFIX}documents", f"{PREFIX}revisions")

EVENTS_A_SCRIPT = 300
"""A worker runs one such script at a time, as every read that a visitor waits for queues behind them all."""

MOST_READINGS = 32
"""Requests whose histories are read in one script. Redis serves nobody else meanwhile."""


class RedisStore:
    def __init__(self, url: str, retention: Retention, patient: bool = False) -> None:
        self._calls = RedisCalls(url, patient)
        self._redis, self._call = self._calls.redis, self._calls.call
        self._retention = retention
        for command in ("XRANGE", "XREVRANGE"):  # redis-py would make a dictionary of each entry.
            self._redis.set_response_callback(command, lambda response, **_: response)
        self._append = self._redis.register_script(scripts.APPEND)
        self._read_histories = self._calls.prompt_redis.register_script(scripts.READ_HISTORIES)
        self._appends = Grouped(self._append_together, EVENTS_A_SCRIPT, size=len)
        self._readings = Grouped(self._read_together, MOST_READINGS)
        self._read_documents = self._calls.prompt_redis.register_script(scripts.READ_DOCUMENTS)
        self._append_exposures = self._redis.register_script(scripts.APPEND_EXPOSURES)
        self._put_documents = self._redis.register_script(scripts.PUT_DOCUMENTS)
        self._claim_lease = self._redis.register_script(scripts.CLAIM_LEASE)

    async def check(self) -> None:
        found = await self._constant("format", str(FORMAT))
        require_format(found, "The data in Redis")
        if found != str(FORMAT):  # No key has changed. An older release must stop, as it ignores deletions.
            await self._call(self._redis.set(f"{PREFIX}format", FORMAT))

    async def identity(self) -> str:
        return await self._constant("identity", secrets.token_hex(8))

    async def append(self, events: Sequence[Event]) -> int:
        return await self._call(self._appends.submit(list(map(Addition.of, events))))

    async def append_exposures(self, records: Sequence[bytes]) -> None:
        await self._call(self._append_exposures([LOGS["exposures"], f"{PREFIX}exposures:position"], records))

    async def read_log(self, after: int, limit: int, stream: Stream = "events") -> list[LogEntry]:
        return _entries(await self._call(self._redis.xrange(LOGS[stream], min=after + 1, count=limit)))

    async def read_latest(self, limit: int) -> list[LogEntry]:
        return _entries(await self._call(self._redis.xrevrange(LOG, count=limit)))

    async def trim_log(self, through: int, stream: Stream = "events") -> None:
        await self._call(self._redis.xtrim(LOGS[stream], minid=through + 1, approximate=False))

    async def histories(self, visitors: Sequence[Visitor], version: str) -> list[StoredHistory]:
        return await self._readings.submit((visitors, version))

    async def put_imported(self, version: str, histories: Mapping[Visitor, bytes]) -> None:
        key, pipeline = _imported_key(version), self._redis.pipeline()
        pipeline.hset(key, mapping={history_name(user): history for user, history in histories.items()})
        pipeline.pexpire(key, _milliseconds(self._retention.imported))
        await self._call(pipeline.execute())

    async def keep_imported(self, version: str) -> int:
        # A Redis that is full would refuse a transaction.
        key, pipeline = _imported_key(version), self._redis.pipeline(transaction=False)
        pipeline.pexpire(key, _milliseconds(self._retention.imported))
        pipeline.hlen(key)
        _, users = await self._call(pipeline.execute())
        return users

    async def erase(
        self, erasures: Sequence[Erasure], positions: Sequence[int], versions: Sequence[str]
    ) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        if positions:
            pipeline.xdel(LOG, *(f"{position}-0" for position in positions))
        for visitor, until, steps in erasures:
            if steps:
                pipeline.zrem(_history_key(visitor), *(orjson.dumps(tuple(step)) for step in steps))
            if until:
                pipeline.zremrangebyscore(_history_key(visitor), 0, until)
                for version in versions:
                    names = map(history_name, (visitor, stand_in(visitor)))
                    pipeline.eval(scripts.ERASE_IMPORTED, 1, _imported_key(version), *names)
        await self._call(pipeline.execute())

    async def scrub(self) -> None:
        await self._calls.rewrite_files()

    async def read_documents(self, after: int, limit: int) -> list[Document]:
        found = await self._call(self._read_documents(DOCUMENTS, [after, limit]))
        return [Document(revision, name.decode(), content) for revision, name, content in found]

    async def put_documents(self, contents: Mapping[str, bytes], seen: int) -> bool:
        parts: list[Any] = [part for document in contents.items() for part in document]
        return await self._call(self._put_documents(DOCUMENTS, [seen, *parts])) == 1

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        claim = self._claim_lease([f"{PREFIX}lease:{name}"], [holder, _milliseconds(seconds)])
        return await self._call(claim) == 1

    async def sweep(self) -> None:
        """Redis frees expired keys by itself."""

    async def aclose(self) -> None:
        await self._calls.aclose()

    async def _append_together(self, batches: list[list[Addition]]) -> list[int]:
        keys, described = self._describe(list(chain(*batches)))
        are_new = iter(await self._call(self._append(keys, [orjson.dumps(described)])))
        return [sum(islice(are_new, len(batch))) for batch in batches]

    async def _read_together(
        self, readings: list[tuple[Sequence[Visitor], str]]
    ) -> list[list[StoredHistory]]:
        keys, names = [], []
        for visitors, version in readings:
            for visitor in visitors:
                keys += [_history_key(visitor), _imported_key(version)]
                names.append(history_name(visitor))
        found: list[Any] = []
        while len(found) < len(keys):
            rest = keys[len(found) :], names[len(found) // 2 :]
            found += await self._calls.promptly(partial(self._read_histories, *rest))
        histories = map(StoredHistory, found[::2], found[1::2])
        return [list(islice(histories, len(visitors))) for visitors, _ in readings]

    def _describe(self, additions: list[Addition]) -> tuple[list[str], dict[str, Any]]:
        """The keys and the batch for append.lua. Long numbers go as text, as Lua would round them."""
        lifetimes = self._retention.lifetimes(additions)
        keys = [*(f"{PREFIX}{name}" for name in lifetimes), LOG, f"{PREFIX}position"]
        places, events = dict(zip(lifetimes, count(1))), []
        for record, timestamp, ending, fingerprint, histories in map(astuple, additions):
            if fingerprint:
                keys.append(f"{PREFIX}seen:{fingerprint.hex()}")
            seen = len(keys) if fingerprint else False
            events.append([record.decode(), str(timestamp), ending, seen, *map(places.get, histories)])
        return keys, {
            "last_dropped": str(-self._retention.steps - 1),
            "window": str(_milliseconds(self._retention.fingerprint)),
            "lifetimes": [str(_milliseconds(seconds)) for seconds in lifetimes.values()],
            "events": events,
            "merges": [[places[session], places[user]] for session, user in merges(additions)],
        }

    async def _constant(self, name: str, proposal: str) -> str:
        """A value that is set once, by whichever worker proposes one first."""
        while (found := await self._call(self._redis.get(f"{PREFIX}{name}"))) is None:
            await self._call(self._redis.set(f"{PREFIX}{name}", proposal, nx=True))
        return found.decode(errors="replace")


def _entries(stream: list[Any]) -> list[LogEntry]:
    return [LogEntry(int(name.removesuffix(b"-0")), record) for name, (_, record) in stream]


def _history_key(visitor: Visitor) -> str:
    return f"{PREFIX}{history_name(visitor)}"


def _imported_key(version: str) -> str:
    return f"{PREFIX}imported:{version}"


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1_000))

"""The Redis store, shared by any number of workers and machines."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any

import orjson
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from app.errors import SegueError
from app.store.events import Event
from app.store.interface import (
    FORMAT,
    LogEntry,
    Retention,
    StoredHistory,
    StoreUnavailableError,
    history_name,
    merges,
    require_format,
)
from app.visitors import Visitor

READ_SECONDS = 0.5
"""A visitor is waiting. Much less, and a busy worker would mistake its own queue for an outage."""

WRITE_SECONDS = 3
"""Room for a slow sync to disk, as a write that is given up on has to be sent again."""

SILENCE_SECONDS = 2
"""After a timeout, histories are not waited for until Redis answers some other call or this has passed."""

# Only a key's first braces choose its cluster slot, so braces in an id cannot move it.
PREFIX = "{segue}:"
LOG = f"{PREFIX}log"

# Joining the steps in Redis spares the client from parsing a reply for each.
READ_HISTORIES = """
    local found = {}
    for i, name in ipairs(ARGV) do
      local steps = table.concat(redis.call('ZRANGE', KEYS[i + 1], 0, -1), ',')
      table.insert(found, {steps, redis.call('HGET', KEYS[1], name)})
    end
    return found"""
CLAIM_LEASE = """
    if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
    redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
    return 1"""


class RedisStore:
    def __init__(self, url: str, retention: Retention) -> None:
        try:
            # A full pool of this kind waits where the usual one fails. Like any pool made from a URL it
            # never retries, which could apply a write twice. `_call` alone decides how long to wait.
            pool = BlockingConnectionPool.from_url(url, timeout=None, socket_timeout=None, protocol=2)
        except ValueError as error:
            raise SegueError(
                "SEGUE_REDIS_URL is not valid: write it like redis://localhost:6379/0."
            ) from error
        self._redis = Redis.from_pool(pool)
        self._retention = retention
        self._silent_until = 0.0
        self._append = self._redis.register_script(files("app.store").joinpath("append.lua").read_text())
        self._read_histories = self._redis.register_script(READ_HISTORIES)
        self._claim_lease = self._redis.register_script(CLAIM_LEASE)

    async def check(self) -> None:
        require_format(await self._constant("format", str(FORMAT)), "The data in Redis")

    async def identity(self) -> str:
        return await self._constant("identity", secrets.token_hex(8))

    async def append(self, events: Sequence[Event]) -> int:
        places = {LOG: 1, f"{PREFIX}position": 2}
        batch = self._describe(events, lambda key: places.setdefault(key, len(places) + 1))
        return await self._call(self._append(list(places), [orjson.dumps(batch)]))

    async def read_log(self, after: int, limit: int) -> list[LogEntry]:
        entries = await self._call(self._redis.xrange(LOG, min=after + 1, count=limit))
        return [LogEntry(int(name.removesuffix(b"-0")), fields[b"event"]) for name, fields in entries]

    async def trim_log(self, through: int) -> None:
        await self._call(self._redis.xtrim(LOG, minid=through + 1, approximate=False))

    async def histories(self, visitors: Sequence[Visitor], version: str) -> list[StoredHistory]:
        if time.monotonic() < self._silent_until:
            raise StoreUnavailableError("Redis: no answer to the last call")
        keys = [_imported_key(version), *map(_history_key, visitors)]
        reading = self._read_histories(keys, [history_name(visitor) for visitor in visitors])
        return [StoredHistory(*found) for found in await self._call(reading, READ_SECONDS)]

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
        _, count = await self._call(pipeline.execute())
        return count

    async def document(self, name: str) -> bytes | None:
        return await self._call(self._redis.hget(f"{PREFIX}documents", name))

    async def put_document(self, name: str, content: bytes) -> None:
        await self._call(self._redis.hset(f"{PREFIX}documents", name, content))

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        claim = self._claim_lease([f"{PREFIX}lease:{name}"], [holder, _milliseconds(seconds)])
        return await self._call(claim) == 1

    async def sweep(self) -> None:
        """Redis frees expired keys by itself."""

    async def aclose(self) -> None:
        await self._redis.aclose()

    def _describe(self, events: Sequence[Event], place: Callable[[str], int]) -> dict[str, Any]:
        """The batch as append.lua reads it. Long numbers go as text, which Lua would otherwise round."""
        return {
            "cap": self._retention.steps,
            "window": _milliseconds(self._retention.fingerprint),
            "events": [
                {
                    "fingerprint": event.event_id is not None and place(f"{PREFIX}seen:{event.fingerprint}"),
                    "record": event.encode().decode(),
                    "timestamp": str(event.timestamp),
                    "ending": event.step_ending,
                    "histories": [place(_history_key(visitor)) for visitor in event.visitors],
                }
                for event in events
            ],
            "merges": [[place(_history_key(visitor)) for visitor in pair] for pair in merges(events)],
            "visitors": [
                {
                    "history": place(_history_key(visitor)),
                    "lifetime": _milliseconds(self._retention.lifetime(visitor)),
                }
                for visitor in {visitor for event in events for visitor in event.visitors}
            ],
        }

    async def _constant(self, name: str, proposal: str) -> str:
        """A value that is set once, by whichever worker proposes one first."""
        while (found := await self._call(self._redis.get(f"{PREFIX}{name}"), READ_SECONDS)) is None:
            await self._call(self._redis.set(f"{PREFIX}{name}", proposal, nx=True))
        return found.decode(errors="replace")

    async def _call(self, command: Awaitable[Any], seconds: float = WRITE_SECONDS) -> Any:
        try:
            async with asyncio.timeout(seconds):
                answer = await command
        except TimeoutError as error:
            self._silent_until = time.monotonic() + SILENCE_SECONDS
            raise StoreUnavailableError(f"Redis: no answer in {seconds} s") from error
        except (RedisError, OSError) as error:
            raise StoreUnavailableError(f"Redis: {error}") from error
        self._silent_until = 0.0
        return answer


def _history_key(visitor: Visitor) -> str:
    return f"{PREFIX}{history_name(visitor)}"


def _imported_key(version: str) -> str:
    return f"{PREFIX}imported:{version}"


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1_000))

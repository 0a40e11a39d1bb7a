"""Keeps one version's live memory in step with the log, off the event loop and within a share of a core."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import aclosing
from typing import Any

import faiss

from app.live.memory import LiveMemory
from app.settings import Settings
from app.store.events import SECOND, now
from app.store.interface import DAY, Store, StoreUnavailableError
from app.store.replay import Replay, Span

logger = logging.getLogger(__name__)

PAUSES = (0.5, 1.5)
"""The shortest and longest rest between turns. Within these it lasts twice as long as the turn's work.
A turn that could not read everything is followed by the shortest."""

READ_SECONDS = 3
"""A turn publishes what it has by then, so that a worker that is falling behind still learns."""

LEAP_SECONDS = 10
"""A worker that is this far behind passes over the events that later ones would push out of its ring."""

ENCODE_SECONDS = 0.2
"""In each turn. Events that have to wait for this already count in the item graph and in popularity."""

AGE_STEPS = 100
"""Old events leave in this many steps over their lifetime, rather than at every turn."""

RENEWAL_SECONDS = 600
"""The shortest life of a memory, since the one that replaces it may be just as spent."""

FLOOD = (
    "A visitor or address sent more events than a person could, so live memory ignores it. "
    "If it is your proxy, add it to SEGUE_TRUSTED_PROXIES."
)


def lifetime(settings: Settings) -> int:
    """Of a live event, in microseconds."""
    return round(settings.live_days * DAY * SECOND)


def live_thread() -> Executor:
    """The only one that may change an engine's knowledge."""
    return ThreadPoolExecutor(1, "live", faiss.omp_set_num_threads, (1,))


class Follower:
    def __init__(self, memory: LiveMemory, store: Store, settings: Settings, thread: Executor) -> None:
        self.memory, self._thread = memory, thread
        self._lifetime = lifetime(settings)
        self._replay = Replay(store, settings.archive, Span(now() - self._lifetime, settings.live_events))
        self._complete_at = self._began = time.monotonic()
        self._is_behind = False
        self.waiting = 0
        """Events that cannot be retrieved yet."""

    @property
    def lag(self) -> float:
        """Every event posted this many seconds ago has been counted, or passed over."""
        return time.monotonic() - self._complete_at

    @property
    def needs_renewal(self) -> bool:
        return time.monotonic() > self._began + RENEWAL_SECONDS and self.memory.is_spent

    async def warm_up(self) -> None:
        """Takes in what was posted before this worker, or this version, began."""
        await self._turn(read_seconds=60)

    async def catch_up(self) -> None:
        """For a command: takes in all that was posted, however long that takes, and hides no failure."""
        await self._read(math.inf)
        await self._run(self._publish, False)
        await self._run(self.memory.encode, math.inf)

    async def follow(self) -> None:
        while True:
            started = time.monotonic()
            await self._turn(READ_SECONDS)
            pause = 0 if self._is_behind else 2 * (time.monotonic() - started)
            await asyncio.sleep(min(max(PAUSES[0], pause), PAUSES[1]))

    async def _turn(self, read_seconds: float) -> None:
        started, floods = time.monotonic(), len(self.memory.flooders)
        try:
            if self._is_behind and self.lag > LEAP_SECONDS:
                await self._replay.leap(self.memory.ring.capacity)
            self._is_behind = not await self._read(time.monotonic() + read_seconds)
            await self._run(self._publish)
            reached = time.monotonic() - (now() - self._replay.position) / SECOND
            self._complete_at = min(reached, started) if self._is_behind else started
            self.waiting = await self._run(self.memory.encode, ENCODE_SECONDS)
        except StoreUnavailableError:
            pass  # The worker reports that itself.
        except Exception:
            logger.exception("Live memory could not take in some events.")
        if self.memory.flooders and not floods:
            logger.warning(FLOOD)

    async def _read(self, deadline: float) -> bool:
        async with aclosing(self._replay.pages()) as pages:
            async for events in pages:
                await self._run(self.memory.take_in, events)
                if time.monotonic() > deadline:
                    return False
        return True

    def _publish(self, is_bounded: bool = True) -> None:
        oldest, step = now() - self._lifetime, max(1, self._lifetime // AGE_STEPS)
        self.memory.forget_before(oldest - oldest % step)
        self.memory.publish(is_bounded)

    async def _run(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

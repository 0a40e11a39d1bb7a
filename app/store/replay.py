"""Reads the posted events in order, each once: from the log or, where that was trimmed, the archive."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from app.errors import SegueError
from app.store.archive import LINGER_SECONDS
from app.store.archive_files import chains, read_columns
from app.store.events import LoggedEvent
from app.store.interface import LogEntry, Store

ENTRIES_PER_READ = 2_500
"""Each read waits its turn at a busy store, and must bring more than was written meanwhile."""


class Span(NamedTuple):
    """The events beyond the position `after`. Of those archived by `whole_after`, the latest `most` or so."""

    after: int = 0
    most: float = math.inf
    whole_after: float = math.inf


class Replay:
    def __init__(self, store: Store | None, archive: Path, span: Span) -> None:
        self._store, self._archive, self._span = store, archive, span
        self.position = max(0, span.after)
        self._whole_until = -math.inf
        """Until when, by this machine's clock, nothing after the position can have been trimmed."""

    async def pages(self) -> AsyncGenerator[list[LoggedEvent], None]:
        """From where the last call stopped, up to the present.

        A damaged archive file raises `SegueError`. The next call then goes on with the log.
        """
        while True:
            asked = time.monotonic()
            # The log is read first, since whatever it lacks by then is sure to be in the archive.
            entries = await self._read_log(self.position, ENTRIES_PER_READ)
            if time.monotonic() > self._whole_until and not await self._log_reaches_back():
                async for events in self._archived(entries[0].position if entries else math.inf):
                    yield events
            if entries:
                self.position = entries[-1].position
                yield [LoggedEvent.decode(entry.position, entry.record) for entry in entries]
            if len(entries) < ENTRIES_PER_READ:
                self._whole_until = asked + LINGER_SECONDS / 2
                return

    async def leap(self, most: int) -> None:
        """Moves on to the latest `most` events of the log, or a page or two more."""
        starts = deque([self.position], maxlen=math.ceil(most / ENTRIES_PER_READ) + 1)
        while len(page := await self._read_log(starts[-1], ENTRIES_PER_READ)) == ENTRIES_PER_READ:
            starts.append(page[-1].position)
            await asyncio.sleep(0)
        self.position = starts[0]

    async def _read_log(self, after: int, limit: int) -> list[LogEntry]:
        return await self._store.read_log(after, limit) if self._store else []

    async def _log_reaches_back(self) -> bool:
        oldest = await self._read_log(0, 1)
        return bool(oldest) and oldest[0].position <= self.position

    async def _archived(self, before: float) -> AsyncIterator[list[LoggedEvent]]:
        after = self.position
        try:
            for file in await asyncio.to_thread(_files, self._archive, self._span._replace(after=after)):
                if events := await asyncio.to_thread(_read, file, after, before):
                    self.position = max(self.position, events[-1].position)
                    yield events
        except SegueError:
            self._whole_until = time.monotonic() + LINGER_SECONDS / 2
            raise


def _files(archive: Path, span: Span) -> list[Path]:
    """Those with events in the span, oldest first."""
    ends = {file: end for chain in chains(archive) for file, end in chain.items()}
    wanted, count = [], 0
    for file in sorted(ends, key=ends.__getitem__, reverse=True):
        is_spare = ends[file] <= span.whole_after
        if ends[file] <= span.after or (is_spare and count >= span.most):
            break
        wanted.append(file)
        count += len(read_columns(file, ["position"])) if is_spare else 0
    return wanted[::-1]


def _read(file: Path, after: int, before: float) -> list[LoggedEvent]:
    events = read_columns(file, LoggedEvent.__struct_fields__)
    positions = events["position"]
    events = events.with_columns(events["timestamp"].dt.epoch("us"))
    events = events.filter((positions > after) & (positions < min(before, 2**62)))
    return list(starmap(LoggedEvent, events.iter_rows()))

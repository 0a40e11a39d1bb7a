"""A worker's own copy of the store's documents: changes to items, scenarios, tombstones and experiments."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import islice, takewhile
from typing import Literal, Protocol, get_args

from app.errors import SegueError
from app.store.interface import Document, Store, StoreUnavailableError
from app.store.patience import ends_in_time

Kind = Literal["item", "scenario", "tombstone", "experiment", "report"]

FRESH_SECONDS = 0.05
"""A request uses no older copy, and a change is acknowledged no sooner. So every later request obeys it."""

PAGE = 1_000

BACKUP_SECONDS = 0.005
"""How much longer a request waits for the backup, once the store has failed it."""


class Shelf:
    """The documents of one kind. A deleted one stays, empty, so that readers learn of it."""

    def __init__(self) -> None:
        self._documents: dict[str, tuple[int, bytes]] = {}
        self.changes = 0

    def __getitem__(self, name: str) -> bytes:
        return self._documents.get(name, (0, b""))[1]

    def put(self, name: str, content: bytes) -> None:
        if name not in self._documents or content != self[name]:
            self.changes += 1
            self._documents.pop(name, None)
            self._documents[name] = self.changes, content

    def since(self, changes: int = 0) -> dict[str, bytes]:
        """What was put after the shelf had had this many changes, oldest first."""
        newer = list(takewhile(lambda entry: entry[1][0] > changes, reversed(self._documents.items())))
        return {name: content for name, (_, content) in reversed(newer)}


Edit = Callable[[Shelf], Mapping[str, bytes]]
"""Says which documents to write, given those that there are."""


class Backup(Protocol):
    """What a machine's workers share, in case the store goes away before each has read a change."""

    async def save(self) -> None: ...

    async def catch_up(self) -> None: ...


class Documents:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.shelves: dict[str, Shelf] = {kind: Shelf() for kind in get_args(Kind)}
        self.revision = 0
        """Of the last document that was read."""
        self.backup: Backup | None = None
        self._identity: str | None = None
        self._reading: asyncio.Task[None] | None = None
        self._in_time: asyncio.Task[bool]
        """All requests share one wait for a reading, so that none waits for one that is known to hang."""
        self._recovering: asyncio.Task[None]
        """Held here, as it may outlast that wait."""
        self._as_of = 0.0
        """When the last reading began that has ended, or been given up on."""

    def _take(self, documents: Iterable[Document]) -> None:
        for _, name, content in documents:
            kind, _, key = name.partition(":")
            self.shelves[kind].put(key, content)

    def is_stale(self, asked: float) -> bool:
        return bool(self._identity) and self._as_of < asked - FRESH_SECONDS

    def freshen(self) -> float:
        """Starts to read what has changed, if the copy is too old. Returns the time, for `fresh`."""
        if self.is_stale(asked := time.monotonic()):
            self._start_reading()
        return asked

    async def fresh(self, asked: float | None = None) -> None:
        """Waits for that, but no longer than a visitor can. If the store is away, the copy stands."""
        asked = asked or time.monotonic()
        while self.is_stale(asked):
            self._start_reading()
            if not await asyncio.shield(self._in_time):
                break

    async def catch_up(self) -> None:
        if self._reading and not self._reading.done():  # It may have begun before the latest change.
            await asyncio.wait([self._reading])
        await asyncio.shield(self._start_reading())

    async def reconcile(self) -> None:
        """Catches up. A store that is new to this copy, or was emptied, is given what it lacks."""
        if (identity := await self._store.identity()) == self._identity:
            return await self.catch_up()
        lacking = {f"{kind}:{name}" for kind, shelf in self.shelves.items() for name in shelf.since()}
        seen = 0
        while True:
            while page := await self._store.read_documents(seen, PAGE):
                self._take(page)
                lacking.difference_update(document.name for document in page)
                seen = page[-1].revision
            if not lacking:
                self._identity, self.revision = identity, seen
                return None
            await self._store.put_documents(dict(map(self._find, islice(lacking, PAGE))), seen)

    async def change(self, kind: Kind, edit: Edit) -> None:
        """Stores what `edit` makes of the shelf, and asks it again if another worker changed those first."""
        while True:
            await self.catch_up()
            contents = {f"{kind}:{name}": content for name, content in edit(self.shelves[kind]).items()}
            if await self._store.put_documents(contents, self.revision):
                break
        await asyncio.gather(asyncio.sleep(FRESH_SECONDS), self._save_change())

    async def _save_change(self) -> None:
        # The store has it, so this is no reason to refuse. The upkeep tries again, and reports.
        with suppress(StoreUnavailableError, SegueError, OSError):
            if self.backup:
                await self.catch_up()
                await self.backup.save()

    def _find(self, name: str) -> tuple[str, bytes]:
        kind, _, key = name.partition(":")
        return name, self.shelves[kind][key]

    def _start_reading(self) -> asyncio.Task[None]:
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read())
            self._in_time = asyncio.create_task(self._wait_for(self._reading, time.monotonic()))
            # An outage is the watcher's to report.
            self._reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._reading

    async def _wait_for(self, reading: asyncio.Task[None], began: float) -> bool:
        is_read = await ends_in_time(reading) and not (reading.cancelled() or reading.exception())
        if self.backup and not is_read:
            self._recovering = asyncio.create_task(self.backup.catch_up())
            await asyncio.wait([self._recovering], timeout=BACKUP_SECONDS)
        self._as_of = max(self._as_of, began)
        return is_read

    async def _read(self) -> None:
        while page := await self._store.read_documents(self.revision, PAGE):
            self._take(page)
            self.revision = page[-1].revision
            if len(page) < PAGE:
                break
            await asyncio.sleep(0)

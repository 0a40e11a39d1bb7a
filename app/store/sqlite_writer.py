"""Runs SQLite writes off the event loop, with one transaction and one sync for all that are waiting."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from app.store.events import Event
from app.store.grouping import Grouped
from app.store.interface import Addition, Retention, StoreUnavailableError
from app.store.sqlite_append import append, prepare_appends
from app.store.sqlite_file import bound_journal, connect_writer

Result = TypeVar("Result")
Write = Callable[[sqlite3.Connection], Result]


class Writer:
    """A write returns once it is on disk. If it fails, so does its whole group."""

    def __init__(self, path: Path, retention: Retention) -> None:
        self._path, self._retention = path, retention
        self._connection: sqlite3.Connection | None = None
        try:
            self._connected()
        except sqlite3.OperationalError as error:
            # The first to open the file makes the journal's index anew. On a full disk that can wait.
            if error.sqlite_errorcode != sqlite3.SQLITE_IOERR_SHMSIZE:
                raise
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._writes = Grouped[Write[Any], Any](lambda writes: self._in_thread(partial(_commit, writes)))
        self._appends = Grouped[list[Addition], int](
            lambda batches: self._in_thread(partial(append, batches, retention))
        )
        self.last_failed = False

    async def open(self) -> None:
        if not self._connection:
            await self._in_thread(lambda _: None)

    async def run(self, write: Write[Result]) -> Result:
        return await self._writes.submit(write)

    async def append(self, events: Sequence[Event]) -> int:
        return await self._appends.submit(list(map(Addition.of, events)))

    async def aclose(self) -> None:
        await self._appends.finish()
        await self._writes.finish()
        self._thread.shutdown()
        if self._connection:
            self._connection.close()

    async def _in_thread(self, write: Write[Result]) -> Result:
        try:
            result = await asyncio.get_running_loop().run_in_executor(self._thread, self._perform, write)
        except sqlite3.Error as error:
            self.last_failed = True
            raise StoreUnavailableError(f"SQLite: {error}") from error
        self.last_failed = False
        return result

    def _perform(self, write: Write[Result]) -> Result:
        result = write(database := self._connected())
        bound_journal(database, self._path)
        return result

    def _connected(self) -> sqlite3.Connection:
        if not self._connection:
            database = connect_writer(self._path)
            prepare_appends(self._retention, database)
            self._connection = database
        return self._connection


def _commit(writes: list[Write[Any]], database: sqlite3.Connection) -> list[Any]:
    with database:
        # Taking the lock at the start waits for other workers; taking it midway would fail at once.
        database.execute("BEGIN IMMEDIATE")
        return [write(database) for write in writes]

"""Runs SQLite writes off the event loop, with one transaction and one sync for all that are waiting."""

import asyncio
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from app.store.grouping import Grouped
from app.store.interface import StoreUnavailableError
from app.store.sqlite_file import bound_journal, connect_writer

Result = TypeVar("Result")
Write = Callable[[sqlite3.Connection], Result]


class GroupCommit:
    def __init__(self, path: Path) -> None:
        self._path, self._connection = path, connect_writer(path)
        self._groups = Grouped(self._run_group)
        self.last_failed = False

    async def run(self, write: Write[Result]) -> Result:
        """Returns once the write is on disk. If one write fails, so does its whole group."""
        try:
            return await self._groups.submit(write)
        except sqlite3.Error as error:
            raise StoreUnavailableError(f"SQLite: {error}") from error

    async def aclose(self) -> None:
        await self._groups.finish()
        self._connection.close()

    async def _run_group(self, writes: list[Write[Any]]) -> list[Any]:
        try:
            results = await asyncio.to_thread(self._commit, writes)
        except Exception:
            self.last_failed = True
            raise
        self.last_failed = False
        return results

    def _commit(self, writes: list[Write[Any]]) -> list[Any]:
        with self._connection as database:
            # Taking the lock at the start waits for other workers; taking it midway would fail at once.
            database.execute("BEGIN IMMEDIATE")
            results = [write(database) for write in writes]
        bound_journal(database, self._path)
        return results

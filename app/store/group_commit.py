"""Runs SQLite writes off the event loop, with one transaction and one sync for all that are waiting."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

from app.store.grouping import Grouped
from app.store.interface import StoreUnavailableError

Result = TypeVar("Result")
Write = Callable[[sqlite3.Connection], Result]


class GroupCommit:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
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
            return [write(database) for write in writes]

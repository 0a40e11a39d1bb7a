"""The embedded store: one SQLite file, shared by the workers of one machine."""

import asyncio
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from app.errors import SegueError
from app.store.events import SECOND, Event, now
from app.store.interface import (
    Document,
    Erasure,
    LogEntry,
    Retention,
    StoredHistory,
    StoreUnavailableError,
    Stream,
    history_name,
    require_format,
    stand_in,
)
from app.store.sqlite_append import append_exposures
from app.store.sqlite_file import FORMAT, empty_journal
from app.store.sqlite_writer import Writer
from app.visitors import Visitor

READ_WAIT_SECONDS = 0.1
"""Reads run on the event loop. In WAL mode they wait only while a crashed writer's work is recovered."""

ROWS_PER_DELETE = 2_000
"""Long deletions are cut up, so that events are written between the pieces."""

RENEWAL_SHARE = 0.9
"""While an import has more of its lifetime left, renewing it is not worth a sync."""

LOGS = {"events": "log", "exposures": "exposures"}

# As one row, since the event loop may wait for the interpreter after each. No record has a line break.
READ_LOG = """
    SELECT json_group_array(position), CAST(group_concat(record, char(10)) AS BLOB)
    FROM (SELECT * FROM {} WHERE position > ? ORDER BY position LIMIT ?)"""
READ_HISTORY = """
    SELECT (SELECT CAST(group_concat('[' || timestamp || ',' || position || ',' || ending) AS BLOB)
            FROM visitors JOIN steps USING (number) WHERE visitor = ?1 AND expires > ?2),
           (SELECT history FROM imported WHERE version = ?3 AND visitor = ?1)"""
KEEP_IMPORT = """
    INSERT INTO imports (version, expires) VALUES (?1, ?2) ON CONFLICT (version) DO UPDATE SET expires = ?2"""
CLAIM_LEASE = """
    INSERT INTO leases VALUES (?1, ?2, ?3)
    ON CONFLICT (name) DO UPDATE SET holder = ?2, expires = ?3 WHERE holder = ?2 OR expires <= ?4"""
OWN_STEPS = "FROM steps WHERE number = (SELECT number FROM visitors WHERE visitor = ?1)"
ERASE_STEP = f"DELETE {OWN_STEPS} AND timestamp = ?2 AND position = ?3"
ERASE_STEPS_UNTIL = f"DELETE {OWN_STEPS} AND timestamp <= ?2"
PUT_IMPORTED = """
    INSERT INTO imported VALUES (?1, ?2, ?3) ON CONFLICT (version, visitor) DO UPDATE SET history = ?3"""
ERASE_IF_EMPTY = f"DELETE FROM visitors WHERE visitor = ?1 AND NOT EXISTS (SELECT 1 {OWN_STEPS})"
ERASE_IMPORTED = "UPDATE OR REPLACE imported SET visitor = ?, history = x'' WHERE version = ? AND visitor = ?"
READ_DOCUMENTS = "SELECT revision, name, content FROM documents WHERE revision > ? ORDER BY revision LIMIT ?"


class SqliteStore:
    def __init__(self, path: Path, retention: Retention) -> None:
        self._path = path
        self._retention = retention
        try:
            self._writer = Writer(path, retention)
            self._reader = sqlite3.connect(path, timeout=READ_WAIT_SECONDS, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise SegueError(f"Cannot open {path}: {error}. Check SEGUE_DATA_DIR.") from error

    async def check(self) -> None:
        await self._writer.open()
        require_format(self._read("PRAGMA user_version")[0][0], str(self._path), FORMAT)
        if self._writer.last_failed:  # It stays unavailable until some write succeeds.
            await self.lease("check", "", 0)

    async def identity(self) -> str:
        return self._read("SELECT id FROM identity")[0][0]

    async def append(self, events: Sequence[Event]) -> int:
        return await self._writer.append(events)

    async def append_exposures(self, records: Sequence[bytes]) -> None:
        await self._writer.run(partial(append_exposures, records))

    async def read_log(self, after: int, limit: int, stream: Stream = "events") -> list[LogEntry]:
        [(positions, records)] = self._read(READ_LOG.format(LOGS[stream]), after, limit)
        return sorted(map(LogEntry, orjson.loads(positions), records.split(b"\n"))) if records else []

    async def read_latest(self, limit: int) -> list[LogEntry]:
        rows = self._read("SELECT * FROM log ORDER BY position DESC LIMIT ?", limit)
        return [LogEntry(*row) for row in rows]

    async def trim_log(self, through: int, stream: Stream = "events") -> None:
        await self._delete(LOGS[stream], "position", "position <= ?", through)

    async def histories(self, visitors: Sequence[Visitor], version: str) -> list[StoredHistory]:
        found = (self._read(READ_HISTORY, history_name(visitor), now(), version)[0] for visitor in visitors)
        return [StoredHistory(steps or b"", imported) for steps, imported in found]

    async def put_imported(self, version: str, histories: Mapping[Visitor, bytes]) -> None:
        rows = [(version, history_name(user), history) for user, history in histories.items()]

        def write(database: sqlite3.Connection) -> None:
            database.execute(KEEP_IMPORT, (version, _in(self._retention.imported)))
            database.executemany(PUT_IMPORTED, rows)

        await self._writer.run(write)

    async def keep_imported(self, version: str) -> int:
        rows = self._read("SELECT users, expires FROM imports WHERE version = ?", version)
        users, expires = rows[0] if rows else (0, 0)
        if expires < _in(RENEWAL_SHARE * self._retention.imported):
            with suppress(StoreUnavailableError):  # On a full disk they can still be read.
                await self._write(KEEP_IMPORT, version, _in(self._retention.imported))
        return users

    async def erase(
        self, erasures: Sequence[Erasure], positions: Sequence[int], versions: Sequence[str]
    ) -> None:
        def write(database: sqlite3.Connection) -> None:
            database.executemany("DELETE FROM log WHERE position = ?", zip(positions))
            for visitor, until, steps in erasures:
                name, blank = map(history_name, (visitor, stand_in(visitor)))
                database.executemany(ERASE_STEP, [(name, step.timestamp, step.position) for step in steps])
                if until:
                    database.execute(ERASE_STEPS_UNTIL, (name, until))
                    database.executemany(ERASE_IMPORTED, [(blank, version, name) for version in versions])
                database.execute(ERASE_IF_EMPTY, [name])

        await self._writer.run(write)

    async def scrub(self) -> None:
        await asyncio.to_thread(empty_journal, self._path)

    async def read_documents(self, after: int, limit: int) -> list[Document]:
        return [Document(*row) for row in self._read(READ_DOCUMENTS, after, limit)]

    async def put_documents(self, contents: Mapping[str, bytes], seen: int) -> bool:
        def write(database: sqlite3.Connection) -> bool:
            newer = database.execute("SELECT name FROM documents WHERE revision > ?", [seen])
            if any(name in contents for (name,) in newer.fetchall()):
                return False
            (last,) = database.execute("SELECT coalesce(max(revision), 0) FROM documents").fetchone()
            rows = [(*document, at) for at, document in enumerate(contents.items(), max(now(), last + 1))]
            database.executemany("REPLACE INTO documents VALUES (?, ?, ?)", rows)
            return True

        return await self._writer.run(write)

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        return await self._write(CLAIM_LEASE, name, holder, _in(seconds), now()) == 1

    async def sweep(self) -> None:
        for table, key in (("visitors", "visitor"), ("fingerprints", "fingerprint"), ("leases", "name")):
            await self._delete(table, key, "expires <= ?", now())
        unserved = "version IN (SELECT version FROM imports WHERE expires <= ?)"
        await self._delete("imported", "rowid", unserved, now())
        await self._delete("imports", "version", "users = 0 AND expires <= ?", now())

    async def aclose(self) -> None:
        self._reader.close()
        await self._writer.aclose()

    async def _delete(self, table: str, key: str, condition: str, through: int) -> None:
        statement = (
            f"DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} WHERE {condition} LIMIT ?)"
        )
        while await self._write(statement, through, ROWS_PER_DELETE) == ROWS_PER_DELETE:
            pass

    async def _write(self, statement: str, *values: object) -> int:
        return await self._writer.run(lambda database: database.execute(statement, values).rowcount)

    def _read(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._reader.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise StoreUnavailableError(f"SQLite: {error}") from error


def _in(seconds: float) -> int:
    return now() + round(seconds * SECOND)

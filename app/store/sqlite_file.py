"""The embedded store's file: opening it for writing in today's format, and keeping its journal short."""

import sqlite3
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from app.store.interface import StoreUnavailableError, require_format

WRITE_WAIT_SECONDS = 5
"""Workers take turns to write. A longer wait means that something else has locked the file."""

FORMAT = 3
"""migrations/ has a script that leads to each, from the one before."""

JOURNAL_BYTES = 64 * 2**20
"""A page that is changed many times within this much is copied into the file only once."""

CHECKPOINT_WAIT_MS = 100
"""For readers to leave the journal. Nobody can write meanwhile, and a backup may read for minutes."""

PRAGMAS = (
    *("synchronous = FULL", "fullfsync = ON", "foreign_keys = OFF", "secure_delete = ON"),
    *("wal_autocheckpoint = 0", f"journal_size_limit = {JOURNAL_BYTES}"),
    *("cache_size = -16000", "temp_store = MEMORY"),  # Or a large commit would write some pages twice.
)


def connect_writer(path: Path) -> sqlite3.Connection:
    # SQLite does not wait for its own lock when it switches to WAL, so workers take turns here.
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            path.touch(mode=0o600)
        database = sqlite3.connect(
            path, timeout=WRITE_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found:
            require_format(found, str(path), FORMAT)
        else:
            database.execute("PRAGMA journal_mode = WAL")
        for pragma in PRAGMAS:
            database.execute(f"PRAGMA {pragma}")
        for number in range(found + 1, FORMAT + 1):
            database.executescript(files("app.store").joinpath(f"migrations/{number}.sql").read_text())
    return database


def bound_journal(database: sqlite3.Connection, path: Path) -> None:
    """After a commit. SQLite's own checkpoints never rewind a journal that another worker keeps writing."""
    with suppress(sqlite3.Error, OSError):  # What was committed is safe, and the next commit tries again.
        if Path(f"{path}-wal").stat().st_size <= JOURNAL_BYTES:
            return
        # Each worker waits here after its own commit, which lets the first have the file to itself.
        with FileLock(path.with_suffix(".lock"), timeout=1, poll_interval=0.005):
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")  # Most of the work, while they finish.
            database.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
            try:
                database.execute("PRAGMA wal_checkpoint(RESTART)")
            finally:
                database.execute(f"PRAGMA busy_timeout = {1_000 * WRITE_WAIT_SECONDS}")


def empty_journal(path: Path) -> None:
    """Deleted rows are overwritten in the file itself, but the journal still has their old pages."""
    try:
        with closing(sqlite3.connect(path, timeout=WRITE_WAIT_SECONDS)) as database:
            is_busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.Error as error:
        raise StoreUnavailableError(f"SQLite: {error}") from error
    if is_busy:
        raise StoreUnavailableError("SQLite: another program keeps the file open in a transaction")

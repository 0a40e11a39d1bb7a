"""Copies the log into Parquet files, and trims the log behind them.

A store's files form a chain: each is named after the last position of the one before, and is never replaced.
Two workers that archive at once, as when a lease runs out under its holder, thus compete for one name,
and a crash at any point leaves a shorter chain. No event is lost or doubled either way.
Each store has a chain of its own, since its positions say nothing of what another has archived.
"""

import asyncio
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from app.durable import create_once
from app.errors import SegueError
from app.store.events import SECOND, now
from app.store.interface import FORMAT, LogEntry, Store, require_format

if TYPE_CHECKING:
    import polars as pl

ENTRIES_PER_READ = 1_000
"""Reading holds up the event loop, so it is done in small pieces."""

ENTRIES_PER_FILE = 100_000

LINGER_SECONDS = 60
"""Archived entries stay in the log this long, so that whoever follows the log does not miss them."""

FORMAT_FIELD = "segue_format"


class Archiver:
    def __init__(self, store: Store, folder: Path, linger: float = LINGER_SECONDS) -> None:
        self._store = store
        self._folder = folder
        self._linger = round(linger * SECOND)
        self._holder = uuid4().hex

    async def run(self, lease_seconds: float) -> None:
        """Archives what is new, unless another worker has the lease."""
        if not await self._store.lease("archive", self._holder, lease_seconds):
            return
        await self._store.sweep()
        if not await self._store.read_log(0, 1):
            return
        chain = await self._store.identity()
        archived = await asyncio.to_thread(archived_position, self._folder, chain)
        while entries := await self._read(archived):
            await asyncio.to_thread(_write, self._folder / f"{chain}-after-{archived:016d}.parquet", entries)
            # Asked again, because the file under that name may be another worker's.
            archived = await asyncio.to_thread(archived_position, self._folder, chain)
            if len(entries) < ENTRIES_PER_FILE:
                break
        await self._store.trim_log(min(archived, now() - self._linger))

    async def _read(self, after: int) -> list[LogEntry]:
        entries: list[LogEntry] = []
        while len(entries) < ENTRIES_PER_FILE:
            page = await self._store.read_log(entries[-1].position if entries else after, ENTRIES_PER_READ)
            entries += page
            if len(page) < ENTRIES_PER_READ:
                break
            await asyncio.sleep(0)
        return entries


def archived_position(folder: Path, chain: str) -> int:
    """The last position archived from the store whose identity is `chain`, or 0."""
    newest = max(folder.glob(f"{chain}-after-*.parquet"), default=None)
    return int(read_columns(newest, ["position"])["position"][-1]) if newest else 0


def read_columns(path: Path, columns: Sequence[str]) -> "pl.DataFrame":
    import polars as pl  # Only a worker that touches the archive pays for it.

    try:
        with path.open("rb") as file:
            require_format(pl.read_parquet_metadata(file).get(FORMAT_FIELD), str(path))
            file.seek(0)
            return pl.read_parquet(file, columns=list(columns))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise SegueError(
            f"{path} cannot be read: {error}. Restore it, or move it out of the archive."
        ) from error


def _write(path: Path, entries: list[LogEntry]) -> None:
    import polars as pl

    columns = {
        "timestamp": pl.Int64,
        "item_id": pl.String,
        "session_id": pl.String,
        "user_id": pl.String,
        "type": pl.String,
        "event_id": pl.String,
        "value": pl.Float64,
        "recommendation_id": pl.String,
        "trusted": pl.Boolean,
        "sender": pl.String,
    }
    events = pl.read_ndjson(b"\n".join(entry.record for entry in entries), schema=columns)
    events = events.with_columns(
        pl.col("timestamp").cast(pl.Datetime("us", "UTC")),
        position=pl.Series([entry.position for entry in entries], dtype=pl.Int64),
    )
    content = BytesIO()
    events.write_parquet(content, metadata={FORMAT_FIELD: str(FORMAT)})
    path.parent.mkdir(parents=True, exist_ok=True)
    create_once(path, content.getvalue())

"""The archive's Parquet files. Polars is imported late, so only a worker that touches them pays for it."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from heapq import nlargest
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO

from app.durable import overwrite
from app.errors import SegueError
from app.store.events import Event
from app.store.interface import FORMAT, LogEntry, Stream, require_format

if TYPE_CHECKING:
    import polars as pl

FORMAT_FIELD = "segue_format"
END_FIELD = "segue_last_position"
"""In a file that has lost rows. Otherwise its last row says where it ends."""

FILES_A_SCAN, BYTES_A_SCAN = 64, 2**23
"""Files are read several times faster together than one by one."""


def file_after(folder: Path, chain: str, position: int) -> Path:
    return folder / f"{chain}-after-{position:016d}.parquet"


def archived_position(folder: Path, chain: str) -> int:
    """The last position archived from the store whose identity is `chain`, or 0."""
    newest = max(folder.glob(f"{chain}-after-*.parquet"), default=None)
    return _end(newest) if newest else 0


def chains(folder: Path) -> list[dict[Path, int]]:
    """For each store, its files in order and where each ends, which the next one's name says."""
    starts = defaultdict(list)
    for file in all_files(folder):
        chain, _, start = file.stem.rpartition("-after-")
        starts[chain].append((start, file))
    return [
        {file: int(start) for (_, file), (start, _) in pairwise(files)} | {files[-1][1]: _end(files[-1][1])}
        for files in starts.values()
    ]


def all_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*-after-*.parquet"))


def newest_files(folder: Path, count: int) -> list[Path]:
    """Of any store, newest first."""
    return nlargest(count, all_files(folder), key=lambda file: file.name.rpartition("-")[2])


def read_columns(path: Path, columns: Sequence[str] | None = None) -> "pl.DataFrame":
    import polars as pl

    with _opened(path) as (file, _):
        return pl.read_parquet(file, columns=list(columns) if columns else None)


@contextmanager
def scanned(paths: Sequence[Path]) -> Iterator[Iterator["pl.LazyFrame"]]:
    """Some files at a time. Until the next is taken, a scan gives the same rows whatever a purge does."""
    import polars as pl

    try:
        with closing(_scans(paths)) as scans:
            yield scans
    except pl.exceptions.PolarsError:
        for path in filter(Path.exists, paths):
            read_columns(path)  # This names the one that is damaged.
        raise


def _scans(paths: Sequence[Path]) -> Generator["pl.LazyFrame", None, None]:
    import polars as pl

    unread = list(reversed(paths))
    while unread:
        with ExitStack() as stack:
            files, size = list[IO[bytes]](), 0
            while unread and len(files) < FILES_A_SCAN and size < BYTES_A_SCAN:
                path = unread.pop()
                try:
                    files.append(stack.enter_context(_opened(path))[0])
                except SegueError:
                    if path.exists():  # Otherwise it has just expired.
                        raise
                else:
                    size += os.fstat(files[-1].fileno()).st_size
            if files:
                yield pl.scan_parquet(files)


def encode_entries(entries: Sequence[LogEntry], stream: Stream) -> bytes:
    return _encode(table_of(entries, stream), {})


def table_of(entries: Sequence[LogEntry], stream: Stream) -> "pl.DataFrame":
    import polars as pl

    from app.store.columns import COLUMNS

    records, schema = b"\n".join(entry.record for entry in entries), COLUMNS[stream]
    rows = pl.read_ndjson(records, schema=schema) if entries else pl.DataFrame(schema=schema)
    return rows.with_columns(
        pl.col("timestamp").cast(pl.Datetime("us", "UTC")),
        position=pl.Series([entry.position for entry in entries], dtype=pl.Int64),
    )


def events_of(rows: "pl.DataFrame") -> dict[int, Event]:
    """By position."""
    rows = rows.with_columns(rows["timestamp"].dt.epoch("us"))
    return {row.pop("position"): Event(**row) for row in rows.to_dicts()}


def cut_down(path: Path, kept: "pl.DataFrame") -> None:
    """Leaves the file with only these of its rows, and in its place in the chain."""
    overwrite(path, _encode(kept, {END_FIELD: str(_end(path))}))


def expire(folder: Path, before: float) -> None:
    """Deletes what was posted before a time. A chain's newest file stays, to say where the next begins."""
    for ends in chains(folder):
        *older, newest = ends
        for file in older:
            if ends[file] < before:
                file.unlink(missing_ok=True)
        if ends[newest] < before and len(events := read_columns(newest)):
            cut_down(newest, events.clear())


def _end(path: Path) -> int:
    import polars as pl

    with _opened(path) as (file, metadata):
        return int(metadata.get(END_FIELD) or pl.read_parquet(file, columns=["position"])["position"][-1])


def _encode(events: "pl.DataFrame", metadata: dict[str, str]) -> bytes:
    content = BytesIO()
    events.write_parquet(content, metadata={FORMAT_FIELD: str(FORMAT)} | metadata)
    return content.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, dict[str, str]]]:
    import polars as pl

    try:
        with path.open("rb") as file:
            metadata = pl.read_parquet_metadata(file)
            require_format(metadata.get(FORMAT_FIELD), str(path))
            file.seek(0)
            yield file, metadata
    except (OSError, pl.exceptions.PolarsError) as error:
        raise SegueError(
            f"{path} cannot be read: {error}. Restore it, or move it out of the archive."
        ) from error

"""Some rows of a whole stream, from its log and its archive together."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from app.store.archive import ENTRIES_PER_READ
from app.store.archive_files import chains, scanned, table_of
from app.store.interface import Store, Stream


@dataclass(frozen=True)
class Table:
    """The `wanted` rows beyond a position, each once. The archive is read when they are asked for."""

    logged: pl.DataFrame
    archive: Path
    wanted: pl.Expr
    after: int

    @contextmanager
    def parts(self) -> Iterator[Iterator[pl.LazyFrame]]:
        """Each is small enough to hold in memory, and can be read until the next is taken."""
        position = pl.col("position")
        is_new = (position > self.after) & ~position.is_in(self.logged["position"].implode())
        files = [file for ends in chains(self.archive) for file, end in ends.items() if end > self.after]
        with scanned(files) as scans:
            yield chain((scan.filter(self.wanted, is_new) for scan in scans), [self.logged.lazy()])

    def whole(self) -> pl.DataFrame:
        with self.parts() as parts:
            return pl.concat(part.collect() for part in parts)


async def open_table(store: Store, stream: Stream, archive: Path, wanted: pl.Expr, after: int = 0) -> Table:
    # The log is read first, since whatever it lacks by then is sure to be in the archive.
    logged, position = [table_of([], stream)], after
    while entries := await store.read_log(position, ENTRIES_PER_READ, stream):
        logged.append(await asyncio.to_thread(lambda: table_of(entries, stream).filter(wanted)))
        if len(entries) < ENTRIES_PER_READ:
            break
        position = entries[-1].position
    return Table(pl.concat(logged), archive, wanted, after)


async def read_table(store: Store, stream: Stream, archive: Path, wanted: pl.Expr) -> pl.DataFrame:
    return await asyncio.to_thread((await open_table(store, stream, archive, wanted)).whole)

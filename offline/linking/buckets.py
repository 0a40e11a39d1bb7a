"""Rows kept on disk, divided so that all those with one key can be worked on in memory together."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl


class Buckets:
    def __init__(self, folder: Path, count: int) -> None:
        folder.mkdir()
        self._folder, self._count = folder, count
        self._files: dict[int, list[Path]] = defaultdict(list)

    def add(self, rows: pl.DataFrame, hashed: pl.Expr) -> None:
        parts = rows.with_columns(bucket=hashed % self._count).partition_by(
            "bucket", include_key=False, as_dict=True
        )
        for (bucket,), part in parts.items():
            files = self._files[bucket]
            files.append(self._folder / f"{bucket}-{len(files)}.arrow")
            part.write_ipc(files[-1], compression="lz4")

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[pl.LazyFrame]:
        """Each bucket's rows, in the order in which they were added."""
        return (pl.scan_ipc(self._files[bucket], glob=False) for bucket in sorted(self._files))

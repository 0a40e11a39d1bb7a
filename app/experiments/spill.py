"""Regrouping more rows than fit in memory, so that all of a visitor's come back together."""

from typing import IO

import numpy as np
import polars as pl

BUCKETS = 256


class Spill:
    """Frames of one schema go into a file, each sorted into buckets. They hold only numbers, and no null."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._bounds: list[np.ndarray] = []
        """For each frame, where in the file its buckets begin and end."""
        self.rows = 0

    def add(self, frame: pl.DataFrame) -> None:
        """Its `visitor` is a hash."""
        buckets = (frame["visitor"].to_numpy() % BUCKETS).astype(np.uint8)
        records = frame[buckets.argsort(kind="stable")].to_numpy(structured=True)
        bounds = np.append(0, np.bincount(buckets, minlength=BUCKETS).cumsum())
        self._record = records.dtype
        self._bounds.append(self._file.tell() + records.itemsize * bounds)
        self._file.write(records.tobytes())
        self.rows += len(records)

    def part(self, number: int, parts: int) -> pl.DataFrame:
        """One of so many, once every frame is added."""
        pieces = []
        for bounds in self._bounds:
            start, end = bounds[[BUCKETS * number // parts, BUCKETS * (number + 1) // parts]].tolist()
            self._file.seek(start)
            pieces.append(self._file.read(end - start))
        return pl.DataFrame(np.frombuffer(b"".join(pieces), self._record))

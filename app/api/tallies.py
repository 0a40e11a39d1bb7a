"""Numbers that each worker adds to in a mapped file of its own, and that any worker can total.

prometheus_client's own files take a lock and a system call for each addition. A request makes eleven.
"""

import mmap
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

CELLS = 16
ROW = np.dtype([("name", "S128"), ("cells", np.float64, CELLS)])
ROWS = 2_048
"""Several times the number of routes with their statuses. The first holds how many others are in use."""

SUFFIX = ".tallies"


class Tallies:
    def __init__(self, folder: Path | None) -> None:
        """With no folder they are this process's alone."""
        self._folder = folder
        self._rows = np.frombuffer(_new_file(folder), ROW) if folder else np.zeros(ROWS, ROW)

    def add_row(self, name: bytes) -> "memoryview[float]":
        """Its cells, for one thread to add to."""
        used, row = self._rows["cells"][0], _used(self._rows) + 1
        self._rows["name"][row] = name
        used[0] = row  # Only now, so that no reader finds half a name.
        return self._rows["cells"][row].data.cast("B").cast("d")

    def totals(self) -> dict[bytes, np.ndarray]:
        """By name, over all workers that have run, whether or not they still do."""
        files = self._folder.glob(f"*{SUFFIX}") if self._folder else None
        totals: dict[bytes, np.ndarray] = {}
        for rows in [np.fromfile(file, ROW) for file in files] if files else [self._rows]:
            for name, cells in rows[1 : _used(rows) + 1].tolist():
                totals[name] = totals.get(name, 0) + cells
        return totals


def _used(rows: np.ndarray) -> int:
    return int(rows["cells"][0, 0]) if len(rows) else 0


def _new_file(folder: Path) -> mmap.mmap:
    with NamedTemporaryFile(suffix=SUFFIX, dir=folder, delete=False) as file:
        file.truncate(ROWS * ROW.itemsize)
        return mmap.mmap(file.fileno(), 0)

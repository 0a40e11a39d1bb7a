"""The live events, a row each, in a ring of fixed size."""

from collections.abc import Iterable

import numpy as np

from app.engine.retrieval import NO_ROW
from app.learning.edges import NEARBY, NO_ITEM

ROW = np.dtype(
    [
        ("items", np.int32),
        ("owners", np.int64),
        ("sources", np.int64),  # A hash of `LoggedEvent.source`.
        ("timestamps", np.int64),
        ("positions", np.int64),
        ("weights", np.float32),
        ("visits", np.int32),  # How often the visitor had the item before.
        ("pairs", np.int32, NEARBY),  # The item at each distance before, or NO_ITEM if that does not count.
        ("previous", np.int32),
        ("trails", object),
        ("lengths", np.int32),  # Of the trail, up to and including this row.
    ]
)


class Ring:
    """It has an array for each field of ROW. Their last place is never written, and stands for NO_ROW."""

    def __init__(self, capacity: int, width: int) -> None:
        self.capacity, self.written = capacity, 0
        size = capacity + 1
        self.items, self.visits, self.lengths = np.zeros((3, size), np.int32)
        self.owners, self.sources, self.timestamps, self.positions = np.zeros((4, size), np.int64)
        self.weights = np.zeros(size, np.float32)
        self.previous, self.following = np.full((2, size), NO_ROW, np.int32)
        self.pairs = np.zeros((size, NEARBY), np.int32)
        self.trails = np.empty(size, object)
        self.states = np.zeros((size, width), np.int8)
        self.is_alive, self.is_encoded, self.is_indexed = np.zeros((3, size), bool)

    def next_rows(self, count: int) -> np.ndarray:
        return (self.written + np.arange(count)) % self.capacity

    def where(self, chosen: np.ndarray) -> np.ndarray:
        """The living rows that are `chosen`, oldest first."""
        rows = np.flatnonzero(self.is_alive & chosen)
        return np.roll(rows, -rows.searchsorted(self.written % self.capacity))

    def write(self, values: Iterable[tuple]) -> np.ndarray:
        """Each is a ROW. They go into the `next_rows`, which must be free."""
        new = np.fromiter(values, ROW)
        rows = self.next_rows(len(new))
        for name in ROW.names or ():
            getattr(self, name)[rows] = new[name]
        self.states[rows], self.is_alive[rows] = 0, True
        linked = rows[self.previous[rows] != NO_ROW]
        self.following[self.previous[linked]] = linked
        self.written += len(new)
        return rows

    def free(self, rows: np.ndarray) -> None:
        self.following[self.previous[rows]] = self.previous[self.following[rows]] = NO_ROW
        self.previous[rows] = self.following[rows] = NO_ROW
        self.is_alive[rows] = self.is_encoded[rows] = self.is_indexed[rows] = False
        self.trails[rows] = None

    def items_of(self, rows: np.ndarray) -> np.ndarray:
        """Every item whose counts these rows add to, some more than once."""
        pairs = self.pairs[rows]
        return np.r_[self.items[rows], pairs[pairs != NO_ITEM]]

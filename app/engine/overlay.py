"""A table that all workers share, as one worker sees it: with some rows replaced and others added."""

from dataclasses import dataclass

import numpy as np

from app.engine.compiled import (
    Matrix,
    NarrowRows,
    Rows,
    Vector,
    compiled,
    dot,
    inlined,
)

STORED = -1


@dataclass(frozen=True)
class Overlaid:
    stored: np.ndarray
    """[S, d] mapped from disk."""
    rows: np.ndarray
    """[M] those that are replaced or added."""
    values: np.ndarray
    """[M, d]"""
    slots: np.ndarray
    """[N] each row's place in `values`, or STORED. It is empty while M is 0."""

    @classmethod
    def of(cls, stored: np.ndarray) -> "Overlaid":
        return cls(stored, np.empty(0, np.intp), stored[:0], np.empty(0, np.int32))

    def __len__(self) -> int:
        return max(len(self.stored), len(self.slots))

    def take(self, rows: np.ndarray) -> np.ndarray:
        taken = self.stored.take(rows, axis=0, mode="clip")
        if len(self.rows):
            slots = self.slots[rows]
            is_own = slots != STORED
            taken[is_own] = self.values[slots[is_own]]
        return taken

    def logits(self, rows: np.ndarray, state: np.ndarray, biases: np.ndarray) -> np.ndarray:
        """[rows] as `products`, for one state."""
        return _logits(self.stored, self.values, self.slots, rows, state, biases)

    def cosines(self, rows: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """[rows] times the length of `direction`."""
        return _cosines(self.stored, self.values, self.slots, rows, direction)

    def products(self, states: np.ndarray, biases: np.ndarray) -> np.ndarray:
        """[B, N] the inner product of each state [B, d] with each row, plus that row's bias."""
        if not len(self.rows):
            return states @ self.stored.T + biases
        products = np.empty((len(states), len(self)), np.float32)
        products[:, : len(self.stored)] = states @ self.stored.T
        products[:, self.rows] = states @ self.values.T
        return products + biases

    def with_rows(self, rows: np.ndarray, values: np.ndarray) -> "Overlaid":
        """A new table. The `rows` are distinct, and leave no gap past the end."""
        kept = ~np.isin(self.rows, rows)
        rows, values = np.r_[self.rows[kept], rows], np.concatenate([self.values[kept], values])
        slots = np.full(max(len(self), rows.max(initial=0) + 1), STORED, np.int32)
        slots[rows] = np.arange(len(rows))
        return Overlaid(self.stored, rows, values, slots)

    def whole(self) -> np.ndarray:
        return self.take(np.arange(len(self)))


@inlined
def _row(stored: np.ndarray, values: np.ndarray, slots: np.ndarray, row: int) -> np.ndarray:
    return values[slots[row]] if row < len(slots) and slots[row] != STORED else stored[row]


@compiled
def _logits(
    stored: Matrix, values: Matrix, slots: NarrowRows, rows: Rows, state: Vector, biases: Vector
) -> np.ndarray:
    logits = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        logits[place] = dot(_row(stored, values, slots, row), state) + biases[row]
    return logits


@compiled
def _cosines(stored: Matrix, values: Matrix, slots: NarrowRows, rows: Rows, direction: Vector) -> np.ndarray:
    cosines = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        vector = _row(stored, values, slots, row)
        cosines[place] = dot(vector, direction) / np.sqrt(dot(vector, vector))
    return cosines

"""A table that all workers share, as one worker sees it: with some rows replaced and others added."""

from dataclasses import dataclass

import numpy as np

from app.engine.compiled import (
    Flag,
    Matrix,
    NarrowRows,
    Rows,
    Vector,
    add_scaled,
    compiled,
    dot,
    inlined,
    wide,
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
        """[..., d]"""
        taken = _take(self.stored, self.values, self.slots, wide(rows), False)
        return taken.reshape(*rows.shape, taken.shape[1])

    def units(self, rows: np.ndarray) -> np.ndarray:
        """[rows, d] at length 1."""
        return _take(self.stored, self.values, self.slots, wide(rows), True)

    def dots(self, rows: np.ndarray, vector: np.ndarray, of_units: bool = False) -> np.ndarray:
        """[rows] the inner product of each with `vector`."""
        return _dots(self.stored, self.values, self.slots, wide(rows), vector, of_units)

    def products(self, states: np.ndarray) -> np.ndarray:
        """[B, N] the inner product of each state [B, d] with each row."""
        if not len(self.rows):
            return states @ self.stored.T
        products = np.empty((len(states), len(self)), np.float32)
        products[:, : len(self.stored)] = states @ self.stored.T
        products[:, self.rows] = states @ self.values.T
        return products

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
def _take(stored: Matrix, values: Matrix, slots: NarrowRows, rows: Rows, as_units: Flag) -> np.ndarray:
    taken = np.zeros((len(rows), stored.shape[1]), np.float32)
    for place, row in enumerate(rows):
        vector = _row(stored, values, slots, row)
        add_scaled(taken[place], vector, 1 / np.sqrt(dot(vector, vector)) if as_units else 1)
    return taken


@compiled
def _dots(
    stored: Matrix, values: Matrix, slots: NarrowRows, rows: Rows, other: Vector, of_units: Flag
) -> np.ndarray:
    dots = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        vector = _row(stored, values, slots, row)
        dots[place] = dot(vector, other) / (np.sqrt(dot(vector, vector)) if of_units else np.float32(1))
    return dots

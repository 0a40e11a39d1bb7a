"""Many visitors' items in one flat array."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from app.learning.edges import ranges

SORTED_AT_ONCE = 1 << 14
"""Positions. So few stay in the processor's cache."""


def count_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class Sequences:
    """Sequence `s` is `items[bounds[s]:bounds[s + 1]]`, oldest first. An index into `items` is a position."""

    items: np.ndarray
    """[positions] rows of the vocabulary."""
    timestamps: np.ndarray
    """[positions] microseconds since the epoch, or NO_TIME."""
    ages: np.ndarray
    """[positions] the share of its file's events that are newer, from 0 to 1."""
    bounds: np.ndarray
    """[sequences + 1]"""
    item_count: int
    weights: np.ndarray | None = None
    """[positions] of the events' types. None means 1."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def starts(self) -> np.ndarray:
        return self.bounds[:-1]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def last_ages(self) -> np.ndarray:
        return self.ages[self.bounds[1:] - 1]

    @cached_property
    def sequence_of(self) -> np.ndarray:
        """[positions] the sequence that each position belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @cached_property
    def earlier_visits(self) -> np.ndarray:
        """[positions] how often the sequence has held this item before."""
        return self._earlier(self.items)

    @cached_property
    def is_first_visit(self) -> np.ndarray:
        return self.earlier_visits == 0

    @cached_property
    def is_new_step(self) -> np.ndarray:
        """[positions] whether the sequence has not come to this item from the same one before."""
        previous = np.roll(self.items, 1)
        previous[self.starts[self.lengths > 0]] = -1
        return self._earlier(previous * np.int64(2**31) + self.items) == 0

    def followed(self, distance: int) -> np.ndarray:
        """The positions whose sequence goes on for `distance` more."""
        return np.flatnonzero(self.sequence_of[:-distance] == self.sequence_of[distance:])

    def count_pairs(self, distance: int) -> sparse.csr_array:
        """[items, items] how often one item came `distance` before another.

        A pair counts only if one of the two is new to its sequence, so going to and fro adds nothing.
        """
        earlier, later = slice(-distance), slice(distance, None)
        a, b = self.items[earlier], self.items[later]
        counted = (self.sequence_of[earlier] == self.sequence_of[later]) & (a != b)
        counted &= self.is_first_visit[earlier] | self.is_first_visit[later]
        return count_matrix(a[counted], b[counted], (self.item_count, self.item_count))

    def prefixes(self, lengths: np.ndarray) -> "Sequences":
        """The same sequences, each cut to its new length."""
        kept = ranges(self.starts, lengths)
        bounds = np.r_[0, np.cumsum(lengths)]
        weights = None if self.weights is None else self.weights[kept]
        return Sequences(
            self.items[kept], self.timestamps[kept], self.ages[kept], bounds, self.item_count, weights
        )

    def first(self, count: int) -> "Sequences":
        """The same sequences, with all but the first `count` emptied."""
        return self if count >= len(self) else self.prefixes(self.lengths * (np.arange(len(self)) < count))

    def before(self, position: int) -> np.ndarray:
        """The history that led to a position."""
        return self.items[self.bounds[self.sequence_of[position]] : position]

    def _earlier(self, keys: np.ndarray) -> np.ndarray:
        """[positions] how many earlier positions of the sequence have the same key."""
        earlier = np.empty(len(keys), np.int32)
        cuts = self.bounds.searchsorted(np.r_[: len(keys) : SORTED_AT_ONCE, len(keys)])
        for start, end in pairwise(np.unique(self.bounds[cuts])):
            order, ranks = start + keys[start:end].argsort(kind="stable"), np.arange(end - start)
            is_first = np.r_[True, (np.diff(keys[order]) != 0) | (np.diff(self.sequence_of[order]) != 0)]
            earlier[order] = ranks - np.maximum.accumulate(ranks * is_first)
        return earlier

"""An inverted index: the entries that hold each value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Postings:
    values: np.ndarray
    """Distinct, and in order."""
    bounds: np.ndarray
    entries: np.ndarray
    """Those that hold `values[i]` are `entries[bounds[i]:bounds[i + 1]]`."""
    size: int
    """Every entry is below it."""

    @classmethod
    def of(cls, table: np.ndarray, held: np.ndarray, holders: np.ndarray, size: int) -> Self:
        """Entry `holders[i]` has the value `table[held[i]]`. A NaN is no value."""
        values, ranks = np.unique(table, return_inverse=True)
        places = ranks.astype(np.int32)[held], holders
        matrix = csr_array((np.ones(len(held), bool), places), shape=(len(values), size))
        values = values[~np.isnan(values)]
        bounds = matrix.indptr[: len(values) + 1]
        return cls(values, bounds, matrix.indices[: bounds[-1]].copy(), size)

    def replaced(self, entries: np.ndarray, news: "Postings") -> Self:
        """Where each `entries[i]` holds only what `i` does in `news`."""
        is_kept = ~np.isin(self.entries, entries)
        held = np.r_[self._ranks()[is_kept], news._ranks().astype(np.int32) + len(self.values)]
        holders = np.r_[self.entries[is_kept], entries[news.entries]]
        table = np.r_[self.values, news.values]
        is_used = np.bincount(held, minlength=len(table)) > 0
        size = max(self.size, int(entries.max()) + 1)
        return self.of(table[is_used], (is_used.cumsum(dtype=np.int32) - 1)[held], holders, size)

    def mark_holders(self, values: Sequence[float], passes: np.ndarray) -> None:
        """Sets `passes` for the entries that hold any of them."""
        sought = np.array(values, self.values.dtype)
        starts, ends = (self.bounds[self.values.searchsorted(sought, side)] for side in ("left", "right"))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            passes[self.entries[start:end]] = True

    def beyond(self, operator: str, bound: float) -> np.ndarray:
        """[size] which hold a value that is `gt`, `gte`, `lt` or `lte` the bound."""
        below = int(self.values.searchsorted(bound, "right" if operator in ("gt", "lte") else "left"))
        return self._highest > below if operator in ("gt", "gte") else self._lowest < below

    def any(self) -> np.ndarray:
        """[size] which hold a value."""
        return self._highest > 0

    @cached_property
    def _lowest(self) -> np.ndarray:
        """[size] how many values are below an entry's lowest. Narrow integers compare many at a time."""
        ranks = self._ranks()
        lowest = np.full(self.size, len(self.values), ranks.dtype)
        np.minimum.at(lowest, self.entries, ranks)
        return lowest

    @cached_property
    def _highest(self) -> np.ndarray:
        """[size] how many values are no higher than an entry's highest."""
        ranks = self._ranks()
        highest = np.zeros(self.size, ranks.dtype)
        np.maximum.at(highest, self.entries, ranks + 1)
        return highest

    def _ranks(self) -> np.ndarray:
        """For each of `entries`, the place of its value."""
        count = len(self.values)
        return np.arange(count, dtype=np.min_scalar_type(count)).repeat(np.diff(self.bounds))

"""Stretches of the training users' histories, no two alike."""

from pathlib import Path

import numpy as np

from app.bundle.versions import ModelStore

MOST = 1_000_000
"""More than the fastest model is sent in a run."""


class Histories:
    """In a seeded random order."""

    def __init__(self, store: Path, length: int) -> None:
        bundle = ModelStore(store).current()
        self.ids = np.array(list(bundle.vocabulary.texts), object)
        self._items, self._steps = np.array(bundle.histories.items), np.arange(length)
        bounds, generator = bundle.histories.bounds, np.random.default_rng(0)
        left = bounds[1:].repeat(np.diff(bounds)) - np.arange(bounds[-1])
        starts = generator.permutation(np.flatnonzero(left >= length))[:MOST]
        factors = generator.integers(2**63, size=length)
        hashes = sum(self._items[starts + step] * factors[step] for step in self._steps)
        self._starts = starts[np.sort(np.unique(hashes, return_index=True)[1])]

    def __len__(self) -> int:
        return len(self._starts)

    def rows(self, first: int, count: int) -> np.ndarray:
        """[count, length] rows of the vocabulary, or fewer if they run out."""
        return self._items[self._starts[first : first + count, None] + self._steps]

    def latest(self, count: int) -> list[list[str]]:
        """Item ids from the far end, which requests by history reach last."""
        return self.ids[self.rows(max(0, len(self) - count), count)].tolist()

"""The one mapping between item ids and rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from xxhash import xxh3_64_intdigest

from app.bundle.strings import Strings

UNKNOWN = -1

MOST_LISTED = 20_000
"""Up to this many ids, a dictionary takes a few megabytes and is several times quicker."""


@dataclass(frozen=True)
class Vocabulary:
    """Many ids are found by a search of their sorted 64-bit hashes, which all workers share."""

    texts: Strings
    hashes: np.ndarray
    hash_rows: np.ndarray

    @classmethod
    def of(cls, ids: Sequence[str]) -> "Vocabulary":
        hashes = _hash(ids)
        order = np.argsort(hashes)
        return cls(Strings.of(ids), hashes[order], order.astype(np.int32))

    def __len__(self) -> int:
        return len(self.texts)

    def rows(self, ids: Sequence[str]) -> np.ndarray:
        """The row of each id, or UNKNOWN."""
        if len(self.hashes) <= MOST_LISTED:
            return np.fromiter(map(self._listed.get, ids, repeat(UNKNOWN)), np.intp, len(ids))
        hashes = _hash(ids)
        slots = self.hashes[:-1].searchsorted(hashes)
        return np.where(self.hashes[slots] == hashes, self.hash_rows[slots], UNKNOWN).astype(np.intp)

    def ids(self, rows: Iterable[int]) -> list[str]:
        return [self.texts[row] for row in rows]

    @cached_property
    def _listed(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.texts)}


def _hash(ids: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, ids)), np.uint64, len(ids))

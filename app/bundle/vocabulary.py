"""The one mapping between item ids and rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from app.bundle.strings import Strings

UNKNOWN = -1


@dataclass(frozen=True)
class Vocabulary:
    """Ids are found by a search of their sorted 64-bit hashes, so no worker needs a dictionary of its own."""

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
        hashes = _hash(ids)
        slots = self.hashes[:-1].searchsorted(hashes)
        rows = self.hash_rows[slots]
        rows[self.hashes[slots] != hashes] = UNKNOWN
        return rows

    def ids(self, rows: Iterable[int]) -> list[str]:
        return [self.texts[row] for row in rows]


def _hash(ids: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, ids)), np.uint64, len(ids))

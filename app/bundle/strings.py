"""A list of strings that can be mapped from disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np


@dataclass(frozen=True)
class Strings:
    """String `i` is the UTF-8 in `data[bounds[i]:bounds[i + 1]]`."""

    data: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode() for string in strings]
        bounds = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[str]:
        data, bounds = self._views
        return (str(data[start:end], "utf-8") for start, end in pairwise(bounds))

    def __getitem__(self, index: int) -> str:
        data, bounds = self._views
        return str(data[bounds[index] : bounds[index + 1]], "utf-8")

    def __getstate__(self) -> dict[str, np.ndarray]:
        """Without the views, which cannot be copied."""
        return {"data": self.data, "bounds": self.bounds}

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        """These are quicker to index than the arrays."""
        return self.data.data, self.bounds.data

"""A set of items, in the forms that scans and indexes take. Each form is made once, when first needed."""

from functools import cached_property

import faiss
import numpy as np


class Choice:
    def __init__(self, flags: np.ndarray) -> None:
        self.flags = flags
        """For each row, whether it belongs."""

    @classmethod
    def of(cls, rows: np.ndarray, size: int) -> "Choice":
        choice = cls(np.zeros(size, bool))
        choice.flags[rows] = True
        choice.rows = np.unique(rows)
        choice.count = len(choice.rows)
        return choice

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.flags))

    @cached_property
    def rows(self) -> np.ndarray:
        return self.flags.nonzero()[0]

    @cached_property
    def selector(self) -> faiss.IDSelector:
        return faiss.IDSelectorBitmap(np.packbits(self.flags, bitorder="little"))  # type: ignore[call-arg, arg-type]

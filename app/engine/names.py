"""The ids of the items that can be ranked: a version's, and then those that live memory added."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from app.bundle.vocabulary import UNKNOWN, Vocabulary


@dataclass(frozen=True)
class Names:
    vocabulary: Vocabulary
    stored: int
    """How many rows of the vocabulary can be ranked. Before format 3, those with no events could not."""
    added_ids: Sequence[str] = ()
    added_rows: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.stored + len(self.added_ids)

    def rows(self, ids: Sequence[str]) -> np.ndarray:
        """The row of each id, or UNKNOWN."""
        rows = self.vocabulary.rows(ids)
        for place in ((rows == UNKNOWN) | (rows >= self.stored)).nonzero()[0].tolist():
            rows[place] = self.added_rows.get(ids[place], UNKNOWN)
        return rows

    def id(self, row: int) -> str:
        return self.vocabulary.texts[row] if row < self.stored else self.added_ids[row - self.stored]

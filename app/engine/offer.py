"""All that can be offered at one moment, by row: what the models rank, and then the rest of the catalogue."""

from collections.abc import Sequence

import numpy as np

from app.bundle.vocabulary import UNKNOWN
from app.catalogue.conditions import Condition
from app.catalogue.items import Item
from app.catalogue.live import LiveCatalogue
from app.engine.choice import Choice
from app.engine.knowledge import Knowledge
from app.engine.query import RankedItem

KEPT_CHOICES = 32


class Offer:
    """A version's item has the same row here as its entry in the catalogue. Only later ones are looked up."""

    _later_entries: np.ndarray
    _later_rows: np.ndarray

    def __init__(self, known: Knowledge, catalogue: LiveCatalogue, before: "Offer | None" = None) -> None:
        self.known, self.catalogue = known, catalogue
        self.ranked = len(known.names)
        """How many rows the models know."""
        self._stored = stored = known.names.stored
        if before and before.known.names is known.names:
            added = before._later_entries[: self.ranked - stored]
        else:
            added = catalogue.enter(known.names.added_ids)
        self._revision = catalogue.revision
        self._later_entries = np.r_[added, np.delete(np.arange(stored, len(catalogue)), added - stored)]
        self._later_rows = stored + self._later_entries.argsort()
        self._choices: dict[tuple[Sequence[Condition], bool], Choice] = {}

        self.is_private = np.zeros(len(self) + 1, bool)  # The last is for UNKNOWN.
        """Whether too few visitors have had an item for others to be shown it."""
        self.is_private[: self.ranked] = known.is_private & ~self._by_row(catalogue.is_put)[: self.ranked]
        self.has_private = bool(self.is_private.any())
        self.is_silent = np.ones(len(self) + 1, bool)
        """Whether it says nothing in a history."""
        self.is_silent[: self.ranked] = known.standing.is_blank

    def __len__(self) -> int:
        return self._stored + len(self._later_entries)

    def is_of(self, known: Knowledge) -> bool:
        return self.known is known and self._revision == self.catalogue.revision

    def rows(self, ids: Sequence[str]) -> np.ndarray:
        """The row of each id, or UNKNOWN."""
        rows = self.catalogue.entries(ids)
        if len(self._later_rows):
            is_later = rows >= self._stored
            rows[is_later] = self._later_rows[rows[is_later] - self._stored]
        return rows

    def known_rows(self, ids: Sequence[str]) -> np.ndarray:
        rows = self.rows(ids)
        return rows[rows != UNKNOWN]

    def passes(self, condition: Condition) -> np.ndarray:
        """[rows]"""
        return self._by_row(self.catalogue.passes(condition))

    def choice(self, conditions: tuple[Condition, ...], is_public: bool = False) -> Choice:
        """The available items that meet them all. It is kept, so only the first request pays for a pass."""
        key = conditions, is_public and self.has_private
        if not (choice := self._choices.pop(key, None)):
            choice = Choice(self._by_row(self.catalogue.is_available))
            for flags in map(self.passes, conditions):
                choice.flags &= flags
            if key[1]:
                choice.flags &= ~self.is_private[:-1]
            if len(self._choices) == KEPT_CHOICES:
                del self._choices[next(iter(self._choices))]
        self._choices[key] = choice
        return choice

    def item(self, row: int) -> Item:
        return self.catalogue.item(self._entry(row))

    def named(self, row: int, score: float) -> RankedItem:
        id, title = self.catalogue.id_and_title(self._entry(row))
        return RankedItem(id, float(score), title)

    def _entry(self, row: int) -> int:
        return int(row if row < self._stored else self._later_entries[row - self._stored])

    def _by_row(self, by_entry: np.ndarray) -> np.ndarray:
        return np.concatenate([by_entry[: self._stored], by_entry[self._later_entries]])

"""Finding the remembered sequences that are most like a visitor's (RUEL, section 5.3.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from app.bundle.manifest import Reach
from app.bundle.parts import Memory
from app.engine.context import Context
from app.engine.scores import ABSENT, places

SPARE_MATCHES = 24
"""Asked for beyond k, to make up for the visitor's own rows and for second matches in one sequence."""

ROUNDING = 0.01
"""Similarities this close may differ only by the states' 8 bits. A live row then goes before a stored one."""

NO_ROW = -1
"""Also what FAISS pads a short result with."""


@dataclass(frozen=True)
class LiveRows:
    """As `Memory`, but a sequence's rows lie anywhere, and are linked. NO_ROW is linked to itself.

    Another thread goes on writing to the arrays.
    """

    search: Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]
    states: np.ndarray
    items: np.ndarray
    owners: np.ndarray
    previous: np.ndarray
    following: np.ndarray
    item_count: int
    """Rows of later items were written after this view was made, and are passed over."""

    def around(self, matches: np.ndarray, reach: Reach) -> np.ndarray:
        """[W, ...]"""
        rows = [matches]
        for _ in range(reach.before):
            rows.insert(0, self.previous[rows[0]])
        for _ in range(reach.after):
            rows.append(self.following[rows[-1]])
        return np.array(rows)


@dataclass(frozen=True)
class Memories:
    """A version's rows, and numbered after them the live ones."""

    stored: Memory
    live: LiveRows | None = None
    erased: set[int] = field(default_factory=set)
    """Deleted owners whose rows are still there. It changes in place, so as to take effect at once."""

    def search(self, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The similarities and rows [B, count] of the nearest, best first."""
        similarity, hits = self.stored.index.search(keys, count)
        if not self.live:
            return similarity, hits
        live_similarity, live_hits = self.live.search(keys, count)
        order = np.concatenate([-live_similarity - ROUNDING, -similarity], axis=1).argsort(kind="stable")
        similarity = np.concatenate([live_similarity, similarity], axis=1)
        hits = np.concatenate([self._numbered(live_hits), hits], axis=1)
        nearest = np.arange(len(keys))[:, None], order[:, :count]
        return similarity[nearest], hits[nearest]

    def around(self, matches: np.ndarray, reach: Reach) -> np.ndarray:
        """[..., W] the rows on each side of the matches, and NO_ROW past the ends of their sequences."""
        owners, rows = self.stored.owners, matches[..., None] + reach.offsets
        same_owner = owners.take(rows, mode="clip") == owners.take(matches, mode="clip")[..., None]
        rows[~same_owner | (rows < 0) | (rows >= len(owners)) | (matches == NO_ROW)[..., None]] = NO_ROW
        if self.live:
            is_live = matches >= len(owners)
            rows[is_live] = self._numbered(self.live.around(matches[is_live] - len(owners), reach).T)
        return rows

    def take(self, column: Literal["states", "items", "owners"], rows: np.ndarray) -> np.ndarray:
        """NO_ROW gives the first row's value."""
        stored = getattr(self.stored, column)
        values = stored.take(rows, axis=0, mode="clip")
        if self.live:
            is_live = rows >= len(stored)
            values[is_live] = getattr(self.live, column)[rows[is_live] - len(stored)]
        return values

    def _numbered(self, live_rows: np.ndarray) -> np.ndarray:
        return np.where(live_rows == NO_ROW, NO_ROW, live_rows + len(self.stored.items))


class Retrieved(NamedTuple):
    """For B visitors, k sequences each, and the W positions around each match."""

    rows: np.ndarray
    """[B, k, W] rows of the memories."""
    present: np.ndarray
    """[B, k, W] False past the ends of a sequence, and where fewer than k were found."""
    items: np.ndarray
    """[B, k, W]"""
    seen: np.ndarray
    """[B, k, W] whether the visitor's history holds the item too."""
    similarity: np.ndarray
    """[B, k] best first."""


def unit(states: np.ndarray) -> np.ndarray:
    return states / np.sqrt((states * states).sum(-1, keepdims=True))


def retrieve(
    memories: Memories, states: np.ndarray, contexts: Sequence[Context], k: int, reach: Reach
) -> Retrieved:
    """The best match in each of k sequences, none of them the visitor's own."""
    hit_similarity, hits = memories.search(unit(states), k + SPARE_MATCHES)
    owners = memories.take("owners", hits).tolist()
    matches = np.full((len(contexts), k), NO_ROW)
    similarity = np.zeros(matches.shape, np.float32)
    for i, (context, count) in enumerate(zip(contexts, (hits != NO_ROW).sum(1).tolist(), strict=True)):
        kept = np.array(_first_of_each_owner(owners[i][:count], context.owners, memories.erased)[:k], np.intp)
        matches[i, : len(kept)], similarity[i, : len(kept)] = hits[i][kept], hit_similarity[i][kept]

    rows = memories.around(matches, reach)
    items, present = memories.take("items", rows), rows != NO_ROW
    if memories.live:
        present &= items < memories.live.item_count
        items *= present
    seen = np.array([places(found, context.history) for found, context in zip(items, contexts, strict=True)])
    return Retrieved(rows, present, items, (seen != ABSENT).reshape(rows.shape) & present, similarity)


def _first_of_each_owner(owners: list[int], own: Sequence[int], erased: set[int]) -> list[int]:
    """One match a sequence, so that no single visitor can fill another's retrieval."""
    firsts = dict(zip(reversed(owners), reversed(range(len(owners))), strict=True))
    for owner in (*own, *erased.intersection(firsts)):
        firsts.pop(owner, None)
    return sorted(firsts.values())

"""Finding the remembered sequences that are most like a visitor's (RUEL, section 5.3.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from app.bundle.manifest import Reach
from app.bundle.parts import Memory
from app.engine.compiled import Count, Matrix, NarrowRows, RowMatrix, Rows, compiled
from app.engine.context import Context
from app.engine.scores import ABSENT, places

SPARE_MATCHES = 24
"""Asked for beyond k, to make up for the visitor's own rows and for second matches in one sequence."""

ROUNDING = 0.01
"""Similarities this close may differ only by the states' 8 bits. A live row then goes before a stored one."""

NO_ROW = -1
"""Also what FAISS pads a short result with."""

NO_LINKS = np.empty(0, np.int32)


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


@dataclass(frozen=True)
class Memories:
    """A version's rows, and numbered after them the live ones."""

    stored: Memory
    live: LiveRows | None = None
    erased: set[int] = field(default_factory=set)
    """Deleted owners whose rows are still there. It changes in place, so as to take effect at once."""

    def search(self, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The similarities and rows [B, count] of the nearest, best first."""
        found = self.stored.index.search(keys, count)
        return _merged(*found, *self.live.search(keys, count), len(self.stored.items)) if self.live else found

    def around(self, matches: np.ndarray, reach: Reach) -> np.ndarray:
        """[B, k, W] the rows on each side of the matches, and NO_ROW past the ends of their sequences."""
        previous, following = (self.live.previous, self.live.following) if self.live else (NO_LINKS, NO_LINKS)
        rows = _around(matches.ravel(), self.stored.owners, previous, following, reach.before, reach.after)
        return rows.reshape(*matches.shape, -1)

    def take(self, column: Literal["states", "items", "owners"], rows: np.ndarray) -> np.ndarray:
        """NO_ROW gives the first row's value."""
        stored = getattr(self.stored, column)
        values = stored.take(rows, axis=0, mode="clip")
        if self.live:
            is_live = rows >= len(stored)
            values[is_live] = getattr(self.live, column)[rows[is_live] - len(stored)]
        return values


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
    owners = memories.take("owners", hits)
    erased = memories.erased.intersection(owners.ravel().tolist()) if memories.erased else ()
    barred = np.array(
        [(i, owner) for i, each in enumerate(contexts) for owner in (*each.owners, *erased)], np.int64
    )
    matches, similarity = _first_of_each_owner(hits, hit_similarity, owners, barred.reshape(-1, 2), k)
    rows = memories.around(matches, reach)
    items, present = memories.take("items", rows), rows != NO_ROW
    if memories.live:
        present &= items < memories.live.item_count
        items *= present
    seen = np.array([places(found, context.history) for found, context in zip(items, contexts, strict=True)])
    return Retrieved(rows, present, items, (seen != ABSENT).reshape(rows.shape) & present, similarity)


@compiled
def _merged(
    similarity: Matrix, hits: RowMatrix, live_similarity: Matrix, live_hits: RowMatrix, stored: Count
) -> tuple[np.ndarray, np.ndarray]:
    """Of two results of the same size, with the live rows numbered from `stored`."""
    nearest, rows = np.empty(hits.shape, np.float32), np.empty(hits.shape, np.int64)
    for i in range(len(hits)):
        live = 0
        for rank in range(hits.shape[1]):
            if (
                live_hits[i, live] != NO_ROW
                and live_similarity[i, live] + ROUNDING >= similarity[i, rank - live]
            ):
                nearest[i, rank], rows[i, rank] = live_similarity[i, live], stored + live_hits[i, live]
                live += 1
            else:
                nearest[i, rank], rows[i, rank] = similarity[i, rank - live], hits[i, rank - live]
    return nearest, rows


@compiled
def _first_of_each_owner(
    hits: RowMatrix, hit_similarity: Matrix, owners: RowMatrix, barred: RowMatrix, k: Count
) -> tuple[np.ndarray, np.ndarray]:
    """One match a sequence, so that no single visitor can fill another's retrieval.

    A row of `barred` is a visitor's place in the batch, and an owner whom they may not match.
    """
    matches, similarity = np.full((len(hits), k), NO_ROW), np.zeros((len(hits), k), np.float32)
    starts = np.searchsorted(barred[:, 0], np.arange(len(hits) + 1))
    for i in range(len(hits)):
        passed, kept = [barred[row, 1] for row in range(starts[i], starts[i + 1])], 0
        for rank in range(hits.shape[1]):
            if kept < k and hits[i, rank] != NO_ROW and owners[i, rank] not in passed:
                matches[i, kept], similarity[i, kept] = hits[i, rank], hit_similarity[i, rank]
                passed.append(owners[i, rank])
                kept += 1
    return matches, similarity


@compiled
def _follow(links: NarrowRows, start: Count, stored: Count, count: Count) -> np.ndarray:
    """The next `count` rows by these live links."""
    row, rows = start - stored, np.empty(count, np.int64)
    for place in range(count):
        row = links[row]
        rows[place] = NO_ROW if row == NO_ROW else stored + row
    return rows


@compiled
def _around(
    matches: Rows, owners: Rows, previous: NarrowRows, following: NarrowRows, before: Count, after: Count
) -> np.ndarray:
    rows, stored = np.full((len(matches), before + 1 + after), NO_ROW), len(owners)
    for place, match in enumerate(matches):
        if match >= stored:
            rows[place, before] = match
            rows[place, :before] = _follow(previous, match, stored, before)[::-1]
            rows[place, before + 1 :] = _follow(following, match, stored, after)
        elif match != NO_ROW:
            for row in range(max(0, match - before), min(stored, match + after + 1)):
                if owners[row] == owners[match]:
                    rows[place, before + row - match] = row
    return rows

"""Finding the remembered sequences that are most like a visitor's (RUEL, section 5.3.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.bundle.manifest import Reach
from app.bundle.parts import Memory
from app.engine.context import Context

SPARE_MATCHES = 24
"""Asked for beyond k, to make up for the visitor's own rows and for second matches in one sequence."""


class Retrieved(NamedTuple):
    """For B visitors, k sequences each, and the W positions around each match."""

    rows: np.ndarray
    """[B, k, W] rows of the memory."""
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
    memory: Memory, states: np.ndarray, contexts: Sequence[Context], k: int, reach: Reach
) -> Retrieved:
    """The best match in each of k sequences, none of them the visitor's own."""
    hit_similarity, hits = memory.index.search(unit(states), k + SPARE_MATCHES)
    matches = np.full((len(contexts), k), -1)
    similarity = np.zeros(matches.shape, np.float32)
    for i, context in enumerate(contexts):
        kept = _first_of_each_owner(memory, hits[i], context.owners)[:k]
        matches[i, : len(kept)], similarity[i, : len(kept)] = hits[i, kept], hit_similarity[i, kept]

    around = matches[..., None] + reach.offsets
    rows = np.minimum(np.maximum(around, 0), len(memory.items) - 1)
    same_owner = memory.owners[rows] == memory.owners[matches][..., None]
    present = same_owner & (rows == around) & (matches >= 0)[..., None]
    items = memory.items[rows]
    seen = np.array([_among(found, context.history) for found, context in zip(items, contexts, strict=True)])
    return Retrieved(rows, present, items, seen & present, similarity)


def _first_of_each_owner(memory: Memory, hits: np.ndarray, excluded: Sequence[int]) -> list[int]:
    """One match a sequence, so that no single visitor can fill another's retrieval."""
    firsts: dict[int, int] = {}
    # FAISS pads a short result with -1, which as an index would read the last row.
    for rank, owner in enumerate(memory.owners[hits[hits >= 0]].tolist()):
        firsts.setdefault(owner, rank)
    return [rank for owner, rank in firsts.items() if owner not in excluded]


def _among(items: np.ndarray, history: np.ndarray) -> np.ndarray:
    """`np.isin`, without its overhead, which outweighs the work on arrays this small."""
    known = np.sort(history)
    return known[known[:-1].searchsorted(items)] == items

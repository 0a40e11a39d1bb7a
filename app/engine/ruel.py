"""Scoring with RUEL: encode, retrieve, select and predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.engine.context import Context
from app.engine.knowledge import Knowledge
from app.engine.retrieval import Memories, Retrieved, retrieve
from app.engine.scores import Sums, grouped
from app.engine.search import logits_at, nearest

VOTES = ("votes_before", "votes_next", "votes_later")
"""By where the item stands from the match."""


class Reading(NamedTuple):
    """What RUEL makes of one visitor."""

    state: np.ndarray
    """[d] the transformer's own."""
    found: Retrieved
    """Without the batch's axis."""
    weights: np.ndarray
    """[k, W] the selector's weight on each retrieved item."""
    votes: Sums
    """Those weights by item, for each of VOTES."""
    query: np.ndarray
    """[d] the predictor's."""
    gains: list[float]
    proposals: np.ndarray
    """The allowed items that score highest before any vote."""

    def scores(self, known: Knowledge, items: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """`votes` are those at the items."""
        strength, sharpness = self.gains
        gained = strength * np.log1p(sharpness * np.add.reduce(votes))
        return logits_at(known, known.ruel, self.query, items) + gained


def selector_inputs(memories: Memories, states: np.ndarray, found: Retrieved) -> dict[str, np.ndarray]:
    return {
        "state": states,
        "retrieved": memories.take("states", found.rows),
        "present": found.present,
        "seen": found.seen,
        "similarity": found.similarity,
    }


def readings(known: Knowledge, contexts: Sequence[Context], least: int = 0) -> list[Reading]:
    """Each has `least` proposals, or as many as its context asks for."""
    serving, states = known.manifest.serving, known.ruel.states(contexts)
    retrieved = retrieve(known.memories, states, contexts, serving.neighbours, serving.reach)
    queries, weights, gains = known.selector(**selector_inputs(known.memories, states, retrieved))
    found = list(map(Retrieved, *retrieved))
    kinds = np.tile(serving.reach.offsets.clip(0, 2), serving.neighbours)
    votes = [_votes(each.items, kinds, own) for each, own in zip(found, weights, strict=True)]
    proposals = nearest(known, known.ruel, queries, contexts, least)
    return list(map(Reading, states, found, weights, votes, queries, gains.tolist(), proposals))


def _votes(items: np.ndarray, kinds: np.ndarray, weights: np.ndarray) -> Sums:
    distinct, groups = grouped(items)
    width = len(distinct) + 1
    sums = np.bincount(groups + width * kinds, weights.ravel(), len(VOTES) * width)
    return Sums(distinct, sums.astype(np.float32).reshape(-1, width))

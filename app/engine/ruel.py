"""Scoring with RUEL: encode, retrieve, select and predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.engine.context import Context
from app.engine.knowledge import Knowledge
from app.engine.retrieval import Memories, Retrieved, retrieve
from app.engine.scores import tally


class RuelScores(NamedTuple):
    """One visitor's scores, with the evidence behind them."""

    scores: np.ndarray
    """[N]"""
    votes: np.ndarray
    """[N] the selector's weights, summed by item."""
    state: np.ndarray
    """[d] the transformer's own."""
    found: Retrieved
    """Without the batch's axis."""
    weights: np.ndarray
    """[k, W] the selector's weight on each retrieved item."""


def selector_inputs(memories: Memories, states: np.ndarray, found: Retrieved) -> dict[str, np.ndarray]:
    return {
        "state": states,
        "retrieved": memories.take("states", found.rows),
        "present": found.present,
        "seen": found.seen,
        "similarity": found.similarity,
    }


def ruel_scores(known: Knowledge, contexts: Sequence[Context]) -> list[RuelScores]:
    serving, states = known.manifest.serving, known.ruel.states(contexts)
    retrieved = retrieve(known.memories, states, contexts, serving.neighbours, serving.reach)
    queries, weights, gains = known.selector(**selector_inputs(known.memories, states, retrieved))
    results = []
    for i, scores in enumerate(known.ruel.logits(queries) + known.standing.biases):
        found = Retrieved(*(field[i] for field in retrieved))
        votes = tally(found.items, weights[i], len(scores))
        strength, sharpness = gains[i]
        scores[found.items] += strength * np.log1p(sharpness * votes[found.items])
        results.append(RuelScores(scores, votes, states[i], found, weights[i]))
    return results

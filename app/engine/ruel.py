"""Scoring with RUEL: encode, retrieve, select and predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.bundle.manifest import Serving
from app.bundle.parts import Memory
from app.engine.context import Context
from app.engine.retrieval import Retrieved, retrieve
from app.engine.runtime import Network, SequenceEncoder
from app.engine.scores import tally


class RuelScores(NamedTuple):
    """One visitor's scores, with the evidence behind them."""

    scores: np.ndarray
    """[N]"""
    votes: np.ndarray
    """[N] the selector's weights, summed by item."""
    items: np.ndarray
    """[k, W] the retrieved items."""
    weights: np.ndarray
    """[k, W] the selector's weight on each."""
    best_similarity: float


def selector_inputs(memory: Memory, states: np.ndarray, found: Retrieved) -> dict[str, np.ndarray]:
    return {
        "state": states,
        "retrieved": memory.states.take(found.rows, axis=0),
        "present": found.present,
        "seen": found.seen,
        "similarity": found.similarity,
    }


@dataclass(frozen=True)
class Ruel:
    encoder: SequenceEncoder
    memory: Memory
    selector: Network
    serving: Serving

    def score(self, contexts: Sequence[Context]) -> list[RuelScores]:
        states = self.encoder.states(contexts)
        found = retrieve(self.memory, states, contexts, self.serving.neighbours, self.serving.reach)
        queries, weights, gains = self.selector(**selector_inputs(self.memory, states, found))
        results = []
        for i, logits in enumerate(self.encoder.logits(queries)):
            votes = tally(found.items[i], weights[i], len(logits))
            strength, sharpness = gains[i]
            scores = logits + strength * np.log1p(sharpness * votes)
            results.append(RuelScores(scores, votes, found.items[i], weights[i], found.similarity[i, 0]))
        return results

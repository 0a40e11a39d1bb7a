"""The blend's shortlist: each part proposes candidates, and every part describes each for the head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.bundle.parts import ItemGraph
from app.engine.context import Context
from app.engine.covisit import covisits
from app.engine.retrieval import OFFSETS
from app.engine.ruel import Ruel, RuelScores
from app.engine.runtime import SequenceEncoder
from app.engine.scores import best, tally

FEATURES = (
    *("ruel", "issr"),
    *("votes_before", "votes_next", "votes_later"),
    *("next_short", "next_long", "nearby_short", "nearby_long"),
    *("seen_lately", "popularity", "recent_popularity", "history_length", "best_similarity"),
)
"""The head's inputs, in order. They are part of the model format."""

PROPOSALS = 60
"""From each of the four parts. They overlap, which leaves about 150 candidates."""

OWN_PROPOSALS = 20
"""The visitor's latest items are candidates too, where repeats are allowed."""

VOTE_GROUP = np.digitize(OFFSETS, [1, 2])
SEEN_DECAY = 0.8 ** np.arange(50)
SHARE_SCALE = 200
"""Votes and edges are shares of 1. The head reads log(1 + SHARE_SCALE * share)."""


class Shortlist(NamedTuple):
    items: np.ndarray
    features: np.ndarray
    """[items, FEATURES]"""


@dataclass(frozen=True)
class Shortlister:
    ruel: Ruel
    issr: SequenceEncoder
    graph: ItemGraph

    def shortlists(self, contexts: Sequence[Context]) -> list[Shortlist]:
        parts = zip(
            contexts, self.ruel.score(contexts), self.issr.logits(self.issr.states(contexts)), strict=True
        )
        return [self._shortlist(*part) for part in parts]

    def _shortlist(self, context: Context, ruel: RuelScores, issr: np.ndarray) -> Shortlist:
        history, excluded, item_count = context.history, context.excluded, len(issr)
        edges = covisits(self.graph, history)
        latest = history[::-1][: len(SEEN_DECAY)]

        proposed = np.zeros(item_count, bool)
        proposed[best(ruel.scores, max(PROPOSALS, context.count), excluded)] = True
        proposed[best(issr, PROPOSALS, excluded)] = True
        proposed[best(ruel.votes, PROPOSALS, excluded, above=0)] = True
        proposed[best(edges.sum(0), PROPOSALS, excluded, above=0)] = True
        proposed[latest[:OWN_PROPOSALS]] = True
        proposed[excluded] = False
        items = proposed.nonzero()[0]

        votes = tally(ruel.items + item_count * VOTE_GROUP, ruel.weights, 3 * item_count).reshape(3, -1)
        features = np.empty((len(FEATURES), len(items)), np.float32)
        features[0] = _log_softmax(ruel.scores[items])
        features[1] = _log_softmax(issr[items])
        features[2:5] = np.log1p(SHARE_SCALE * votes.take(items, axis=1))
        features[5:9] = np.log1p(SHARE_SCALE * edges.take(items, axis=1))
        features[9] = tally(latest, SEEN_DECAY[: len(latest)], item_count)[items]
        features[10:12] = np.log1p(self.graph.popularity.take(items, axis=0)).T
        features[12] = np.log(len(history))
        features[13] = ruel.best_similarity
        return Shortlist(items, features.T)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    """Relative to the candidates, so that no sum over the catalogue is needed."""
    return logits - np.logaddexp.reduce(logits)

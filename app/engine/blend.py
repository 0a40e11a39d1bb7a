"""The blend's shortlist: each part proposes candidates, and every part describes each for the head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.bundle.parts import ItemGraph
from app.engine.context import Context
from app.engine.covisit import RECENT_ITEMS, covisits
from app.engine.retrieval import unit
from app.engine.ruel import Ruel, RuelScores
from app.engine.runtime import SequenceEncoder
from app.engine.scores import best, tally

FEATURES = (
    *("ruel", "issr"),
    *("votes_before", "votes_next", "votes_later"),
    *("next_short", "next_long", "nearby_short", "nearby_long"),
    *("seen_lately", "popularity", "recent_popularity", "history_length", "best_similarity"),
    *("like_latest", "like_recent", "like_history", "is_latest", "visits", "confidence", "latest_popularity"),
    *("two_hops_short", "two_hops_long", "closing_popularity"),
)
"""The head's inputs, in order. They are part of the model format: a head of format 1 takes the first 14."""

SHARES = (
    *("votes_before", "votes_next", "votes_later"),
    *("next_short", "next_long", "nearby_short", "nearby_long", "two_hops_short", "two_hops_long"),
)
POPULARITIES = ("popularity", "recent_popularity", "closing_popularity")

PROPOSALS = 60
"""From each of the four parts. They overlap, which leaves about 150 candidates."""

OWN_PROPOSALS = 20
"""The visitor's latest items are candidates too, where repeats are allowed."""

SEEN_DECAY = 0.8 ** np.arange(50, dtype=np.float32)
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
    features: tuple[str, ...] = FEATURES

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

        groups = self.ruel.serving.reach.offsets.clip(0, 2)
        votes = tally(ruel.items + item_count * groups, ruel.weights, 3 * item_count).reshape(3, -1)
        shares = np.log1p(SHARE_SCALE * np.concatenate([part.take(items, axis=1) for part in (votes, edges)]))
        popularity = np.log1p(self.graph.popularity.take(items, axis=0)).T
        ruel_chances, vectors = _log_softmax(ruel.scores[items]), self.ruel.encoder.vectors
        likeness = unit(vectors.take(latest, axis=0)) @ unit(vectors.take(items, axis=0)).T
        is_seen = latest[:, None] == items  # [latest, items], as is `likeness`.
        values = {
            "ruel": ruel_chances,
            "issr": _log_softmax(issr[items]),
            "confidence": ruel_chances.max(initial=-np.inf),
            "best_similarity": ruel.best_similarity,
            "history_length": np.log(len(history)),
            "latest_popularity": np.log1p(self.graph.popularity[latest[0], 0]),
            "like_latest": likeness[0],
            "like_recent": likeness[:RECENT_ITEMS].max(0),
            "like_history": likeness.mean(0),
            "is_latest": is_seen[0],
            "seen_lately": SEEN_DECAY[: len(latest)] @ is_seen,
            "visits": np.log1p(is_seen.sum(0)),
            # A graph of format 1 lacks the last of these, and its head does not ask for them.
            **dict(zip(SHARES, shares, strict=False)),
            **dict(zip(POPULARITIES, popularity, strict=False)),
        }
        features = np.empty((len(self.features), len(items)), np.float32)
        for row, name in zip(features, self.features, strict=True):
            row[:] = values[name]
        return Shortlist(items, features.T)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    """Relative to the candidates, so that no sum over the catalogue is needed."""
    return logits - np.logaddexp.reduce(logits)

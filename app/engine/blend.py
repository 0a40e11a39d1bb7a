"""The blend's shortlist: each part proposes candidates, and every part describes each for the head."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.engine.context import Context
from app.engine.covisit import RECENT_ITEMS, covisits
from app.engine.knowledge import Knowledge
from app.engine.ruel import VOTES, Reading, readings
from app.engine.scores import allowed, places, union
from app.engine.search import logits_at, nearest

FEATURES = (
    *("ruel", "issr"),
    *("votes_before", "votes_next", "votes_later"),
    *("next_short", "next_long", "nearby_short", "nearby_long"),
    *("seen_lately", "popularity", "recent_popularity", "history_length", "best_similarity"),
    *("like_latest", "like_recent", "like_history", "is_latest", "visits", "confidence", "latest_popularity"),
    *("two_hops_short", "two_hops_long", "closing_popularity"),
    *("is_borrowed", "latest_is_borrowed"),
)
"""The head's inputs, in order. They are part of the model format: format 1 has the first 14, format 2 24."""

EDGES = ("next_short", "next_long", "nearby_short", "nearby_long", "two_hops_short", "two_hops_long")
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
    ruel: Reading


def shortlists(known: Knowledge, contexts: Sequence[Context]) -> list[Shortlist]:
    glance = known.manifest.serving.issr_glance
    states = known.issr.states(contexts, glance)
    proposals = nearest(known, known.issr, states, contexts, PROPOSALS)
    parts = zip(contexts, readings(known, contexts, PROPOSALS), states, proposals, strict=True)
    return [_shortlist(known, *part) for part in parts]


def _shortlist(
    known: Knowledge, context: Context, ruel: Reading, issr_state: np.ndarray, issr_proposals: np.ndarray
) -> Shortlist:
    edges, latest = covisits(known.graph, context.history), context.history[: -len(SEEN_DECAY) - 1 : -1]
    items = union(
        ruel.proposals,
        issr_proposals,
        ruel.votes.best(context, PROPOSALS),
        edges.best(context, PROPOSALS),
        allowed(context, latest[:OWN_PROPOSALS]),
    )
    votes, popularity = ruel.votes.at(items), known.graph.popularity
    shares = np.log1p(SHARE_SCALE * np.concatenate([votes, edges.at(items)]))
    ruel_chances = _log_softmax(ruel.scores(known, items, votes))

    # Only the mean of the whole history is needed, and that can be taken first.
    own = known.ruel.vectors.units(latest)
    likeness = np.concatenate([own[:RECENT_ITEMS], np.add.reduce(own, keepdims=True) / len(own)])
    likeness = likeness @ known.ruel.vectors.units(items).T
    seen_at = places(latest, items) + 1  # Place 0 takes those that are no candidates.
    values = {
        "ruel": ruel_chances,
        "issr": _log_softmax(logits_at(known, known.issr, issr_state, items)),
        "confidence": np.maximum.reduce(ruel_chances, initial=-np.inf),
        "best_similarity": ruel.found.similarity[0],
        "history_length": math.log(len(context.history)),
        "latest_popularity": math.log1p(popularity[latest[0], 0]),
        "latest_is_borrowed": known.standing.is_borrowed[latest[0]],
        "is_borrowed": known.standing.is_borrowed[items],
        "like_latest": likeness[0],
        "like_recent": np.maximum.reduce(likeness[:-1]),
        "like_history": likeness[-1],
        "is_latest": items == latest[0],
        "seen_lately": np.bincount(seen_at, SEEN_DECAY[: len(latest)], len(items) + 1)[1:],
        "visits": np.log1p(np.bincount(seen_at, minlength=len(items) + 1)[1:]),
        # A graph of format 1 lacks the last of these, and its head does not ask for them.
        **dict(zip(VOTES + EDGES, shares, strict=False)),
        **dict(zip(POPULARITIES, np.log1p(popularity.take(items, axis=0)).T, strict=False)),
    }
    features = np.empty((known.head.shapes["features"][1], len(items)), np.float32)
    for row, name in enumerate(FEATURES[: len(features)]):
        features[row] = values[name]
    return Shortlist(items, features.T, ruel)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    """Relative to the candidates, so that no sum over the catalogue is needed."""
    logits = logits - np.maximum.reduce(logits, initial=-np.inf)
    return logits - math.log(np.add.reduce(np.exp(logits)) or 1)

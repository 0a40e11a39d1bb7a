"""The blend's shortlist: the parts propose candidates, and every part describes each for the head."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.engine.compiled import wide
from app.engine.context import Context
from app.engine.covisit import covisits
from app.engine.features import LATEST_ITEMS, describe
from app.engine.knowledge import Knowledge
from app.engine.ruel import Reading, readings
from app.engine.scores import gathered, union
from app.engine.search import logits_at, nearest

OWN_PROPOSALS = 20
"""The visitor's latest items are candidates too, where repeats are allowed."""


class Shortlist(NamedTuple):
    items: np.ndarray
    features: np.ndarray
    """[items, FEATURES], or as many of those as the version's head reads."""
    ruel: Reading


def shortlists(known: Knowledge, contexts: Sequence[Context]) -> list[Shortlist]:
    serving = known.manifest.serving
    states, proposals = known.issr.states(contexts, serving.issr_glance), serving.proposals
    ruel = readings(known, contexts, proposals.ruel)
    by_encoders = [each.proposals for each in ruel]
    if proposals.issr:
        by_encoders = list(
            map(union, by_encoders, nearest(known, known.issr, states, contexts, proposals.issr))
        )
    return [_shortlist(known, *part) for part in zip(contexts, ruel, states, by_encoders, strict=True)]


def _shortlist(
    known: Knowledge, context: Context, ruel: Reading, issr_state: np.ndarray, by_encoders: np.ndarray
) -> Shortlist:
    proposals, history, vectors = known.manifest.serving.proposals, wide(context.history), known.ruel.vectors
    latest, counts = history[: -LATEST_ITEMS - 1 : -1].copy(), (proposals.votes, proposals.edges)
    items, votes, edges = gathered(
        context, by_encoders, latest[:OWN_PROPOSALS], ruel.votes, covisits(known.graph, history), counts
    )
    features = describe(
        items,
        history,
        ruel.scores(known, items, votes),
        logits_at(known, known.issr, issr_state, items),
        votes,
        edges,
        ruel.found.similarity.item(0),
        vectors.take(items),
        vectors.take(latest),
        known.graph.popularity,
        known.standing.is_borrowed,
    )
    return Shortlist(items, features[:, : known.head.shapes["features"][1]], ruel)

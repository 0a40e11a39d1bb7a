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
from app.engine.scores import allowed, union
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
    by_issr: list[list[np.ndarray]] = [[] for _ in contexts]
    if proposals.issr:
        by_issr = [[items] for items in nearest(known, known.issr, states, contexts, proposals.issr)]
    parts = zip(contexts, readings(known, contexts, proposals.ruel), states, by_issr, strict=True)
    return [_shortlist(known, *part) for part in parts]


def _shortlist(
    known: Knowledge, context: Context, ruel: Reading, issr_state: np.ndarray, by_issr: list[np.ndarray]
) -> Shortlist:
    proposals, history = known.manifest.serving.proposals, wide(context.history)
    edges, latest = covisits(known.graph, history), history[::-1][:LATEST_ITEMS].copy()
    items = union(
        ruel.proposals,
        *by_issr,
        ruel.votes.best(context, proposals.votes),
        edges.best(context, proposals.edges),
        allowed(context, latest[:OWN_PROPOSALS]),
    )
    votes, vectors = ruel.votes.at(items), known.ruel.vectors
    features = describe(
        items,
        history,
        ruel.scores(known, items, votes),
        logits_at(known, known.issr, issr_state, items),
        votes,
        edges.at(items),
        ruel.found.similarity.item(0),
        vectors.units(items),
        vectors.units(latest),
        known.graph.popularity,
        known.standing.is_borrowed,
    )
    return Shortlist(items, features[:, : known.head.shapes["features"][1]], ruel)

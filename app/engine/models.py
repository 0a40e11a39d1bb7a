"""The five models. Each scores candidates, and can say what each of its parts added to those scores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from app.engine.blend import issr_scores, shortlists
from app.engine.context import Context
from app.engine.covisit import DIRECT, covisits
from app.engine.knowledge import Knowledge
from app.engine.query import ModelName
from app.engine.ruel import RuelScores, ruel_scores
from app.engine.scores import best, tally
from app.engine.shapley import head_parts

POPULAR_FILL = 1e-6
"""Popular items fill a short `covisit` list, with scores too small to pass any edge."""

Parts = dict[str, np.ndarray]


class Scored(NamedTuple):
    """Candidates in no order. There are at least as many as were asked for, if that many are allowed."""

    items: np.ndarray
    scores: np.ndarray
    parts: Callable[[], Parts]
    """They add up to the scores, but for a constant."""
    ruel: RuelScores | None = None


def blend(known: Knowledge, contexts: Sequence[Context]) -> list[Scored]:
    return [
        Scored(items, known.head(features=features)[0], partial(head_parts, known.head, features), ruel)
        for items, features, ruel in shortlists(known, contexts)
    ]


def ruel(known: Knowledge, contexts: Sequence[Context]) -> list[Scored]:
    def score(context: Context, result: RuelScores) -> Scored:
        def parts() -> Parts:
            alone = known.ruel.logits(result.state[None])[0] + known.standing.biases
            return {"transformer": alone, "retrieval": result.scores - alone}

        return _top(context, result.scores, parts, result)

    return list(map(score, contexts, ruel_scores(known, contexts)))


def issr(known: Knowledge, contexts: Sequence[Context]) -> list[Scored]:
    return list(map(partial(_whole, "issr"), contexts, issr_scores(known, contexts)))


def covisit(known: Knowledge, contexts: Sequence[Context]) -> list[Scored]:
    fill = POPULAR_FILL * known.recent_shares

    def score(context: Context) -> Scored:
        neighbours, shares = covisits(known.graph, context.history, DIRECT)
        edges = tally(neighbours, shares.mean(0), len(fill))
        return _top(context, edges + fill, lambda: {"covisits": edges, "popularity": fill})

    return list(map(score, contexts))


def popular(known: Knowledge, contexts: Sequence[Context]) -> list[Scored]:
    return [_whole("popularity", context, known.recent_shares) for context in contexts]


SCORERS: dict[ModelName, Callable[[Knowledge, Sequence[Context]], list[Scored]]] = {
    "blend": blend,
    "ruel": ruel,
    "issr": issr,
    "covisit": covisit,
    "popular": popular,
}


def _whole(part: str, context: Context, scores: np.ndarray) -> Scored:
    return _top(context, scores, lambda: {part: scores})


def _top(
    context: Context, scores: np.ndarray, parts: Callable[[], Parts], ruel: RuelScores | None = None
) -> Scored:
    items = best(scores, context.count, context.excluded)
    return Scored(items, scores[items], lambda: {name: part[items] for name, part in parts().items()}, ruel)

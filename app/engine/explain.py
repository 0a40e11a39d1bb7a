"""Saying why each item of a list is there, from the very values that scored it."""

from dataclasses import replace

import numpy as np

from app.engine.choice import Choice
from app.engine.context import Context
from app.engine.knowledge import Knowledge
from app.engine.models import SCORERS, Scored
from app.engine.offer import Offer
from app.engine.query import Explanation, Part, RetrievedSession, Scorer
from app.engine.ruel import Reading
from app.engine.scores import places

TRIED_ITEMS = 10
"""How many of a history's latest items are tried as reasons. Each costs one more ranking."""

MOST_REASONS = 3


def explanations(
    offer: Offer, model: Scorer, context: Context, scored: Scored, chosen: np.ndarray
) -> list[Explanation]:
    """For the candidates at the `chosen` places."""
    if not len(chosen):
        return []
    parts = {name: values - values.mean() for name, values in scored.parts().items()}
    tried, effects = _effects(offer.known, model, context, scored)
    results = []
    for place in chosen:
        strongest = np.argsort(-effects[:, place], kind="stable")[:MOST_REASONS]
        added = {name: float(values[place]) for name, values in parts.items()}
        size = sum(map(abs, added.values()))
        results.append(
            Explanation(
                because=[
                    offer.named(tried[i], effects[i, place]) for i in strongest if effects[i, place] > 0
                ],
                similar_sessions=_support(scored.ruel, scored.items[place]) if scored.ruel else None,
                baseline=float(scored.scores.mean()),
                parts={n: Part(v, abs(v) / size if size else 1 / len(added)) for n, v in added.items()},
            )
        )
    return results


def retrieved_sessions(offer: Offer, ruel: Reading) -> list[RetrievedSession]:
    """RUEL's figure 4. It shows other visitors' browsing."""
    found, match = ruel.found, offer.known.manifest.serving.reach.before
    return [
        RetrievedSession(
            similarity=float(similarity),
            weight=float(weights.sum()),
            match=int(present[:match].sum()),
            items=[offer.named(*pair) for pair in zip(items[present], weights[present], strict=True)],
        )
        for similarity, present, items, weights in zip(
            found.similarity, found.present, found.items, ruel.weights, strict=True
        )
        if present.any()
    ]


def _effects(
    known: Knowledge, model: Scorer, context: Context, scored: Scored
) -> tuple[list[int], np.ndarray]:
    """The latest items [T], and how much of its lead each candidate loses without each [T, candidates]."""
    history, lead = context.history, scored.scores - scored.scores.mean()
    tried = [] if model == "popular" else list(dict.fromkeys(history[::-1].tolist()))[:TRIED_ITEMS]
    effects = np.tile(lead, (len(tried), 1))
    if len(tried) > 1:
        same = replace(context, among=Choice.of(scored.items, len(known.names)), count=len(scored.items))
        trials = SCORERS[model](known, [replace(same, history=history[history != item]) for item in tried])
        for effect, trial in zip(effects, trials, strict=True):
            effect -= trial.scores[places(scored.items, trial.items)] - trial.scores.mean()
    return tried, effects


def _support(ruel: Reading, item: int) -> int:
    return int(((ruel.found.items == item) & (ruel.weights > 0)).any(1).sum())

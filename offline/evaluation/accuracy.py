"""Hit rate and NDCG, where each case has one right answer."""

from collections.abc import Iterable, Sequence

import numpy as np

from app.bundle.manifest import Accuracy
from app.engine.engine import Engine
from app.engine.query import Query


def accuracy(lists: Iterable[Sequence[str]], targets: Sequence[str]) -> Accuracy:
    """The cut-off is the lists' length."""
    gains = np.array(
        [
            1 / np.log2(ranked.index(target) + 2) if target in ranked else 0.0
            for ranked, target in zip(lists, targets, strict=True)
        ]
    )
    return Accuracy(hit_rate=float((gains > 0).mean()), ndcg=float(gains.mean()))


def engine_accuracy(engine: Engine, queries: Sequence[Query], targets: Sequence[str]) -> Accuracy:
    return accuracy(([item.item_id for item in ranking.items] for ranking in engine.rank(queries)), targets)

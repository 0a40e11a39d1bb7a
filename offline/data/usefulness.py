"""Whether browsing points where the site's own visitors go. If not, it would dilute every model."""

import numpy as np

from app.engine.compiled import wide
from app.engine.covisit import DIRECT, covisits
from app.engine.graph import Graph
from offline.data.dataset import Dataset
from offline.data.holdout import hold_out
from offline.data.sequences import Sequences
from offline.export.item_graph import build_item_graph

FEWEST_CASES = 100
GUESS = 0.5
"""The part of each prediction that goes by the site's own popularity, so that no target is impossible."""


def is_harmful(dataset: Dataset) -> bool:
    """Whether it loses more than a standard error. Browsing that the site's events cannot judge is kept."""
    if dataset.own_count == len(dataset.sequences):
        return False
    gains = _gains(dataset)
    return len(gains) >= FEWEST_CASES and bool(gains.mean() < -gains.std() / len(gains) ** 0.5)


def _gains(dataset: Dataset) -> np.ndarray:
    """For each fitting case, what browsing adds to the log-likelihood of its target under the item graph.

    Training with it and without would tell more surely, but would take minutes rather than seconds.
    """
    holdout = hold_out(
        dataset.sequences, dataset.own_count, np.random.default_rng(0), dataset.validation_tails
    )
    own, both = (
        build_item_graph(holdout.training.first(n)) for n in (dataset.own_count, len(holdout.training))
    )
    visitors = own.popularity[:, 0] + 1
    guesses = GUESS * visitors[holdout.whole.items[holdout.fitting]] / visitors.sum()
    without, with_it = (
        np.log(guesses + (1 - GUESS) * _shares(Graph.of(graph), holdout.whole, holdout.fitting))
        for graph in (own, both)
    )
    return with_it - without


def _shares(graph: Graph, sequences: Sequences, positions: np.ndarray) -> np.ndarray:
    shares = np.zeros(len(positions))
    for case, position in enumerate(positions):
        shares[case] = (
            covisits(graph, sequences.before(position), DIRECT).at(wide(sequences.items[[position]])).mean()
        )
    return shares

"""Scoring with the item graph: what other visitors had after, and near, a history's latest items."""

import numpy as np

from app.engine.graph import Graph

RECENT_ITEMS = 10
DECAYS = np.array([[0.3], [0.85]], np.float32) ** np.arange(RECENT_ITEMS, dtype=np.float32)
"""[2, RECENT_ITEMS] an item's weight by its distance from the end: one short memory and one long."""

EVERY_KIND, DIRECT = slice(None), slice(2)
"""Of the graph's counts. The direct ones are next-item and nearby."""

SMOOTHING = 2.0
"""Added to an item's total, so that one visitor's path from a rare item is not taken for a certainty."""


def covisits(graph: Graph, history: np.ndarray, kinds: slice = EVERY_KIND) -> tuple[np.ndarray, np.ndarray]:
    """Where the latest items' edges lead [E], and their shares [2 * kinds, E]: each kind at both decays."""
    items = history[::-1][:RECENT_ITEMS]
    recent = graph.part(items.tolist())
    source = np.arange(len(items)).repeat(recent.bounds[1:] - recent.bounds[:-1])
    counts, totals = recent.counts, recent.totals.take(source, axis=0)
    if graph.has_grown:
        counts[:, DIRECT] += graph.credit(
            items[source], recent.neighbours, counts[:, DIRECT], totals[:, DIRECT]
        )
    shares = (counts / (totals + SMOOTHING)).T[kinds]
    weights = shares[:, None] * DECAYS.take(source, axis=1)  # [kinds, 2 decays, E]
    return recent.neighbours, weights.reshape(len(shares) * len(DECAYS), len(source))

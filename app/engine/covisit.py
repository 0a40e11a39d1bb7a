"""Scoring with the item graph: what other visitors had after, and near, a history's latest items."""

import numpy as np

from app.bundle.parts import ItemGraph
from app.engine.scores import tally

RECENT_ITEMS = 10
DECAYS = np.array([[0.3], [0.85]], np.float32) ** np.arange(RECENT_ITEMS)
"""[2, RECENT_ITEMS] an item's weight by its distance from the end: one short memory and one long."""

EVERY_KIND, DIRECT = slice(None), slice(2)
"""Of the graph's counts. The direct ones are next-item and nearby."""

SMOOTHING = 2.0
"""Added to an item's total, so that one visitor's path from a rare item is not taken for a certainty."""


def covisits(graph: ItemGraph, history: np.ndarray, kinds: slice = EVERY_KIND) -> np.ndarray:
    """[2 * kinds, N] the shares of these kinds of count, each at both decays."""
    recent = history[::-1][:RECENT_ITEMS]
    starts = graph.bounds[recent]
    degrees = graph.bounds[recent + 1] - starts
    source = np.arange(len(recent)).repeat(degrees)
    edges = (starts - degrees.cumsum() + degrees)[source] + np.arange(len(source))
    shares = graph.counts.take(edges, axis=0) / (graph.totals[recent] + SMOOTHING).take(source, axis=0)
    weights = shares.T[kinds, None] * DECAYS.take(source, axis=1)  # [kinds, 2 decays, edges]
    item_count, rows = len(graph.totals), len(DECAYS) * len(weights)
    slots = graph.neighbours[edges] + item_count * np.arange(rows)[:, None]
    return tally(slots, weights, rows * item_count).reshape(rows, item_count)

"""Counting visitors, in the three ways of `ItemGraph.popularity`."""

import numpy as np

HALF_LIFE = 0.1
"""Recent popularity halves with each tenth of the training events, whether those took an hour or a year."""


def fading(age: np.ndarray | float) -> np.ndarray:
    return np.exp2(-age / HALF_LIFE)


def count_visitors(items: np.ndarray, ages: np.ndarray, later: np.ndarray, item_count: int) -> np.ndarray:
    """[item_count, 3] from first visits: each one's item, age, and how many events of its visitor follow."""
    columns = [np.bincount(items, weights, item_count) for weights in (None, fading(ages), np.exp2(-later))]
    return np.stack(columns, axis=1, dtype=np.float32)

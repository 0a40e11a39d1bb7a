"""Making and choosing from arrays that hold one score an item."""

import numpy as np


def tally(items: np.ndarray, weights: np.ndarray, item_count: int) -> np.ndarray:
    """[item_count] the sum of each item's weights."""
    return np.bincount(items.ravel(), weights.ravel(), item_count).astype(np.float32)


def all_but(items: np.ndarray, item_count: int) -> np.ndarray:
    return np.delete(np.arange(item_count), items)


def best(scores: np.ndarray, count: int, excluded: np.ndarray, above: float = -np.inf) -> np.ndarray:
    """The `count` items that score highest and over `above`, in no order; or else all, in row order."""
    scores = scores.copy()
    scores[excluded] = -np.inf
    allowed = (scores > above).nonzero()[0]
    if len(allowed) <= count:
        return allowed
    return allowed[scores[allowed].argpartition(-count)[-count:]]

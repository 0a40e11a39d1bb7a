"""Counting visitors, in the three ways of `ItemGraph.popularity`."""

from typing import NamedTuple

import numpy as np

HALF_LIFE = 0.1
"""Recent popularity halves with each tenth of the training events, whether those took an hour or a year."""

MOST_VISITS = 10
"""Of one visitor to one item, that their weights count for."""


class Visits(NamedTuple):
    """Every first visit, and every other whose weight is not 1."""

    items: np.ndarray
    earlier: np.ndarray
    """How often the visitor had had the item."""
    weights: np.ndarray
    ages: np.ndarray
    later: np.ndarray
    """How many events of the visitor follow."""


def fading(age: np.ndarray | float) -> np.ndarray:
    return np.exp2(-age / HALF_LIFE)


def add_visitors(visits: Visits, popularity: np.ndarray) -> None:
    """In place. In the second column, a first visit counts its weight, and a return what it has over 1."""
    items, earlier, weights, ages, later = visits
    is_first = earlier == 0
    worth = np.where(is_first, weights, (weights - 1).clip(min=0) * (earlier < MOST_VISITS))
    columns = is_first, worth * fading(ages), is_first * np.exp2(-later)
    for counts, column in zip(popularity.T, columns, strict=False):  # Format 1 lacks the last.
        np.add.at(counts, items, column.astype(counts.dtype))

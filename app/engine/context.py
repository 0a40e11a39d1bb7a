"""A query in the terms that the models use: rows, not ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Context:
    history: np.ndarray
    """Known items, oldest first."""
    excluded: np.ndarray
    owners: Sequence[int]
    count: int


def exclusions(history: np.ndarray, asked: bool | None, repeats_are_rare: bool) -> np.ndarray:
    """The items to keep out of the answer, given what the request said for `exclude_seen`."""
    if asked is None:
        return history if repeats_are_rare else history[-1:]
    return history if asked else history[:0]

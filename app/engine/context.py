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

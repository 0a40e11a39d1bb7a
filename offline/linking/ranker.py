"""Turns the evidence for a page's candidates into the probability that each is the page's item."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import orjson

from offline.linking.evidence import Evidence

WEIGHTS = Path(__file__).with_name("weights.json")
"""Written by `python -m benchmarks.linking fit`."""


class Shortlists(NamedTuple):
    """The candidates that passed the side check, for a batch of pages. Each array has a row a candidate."""

    page: np.ndarray
    """Ascending."""
    item: np.ndarray
    evidence: np.ndarray
    titles: Sequence[str]
    """One a page."""


class Ranker(Protocol):
    def logits(self, shortlists: Shortlists) -> np.ndarray:
        """For each candidate, the log-odds that the page is about it rather than about no item."""


class LinearRanker:
    def __init__(self) -> None:
        self._weights = shipped_weights("linear", Evidence._fields)

    def logits(self, shortlists: Shortlists) -> np.ndarray:
        return shortlists.evidence @ self._weights


def shipped_weights(ranker: str, names: Sequence[str]) -> np.ndarray:
    weights = orjson.loads(WEIGHTS.read_bytes())[ranker]
    return np.array([weights[name] for name in names])


def probabilities(logits: np.ndarray, page: np.ndarray) -> np.ndarray:
    """A softmax over a page's candidates and "none of them", so equal remakes get under a half each."""
    odds = np.exp(logits.clip(max=100))
    return odds / (1 + np.bincount(page, odds)[page])

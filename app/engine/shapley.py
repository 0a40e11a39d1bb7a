"""Dividing the head's scores among the blend's parts, by their exact Shapley values."""

from math import comb

import numpy as np

from app.engine.features import EDGES, FEATURES, POPULARITIES
from app.engine.ruel import VOTES
from app.engine.runtime import Network

PARTS = {
    "ruel": ("ruel",),
    "issr": ("issr",),
    "retrieval": VOTES,
    "covisits": EDGES,
    "popularity": (*POPULARITIES, "is_borrowed"),
    "history": ("seen_lately", "is_latest", "visits", "like_latest", "like_recent", "like_history"),
}
"""The other features are the same for all candidates, and so favour none."""

MEMBERS = np.array([[feature in features for feature in FEATURES] for features in PARTS.values()])
COALITIONS = (np.arange(2 ** len(PARTS))[:, None] >> np.arange(len(PARTS)) & 1).astype(bool)
"""[C, parts] every set of parts."""

WEIGHTS = np.array(
    [
        [(1 if is_in else -1) / (len(PARTS) * comb(len(PARTS) - 1, sum(parts) - is_in)) for is_in in parts]
        for parts in COALITIONS.tolist()
    ]
)
"""[C, parts] what each coalition's score counts for in each part's value."""


def head_parts(head: Network, features: np.ndarray) -> dict[str, np.ndarray]:
    """What each part adds to each candidate. A part that is left out describes the average candidate."""
    count, width = features.shape
    shown = (COALITIONS @ MEMBERS)[:, None, :width]
    (scores,) = head(features=np.where(shown, features, features.mean(0)).reshape(-1, width))
    return dict(zip(PARTS, WEIGHTS.T @ scores.reshape(-1, count), strict=True))

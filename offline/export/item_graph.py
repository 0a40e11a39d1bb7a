"""Counting which items go together, and which are popular."""

import numpy as np

from app.bundle.parts import ItemGraph
from offline.data.sequences import Sequences, ranges

NEARBY = 5
"""How many steps apart two items may be and still share an edge."""

MOST_EDGES = 100
"""For each item. This bounds both the file and the work of a request."""

HALF_LIFE = 0.1
"""Recent popularity halves with each tenth of the events, whether those took an hour or a year."""


def build_item_graph(sequences: Sequences) -> ItemGraph:
    following = sequences.count_pairs(1)
    ahead = sum((sequences.count_pairs(step) / step for step in range(2, NEARBY + 1)), start=following)
    nearby = (ahead + ahead.T).astype(np.float32)

    strength = (nearby + following).tocsr()
    degrees = np.diff(strength.indptr)
    sources = np.arange(sequences.item_count).repeat(degrees)
    kept_degrees = np.minimum(degrees, MOST_EDGES)
    kept = np.lexsort((-strength.data, sources))[ranges(strength.indptr[:-1], kept_degrees)]
    sources, neighbours = sources[kept], strength.indices[kept]
    counts = np.zeros((len(kept), 2), np.float32)
    if len(kept):  # SciPy answers an empty look-up with a sparse array.
        counts[:, 0], counts[:, 1] = following[sources, neighbours], nearby[sources, neighbours]

    first = sequences.is_first_visit
    items, recency = sequences.items[first], 0.5 ** (sequences.ages[first] / HALF_LIFE)
    popularity = [np.bincount(items, weights, sequences.item_count) for weights in (None, recency)]
    return ItemGraph(
        bounds=np.r_[0, np.cumsum(kept_degrees)],
        neighbours=neighbours.astype(np.int32),
        counts=counts,
        totals=np.stack([following.sum(axis=1), nearby.sum(axis=1)], axis=1, dtype=np.float32),
        popularity=np.stack(popularity, axis=1, dtype=np.float32),
    )

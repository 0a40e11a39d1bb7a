"""Counting which items go together, and which are popular."""

import numpy as np
from scipy import sparse

from app.bundle.parts import ItemGraph
from app.engine.covisit import SMOOTHING
from offline.data.sequences import Sequences, ranges

NEARBY = 5
"""How many steps apart two items may be and still share an edge."""

MOST_EDGES = 100
"""For each item. This bounds both the file and the work of a request."""

HALF_LIFE = 0.1
"""Recent popularity halves with each tenth of the events, whether those took an hour or a year."""

HOP_EDGES = 25
"""How many of an item's strongest edges the two hops follow."""

BLOCK = 4096
"""Items whose two hops are worked out at once."""


def build_item_graph(sequences: Sequences) -> ItemGraph:
    following = sequences.count_pairs(1)
    ahead = sum((sequences.count_pairs(step) / step for step in range(2, NEARBY + 1)), start=following)
    nearby = (ahead + ahead.T).astype(np.float32)
    two_hops = _two_hops(nearby)
    kinds = following, nearby, two_hops

    edges = _strongest(nearby + following + two_hops, MOST_EDGES)
    counts = np.zeros((edges.nnz, len(kinds)), np.float32)
    if edges.nnz:  # SciPy answers an empty look-up with a sparse array.
        sources = np.arange(sequences.item_count).repeat(np.diff(edges.indptr))
        counts.T[:] = [kind[sources, edges.indices] for kind in kinds]
    return ItemGraph(
        bounds=edges.indptr.astype(np.int64),
        neighbours=edges.indices.astype(np.int32),
        counts=counts,
        totals=np.stack([kind.sum(axis=1) for kind in kinds], axis=1, dtype=np.float32),
        popularity=_popularity(sequences),
    )


def _two_hops(nearby: sparse.csr_array) -> sparse.csr_array:
    """Each count, shared out among its item's own neighbours, so a rare item borrows from known ones."""
    first = _strongest(nearby, HOP_EDGES)
    second = sparse.diags_array(1 / (nearby.sum(axis=1) + SMOOTHING)) @ first
    blocks = (first[start : start + BLOCK] @ second for start in range(0, first.shape[0], BLOCK))
    return sparse.vstack([_strongest(block, MOST_EDGES) for block in blocks], format="csr")


def _strongest(weights: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each row with only its `most` largest entries."""
    degrees = np.diff(weights.indptr)
    rows, kept_degrees = np.arange(len(degrees)).repeat(degrees), np.minimum(degrees, most)
    kept = np.lexsort((-weights.data, rows))[ranges(weights.indptr[:-1], kept_degrees)]
    bounds = np.r_[0, np.cumsum(kept_degrees)]
    return sparse.csr_array((weights.data[kept], weights.indices[kept], bounds), shape=weights.shape)


def _popularity(sequences: Sequences) -> np.ndarray:
    first = np.flatnonzero(sequences.is_first_visit)
    recency = 0.5 ** (sequences.ages[first] / HALF_LIFE)
    closeness = 0.5 ** (sequences.bounds[sequences.sequence_of[first] + 1] - 1 - first)
    columns = [
        np.bincount(sequences.items[first], w, sequences.item_count) for w in (None, recency, closeness)
    ]
    return np.stack(columns, axis=1, dtype=np.float32)

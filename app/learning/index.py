"""The FAISS index over remembered states: exact while small, and inverted lists beyond that."""

from typing import cast

import faiss
import numpy as np

from app.bundle.parts import STATE_SCALE

MOST_EXACT_ROWS = 10_000
"""A scan of this many costs about as much as a search of the lists."""

MOST_VISITS = 3
"""How many of one visitor's visits to an item are indexed. More could crowd others out of a search."""

CHUNK = 1 << 16
TRAINING_ROWS_A_LIST = 40
"""FAISS warns below 39. Past MOST_EXACT_ROWS there are always at least 50."""

RECALL_QUERIES = 200
RECALL_DEPTH = 50
WANTED_RECALL = 0.8
PROBES = (2, 4, 6, 8, 12, 16, 24, 32)
USUAL_PROBES = 8
"""Until `fill_index` has measured how many are needed."""


def train_index(states: np.ndarray, rows: np.ndarray, like: faiss.Index | None = None) -> faiss.Index:
    """An empty index that suits `states[rows]`."""
    width = states.shape[1]
    if len(rows) <= MOST_EXACT_ROWS:
        return faiss.index_factory(width, "IDMap,Flat", faiss.METRIC_INNER_PRODUCT)
    lists = int(2 * len(rows) ** 0.5)
    if isinstance(like, faiss.IndexIVFScalarQuantizer) and lists <= 2 * like.nlist:
        return _with_lists_of(like)
    index = _with_lists(width, lists)
    index.train(keys_of(states, _spread(rows, TRAINING_ROWS_A_LIST * lists)))
    index.nprobe = USUAL_PROBES
    return index


def fill_index(index: faiss.Index, states: np.ndarray, rows: np.ndarray, query_rows: np.ndarray) -> float:
    """Add `rows`, probe as few lists as give the wanted recall on `query_rows`, and return that recall."""
    queries = keys_of(states, _spread(query_rows, RECALL_QUERIES))
    exact = faiss.ResultHeap(len(queries), RECALL_DEPTH, keep_max=True)
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        keys = keys_of(states, chunk)
        index.add_with_ids(keys, chunk)
        exact.add_result_subset(np.arange(len(queries)), queries @ keys.T, chunk)
    if not isinstance(index, faiss.IndexIVF):
        return 1.0

    # Visitors with one history share one state, so a row as near as the exact ones counts as found.
    threshold = exact.D.min(axis=1, keepdims=True) - 1e-5
    for probes in PROBES:
        index.nprobe = probes
        _, hits = index.search(queries, RECALL_DEPTH)
        similarity = np.einsum("qd,qkd->qk", queries, keys_of(states, hits))
        recall = float(((hits >= 0) & (similarity >= threshold)).mean())
        if recall >= WANTED_RECALL:
            break
    return recall


def keys_of(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return states[rows] / np.float32(STATE_SCALE)


def _with_lists(width: int, lists: int) -> faiss.IndexIVFScalarQuantizer:
    return cast(
        faiss.IndexIVFScalarQuantizer,
        faiss.index_factory(width, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT),
    )


def _with_lists_of(like: faiss.IndexIVFScalarQuantizer) -> faiss.Index:
    """An empty copy. A clone would first copy every row, and cannot be emptied if it is mapped from disk."""
    index = _with_lists(like.d, like.nlist)
    index.quantizer.add(like.quantizer.reconstruct_n(0, like.nlist))
    index.sq, index.nprobe, index.is_trained = like.sq, like.nprobe, True
    return index


def _spread(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows)), dtype=int)]

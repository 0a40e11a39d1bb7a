"""The FAISS index over remembered states: exact while small, and inverted lists beyond that."""

from typing import cast

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from app.bundle.parts import STATE_SCALE
from app.learning.edges import blocks

MOST_EXACT_ROWS = 10_000
"""A scan of this many costs about as much as a search of the lists."""

MOST_VISITS = 3
"""How many of one visitor's visits to an item are indexed. More could crowd others out of a search."""

CHUNK = 1 << 14
LISTS_A_ROOT = 4
"""Lists, for the square root of the rows. On MovieLens-1M twice as many make a search no faster."""

TRAINING_ROWS_A_LIST = 40
GROUP_PROBES = 4
"""The lists' centres are in groups, and only this many of those are searched for the nearest lists."""

RECALL_QUERIES = 300
RECALL_DEPTH = 50
WANTED_RECALL = 0.6
"""The rows that are found instead are nearly as near, and vote as well."""

PROBES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32)
USUAL_PROBES = 8
"""Until `fill_index` has measured how many are needed."""


def train_index(states: np.ndarray, rows: np.ndarray, like: faiss.Index | None = None) -> faiss.Index:
    """An empty index that suits `states[rows]`. It has the lists of `like`, if those are enough."""
    lists = int(LISTS_A_ROOT * len(rows) ** 0.5)
    if isinstance(like, faiss.IndexIVFScalarQuantizer) and lists <= 2 * like.nlist:
        return _with_lists_of(like)
    if len(rows) <= MOST_EXACT_ROWS:
        return faiss.index_factory(states.shape[1], "IDMap,Flat", faiss.METRIC_INNER_PRODUCT)
    sample = keys_of(states, _spread(rows, TRAINING_ROWS_A_LIST * lists))
    index = _with_lists(_centres_of(sample, lists), USUAL_PROBES)
    index.train(sample)
    return index


def fill_index(index: faiss.Index, states: np.ndarray, rows: np.ndarray, query_rows: np.ndarray) -> float:
    """Add `rows` to an empty index, and return its recall on `query_rows`.

    It then probes as few lists as clearly give the wanted recall.
    """
    if not isinstance(index, faiss.IndexIVF):
        index.add_with_ids(keys_of(states, rows), rows)
        return 1.0

    queries = keys_of(states, _spread(query_rows, RECALL_QUERIES))
    exact, lists = faiss.ResultHeap(len(queries), RECALL_DEPTH, keep_max=True), np.empty_like(rows)
    for chunk in blocks(len(rows), CHUNK):
        keys = keys_of(states, rows[chunk])
        lists[chunk] = index.quantizer.assign(keys, 1).ravel()
        exact.add_result_subset(np.arange(len(queries)), queries @ keys.T, rows[chunk])
    _make_room(cast(faiss.InvertedLists, index.invlists), np.bincount(lists))
    for chunk in blocks(len(rows), CHUNK):
        add_preassigned(index, keys_of(states, rows[chunk]), lists[chunk], rows[chunk])

    # Visitors with one history share one state, so a row as near as the exact ones counts as found.
    threshold = exact.D.min(axis=1, keepdims=True) - 1e-5
    for probes in PROBES:
        index.nprobe = probes
        _, hits = index.search(queries, RECALL_DEPTH)
        similarity = np.einsum("qd,qkd->qk", queries, keys_of(states, hits))
        recalls = ((hits >= 0) & (similarity >= threshold)).mean(axis=1)
        if recalls.mean() - recalls.std() / len(recalls) ** 0.5 >= WANTED_RECALL:
            break
    return float(recalls.mean())


def keys_of(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return states[rows] / np.float32(STATE_SCALE)


def _make_room(lists: faiss.InvertedLists, sizes: np.ndarray) -> None:
    """A list keeps the room that it once had. Left to grow by doubling, they take up to twice the memory."""
    for number, size in enumerate(sizes.tolist()):
        lists.resize(number, size)
        lists.resize(number, 0)


def _centres_of(keys: np.ndarray, count: int) -> faiss.Index:
    """About `count` centres, in an index of their own.

    They are found, and later searched, in two levels. A flat k-means would compare each row with them all.
    """
    groups = _clusters(keys, int(count**0.5))
    occupied, group_of, sizes = np.unique(groups.assign(keys)[1], return_inverse=True, return_counts=True)
    shares = np.ceil(sizes * min(1, count / len(keys))).astype(int)
    centres = np.concatenate(
        [_clusters(keys[group_of == group], share).centroids for group, share in enumerate(shares.tolist())]
    )
    leaders = faiss.IndexFlatIP(keys.shape[1])
    leaders.add(np.asarray(groups.centroids)[occupied])
    index = _with_lists(leaders, GROUP_PROBES)
    index.train(centres)
    # So that no group is empty: FAISS silently drops a row for which it finds no list.
    add_preassigned(index, centres, np.arange(len(shares)).repeat(shares))
    return index


def _clusters(keys: np.ndarray, count: int) -> faiss.Kmeans:
    means = faiss.Kmeans(keys.shape[1], count, niter=10, spherical=True, min_points_per_centroid=1)
    means.train(keys)
    return means


def _with_lists(centres: faiss.Index, probes: int) -> faiss.IndexIVFScalarQuantizer:
    codes, metric = faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT
    index = faiss.IndexIVFScalarQuantizer(centres, centres.d, centres.ntotal, codes, metric, False)
    index.nprobe = probes
    return index


def _with_lists_of(like: faiss.IndexIVFScalarQuantizer) -> faiss.Index:
    """An empty copy. A clone would first copy every row, and cannot be emptied if it is mapped from disk."""
    index = _with_lists(faiss.deserialize_index(faiss.serialize_index(like.quantizer)), like.nprobe)
    index.sq, index.by_residual, index.is_trained = like.sq, like.by_residual, True
    return index


def _spread(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows)), dtype=int)]

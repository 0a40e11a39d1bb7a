"""A version's item graph with the live events counted in.

Counts are taken afresh from the ring, so what has left the ring leaves no trace.
"""

import numpy as np
from scipy import sparse

from app.engine.graph import Edges, Graph
from app.engine.retrieval import NO_ROW
from app.learning.edges import (
    FOLLOWING,
    HOP_EDGES,
    NEAR,
    TWO_HOPS,
    connect,
    counts_of,
    narrowed,
    pass_on,
    strongest,
)
from app.learning.popularity import count_visitors, fading
from app.live.ring import Ring
from app.live.trails import NO_ITEM

CLOSING_STEPS = 6
"""A visit further than this from its sequence's end counts as if it were this far: for almost nothing."""


def recount(graph: Graph, ring: Ring, touched: np.ndarray, item_count: int, recent_since: int) -> Graph:
    """The graph with every popularity, and the edges of the `touched` items, brought up to date.

    An event from before `recent_since` was posted late, and adds nothing to recent popularity.
    """
    stored = Graph(graph.stored, _popularity(graph, ring, item_count, recent_since))
    following, nearby = _pairs(ring, touched, item_count)
    is_paired = np.diff(nearby.indptr) > 0
    fresh = dict(graph.fresh)
    for item in touched[~is_paired].tolist():
        fresh.pop(item, None)
    graph = Graph(stored.stored, stored.popularity, fresh)
    if not is_paired.any():
        return graph

    items, following, nearby = touched[is_paired].tolist(), following[is_paired], nearby[is_paired]
    old, kinds = stored.part(items), graph.stored.counts.shape[1]
    # An item's totals also hold the edges that were too weak to store.
    totals = old.totals[:, :TWO_HOPS] + np.stack([following.sum(axis=1), nearby.sum(axis=1)], axis=1)
    following += counts_of(old, FOLLOWING, item_count)
    nearby += counts_of(old, NEAR, item_count)
    two_hops = _two_hops(graph, touched[is_paired], nearby, totals[:, NEAR])
    favour = _credit(graph, touched[is_paired], nearby, totals)
    new = connect(following, nearby, two_hops, old.popularity, favour)
    new.totals[:, :TWO_HOPS] = totals
    for item, start, end, sums in zip(items, new.bounds, new.bounds[1:], new.totals, strict=False):
        # Copies, or one item's edges would keep all the others' in memory.
        arrays = new.neighbours[start:end], new.counts[start:end, :kinds], sums[:kinds]
        fresh[item] = Edges(*map(np.copy, arrays))
    return graph


def _pairs(ring: Ring, items: np.ndarray, item_count: int) -> tuple[sparse.csr_array, sparse.csr_array]:
    """[items, item_count] the live next-item and nearby counts."""
    places = np.full(item_count + 1, -1, np.int32)  # The last is for NO_ITEM.
    places[items] = np.arange(len(items))
    used = slice(min(ring.written, ring.capacity))
    later, earlier, is_alive = ring.items[used], ring.pairs[used], ring.is_alive[used]

    def counted(rows: np.ndarray, steps: np.ndarray, one: np.ndarray, other: np.ndarray) -> sparse.csr_array:
        kept = is_alive[rows] & (other != NO_ITEM)
        entries = 1 / (steps[kept] + np.float32(1)), (places[one[kept]], other[kept])
        return sparse.csr_array(entries, (len(items), item_count), np.float32)

    is_wanted = places >= 0
    rows, steps = np.divmod(np.flatnonzero(is_wanted.take(earlier)), earlier.shape[1])
    ahead = rows, steps, earlier[rows, steps], later[rows]
    rows, steps = np.broadcast_arrays(
        np.flatnonzero(is_wanted.take(later))[:, None], np.arange(earlier.shape[1])
    )
    behind = rows, steps, later[rows], earlier[rows, steps]
    return counted(*(column[ahead[1] == 0] for column in ahead)), counted(*ahead) + counted(*behind)


def _credit(
    graph: Graph, items: np.ndarray, nearby: sparse.csr_array, totals: np.ndarray
) -> sparse.csr_array:
    """What requests will add to the edges that lead to new items, which must not be cut before then."""
    rows = np.arange(len(items)).repeat(np.diff(nearby.indptr))
    credit = graph.credit(items[rows], nearby.indices, nearby.data[:, None], totals[rows])[:, NEAR]
    return sparse.csr_array((credit, nearby.indices, nearby.indptr), nearby.shape)


def _two_hops(
    graph: Graph, items: np.ndarray, nearby: sparse.csr_array, totals: np.ndarray
) -> sparse.csr_array:
    """The second hop takes these items' new edges, and the other items' as they stand."""
    hop = strongest(nearby, HOP_EDGES)
    first, stops = narrowed(hop)
    standing = graph.part(stops.tolist(), HOP_EDGES)
    second = sparse.vstack([counts_of(standing, NEAR, hop.shape[1]), hop], format="csr")
    rows = np.where(np.isin(stops, items), len(stops) + items.searchsorted(stops), np.arange(len(stops)))
    return pass_on(first, second[rows], np.r_[standing.totals[:, NEAR], totals][rows])


def _popularity(graph: Graph, ring: Ring, item_count: int, recent_since: int) -> np.ndarray:
    stored = graph.stored.popularity
    rows, total = ring.where(ring.visits == 0), stored[:, 0].sum()
    later, ahead = np.zeros(len(rows), np.float32), rows
    for _ in range(CLOSING_STEPS):
        ahead = ring.following.take(ahead)
        later += ahead != NO_ROW
    is_recent = ring.timestamps.take(rows) >= recent_since
    growth = is_recent.sum() / total
    ages = np.where(is_recent, growth - is_recent.cumsum(dtype=np.float32) / total, np.inf)
    popularity = count_visitors(ring.items[rows], ages, later, item_count)[:, : stored.shape[1]]
    popularity[: len(stored)] += stored * np.array([1, fading(growth), 1])[: stored.shape[1]]
    return np.ascontiguousarray(popularity)

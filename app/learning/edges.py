"""From counts of items that went together to the item graph's edges."""

import numpy as np
from scipy import sparse

from app.bundle.parts import ItemGraph
from app.engine.compiled import Count, NarrowRows, Rows, Vector, sharing, wide
from app.engine.covisit import SMOOTHING
from app.engine.graph import Edges

NEARBY = 5
"""How many steps apart two items may be and still share an edge."""

NO_ITEM = -1

MOST_EDGES = 100
"""For each item. This bounds both the file and the work of a request."""

HOP_EDGES = 25
"""How many of an item's strongest edges the two hops follow."""

BLOCK = 4096
"""Rows that are worked on at once."""


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Every `arange(start, start + length)`, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def blocks(count: int, size: int | None = None) -> list[slice]:
    size = size or BLOCK
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def connect(
    following: sparse.csr_array,
    nearby: sparse.csr_array,
    two_hops: sparse.csr_array,
    popularity: np.ndarray,
    favour: sparse.csr_array | int = 0,
) -> ItemGraph:
    """Each row's strongest edges, with their counts of each kind. Any `favour` adds to their strength."""
    kinds = following, nearby, two_hops
    edges = strongest(nearby + following + two_hops + favour, MOST_EDGES)
    bounds, neighbours = wide(edges.indptr), edges.indices.astype(np.int32)
    counts = [
        _look_up(
            bounds,
            neighbours,
            wide(kind.indptr),
            wide(kind.indices),
            kind.data.astype(np.float32),
            kind.shape[1],
        )
        for kind in kinds
    ]
    return ItemGraph(
        bounds=bounds,
        neighbours=neighbours,
        counts=np.stack(counts, axis=1),
        totals=np.stack([kind.sum(axis=1) for kind in kinds], axis=1, dtype=np.float32),
        popularity=popularity,
    )


@sharing
def _look_up(
    bounds: Rows, neighbours: NarrowRows, row_bounds: Rows, columns: Rows, values: Vector, width: Count
) -> np.ndarray:
    """A sparse matrix's value at each edge. SciPy would first have to sort every row."""
    found, spread = np.empty(len(neighbours), np.float32), np.zeros(width, np.float32)
    for row in range(len(bounds) - 1):
        entries = range(row_bounds[row], row_bounds[row + 1])
        for entry in entries:
            spread[columns[entry]] += values[entry]
        for edge in range(bounds[row], bounds[row + 1]):
            found[edge] = spread[neighbours[edge]]
        for entry in entries:
            spread[columns[entry]] = 0
    return found


def shares_of(counts: sparse.csr_array, totals: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(1 / (totals + SMOOTHING)) @ counts


def pass_on(first: sparse.csr_array, shares: sparse.csr_array) -> sparse.csr_array:
    """Each `first` count, shared out among its item's own neighbours, so a rare item borrows from known ones.

    `shares` has a row for each column of `first`.
    """
    parts = [strongest(first[block] @ shares, MOST_EDGES) for block in blocks(first.shape[0])]
    return sparse.vstack(parts, format="csr")


def strongest(weights: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each row with only its `most` largest entries, largest first. None may be negative."""
    degrees = np.diff(weights.indptr)
    places = 1 << int(degrees.max(initial=0)).bit_length()
    if len(degrees) > (size := min(BLOCK, 2**31 // places)):
        return sparse.vstack([strongest(weights[b], most) for b in blocks(len(degrees), size)], format="csr")

    # Such floats sort as their bits do. With the row before those and the place in it after, a plain sort
    # does the work of a stable argsort, ten times as fast.
    starts, kept_degrees = weights.indptr[:-1], np.minimum(degrees, most)
    keys = (np.arange(len(degrees)) * (places << 32) - starts).repeat(degrees)
    keys += np.arange(len(keys))
    keys -= weights.data.astype(np.float32, copy=False).view(np.int32) * np.int64(places)
    keys.sort()
    kept = starts.repeat(kept_degrees) + (keys[ranges(starts, kept_degrees)] & (places - 1))
    bounds = np.r_[0, np.cumsum(kept_degrees)].astype(starts.dtype)
    return sparse.csr_array((weights.data[kept], weights.indices[kept], bounds), shape=weights.shape)


def counts_of(graph: ItemGraph | Edges, kind: int, item_count: int) -> sparse.csr_array:
    """[the graph's rows, item_count] one kind of count."""
    # With 64-bit bounds, SciPy would widen the neighbours too.
    arrays = graph.counts[:, kind], graph.neighbours, graph.bounds.astype(np.int32)
    counts = sparse.csr_array(arrays, shape=(len(graph.totals), item_count), copy=True)
    counts.eliminate_zeros()
    return counts


def narrowed(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """The matrix without its empty columns, and the numbers of those that are left."""
    columns, places = np.unique(matrix.indices, return_inverse=True)
    arrays = matrix.data, places.astype(matrix.indptr.dtype), matrix.indptr
    return sparse.csr_array(arrays, (matrix.shape[0], len(columns))), columns

"""Counting which items of the training data go together, and which are popular."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from app.bundle.parts import ItemGraph
from app.learning.edges import HOP_EDGES, MOST_EDGES, NEARBY, blocks, connect, pass_on, shares_of, strongest
from app.learning.popularity import Visits, add_visitors
from offline.data.sequences import Sequences
from offline.export.spilling import spilled


def build_item_graph(sequences: Sequences, item_count: int = 0) -> ItemGraph:
    """With rows for `item_count` items, if that is more than the sequences have."""
    count = max(item_count, sequences.item_count)
    if count > sequences.item_count:
        sequences = replace(sequences, item_count=count)
    popularity = _popularity(sequences)
    following, nearby = _counts(sequences)
    hop = strongest(nearby, HOP_EDGES)
    shares = shares_of(hop, nearby.sum(axis=1))

    # Room that is never written takes no memory, while joining the blocks at the end would take it twice.
    room = count * MOST_EDGES
    neighbours, counts = np.empty(room, np.int32), np.empty((room, 3), np.float32)
    bounds, totals = np.zeros(count + 1, np.int64), np.empty((count, 3), np.float32)
    for block in blocks(count):
        part = connect(following[block], nearby[block], pass_on(hop[block], shares), popularity[block])
        bounds[block.start : block.stop + 1] = bounds[block.start] + part.bounds
        own = slice(bounds[block.start], bounds[block.stop])
        neighbours[own], counts[own], totals[block] = part.neighbours, part.counts, part.totals
    return spilled(ItemGraph(bounds, neighbours[: bounds[-1]], counts[: bounds[-1]], totals, popularity))


def _counts(sequences: Sequences) -> tuple[sparse.csr_array, sparse.csr_array]:
    """[items, items] the next-item and nearby counts."""
    following = ahead = sequences.count_pairs(1).astype(np.float32)
    for step in range(2, NEARBY + 1):
        ahead = ahead + sequences.count_pairs(step).astype(np.float32) * np.float32(1 / step)
    return following, ahead + ahead.T


def _popularity(sequences: Sequences) -> np.ndarray:
    weights = np.ones(len(sequences.items), np.float32) if sequences.weights is None else sequences.weights
    at = np.flatnonzero(sequences.is_first_visit | (weights != 1))
    later = sequences.bounds[sequences.sequence_of[at] + 1] - 1 - at
    visits = Visits(sequences.items[at], sequences.earlier_visits[at], weights[at], sequences.ages[at], later)
    popularity = np.zeros((sequences.item_count, 3))
    add_visitors(visits, popularity)
    return popularity.astype(np.float32)

"""The live rows' states, and the index that finds them."""

import threading
import time

import faiss
import numpy as np

from app.bundle.parts import STATE_SCALE
from app.engine.context import Context
from app.engine.knowledge import Knowledge
from app.engine.retrieval import NO_ROW, LiveRows, unit
from app.engine.runtime import SequenceEncoder
from app.learning.index import MOST_EXACT_ROWS, MOST_VISITS, keys_of, train_index
from app.live.ring import Ring

ROUND = 1_024
BATCH = 32
"""Rows are taken a round at a time, and encoded in batches of like length."""

ROWS_PER_ADD = 64
"""A request may have to wait for one add."""


class LiveIndex:
    def __init__(self, ring: Ring, like: faiss.Index, neighbours: int) -> None:
        self._ring, self._neighbours = ring, neighbours
        self._histories = np.zeros(len(ring.items), np.int64)
        """A hash of what each row's state was made from, or 0 once the row has made way for its like."""
        self._lock = threading.Lock()
        self._index = train_index(ring.states, np.arange(0), like)

    def view(self, item_count: int) -> LiveRows:
        ring = self._ring
        return LiveRows(
            self._search, ring.states, ring.items, ring.owners, ring.previous, ring.following, item_count
        )

    def encode(self, known: Knowledge, seconds: float) -> int:
        """Encodes and indexes for about this long. Returns how many rows are still waiting."""
        ring, deadline = self._ring, time.monotonic() + seconds
        waiting, was_indexed = ring.where(~ring.is_encoded), ring.is_indexed.copy()
        # A step to a borrowed item goes first, since the encoders know least of it. The newest come next.
        leads_to_borrowed = known.standing.is_borrowed[ring.items[ring.following[waiting]]]
        waiting = waiting[(leads_to_borrowed & (ring.following[waiting] != NO_ROW)).argsort(kind="stable")]
        # As in a version, a match needs something after it to vote for.
        is_wanted = (ring.following != NO_ROW) & (ring.visits < MOST_VISITS)
        self._add(ring.where(is_wanted & ring.is_encoded & ~ring.is_indexed))
        while len(waiting):
            waiting, rows = waiting[:-ROUND], waiting[-ROUND:]
            by_length = rows[ring.lengths[rows].argsort()]
            for start in range(0, len(rows), BATCH):
                self._encode(known.ruel, by_length[start : start + BATCH])
            self._add(rows[is_wanted[rows]])
            if time.monotonic() > deadline:
                break
        self._make_way(self._histories[ring.is_indexed & ~was_indexed])
        return len(waiting)

    def remove(self, rows: np.ndarray) -> None:
        if len(indexed := rows[self._ring.is_indexed[rows]]):
            with self._lock:
                self._index.remove_ids(indexed)

    def _encode(self, encoder: SequenceEncoder, rows: np.ndarray) -> None:
        ring = self._ring
        histories = [
            np.array(trail.items[max(0, length - encoder.window) : length])
            for trail, length in zip(ring.trails[rows], ring.lengths[rows].tolist(), strict=True)
        ]
        self._histories[rows] = [hash(history.tobytes()) for history in histories]
        states = encoder.states([Context(history, history, (), 0) for history in histories])
        ring.states[rows], ring.is_encoded[rows] = (unit(states) * STATE_SCALE).round(), True

    def _add(self, rows: np.ndarray) -> None:
        ring, index = self._ring, self._index
        ring.is_indexed[rows] = True
        if index.ntotal + len(rows) > MOST_EXACT_ROWS and not isinstance(index, faiss.IndexIVF):
            rows = ring.where(ring.is_indexed & (self._histories != 0))
            index = train_index(ring.states, rows)
        for start in range(0, len(rows), ROWS_PER_ADD):
            chunk = rows[start : start + ROWS_PER_ADD]
            with self._lock:
                index.add_with_ids(keys_of(ring.states, chunk), chunk)
        self._index = index

    def _make_way(self, added: np.ndarray) -> None:
        """Equal histories have equal states, and of tied rows FAISS finds the oldest. So those must go."""
        if not len(added):
            return
        ring, histories = self._ring, self._histories
        rows = ring.where(ring.is_indexed & np.isin(histories, added))
        rows = rows[histories[rows].argsort(kind="stable")]
        earlier, later = rows[: -self._neighbours], rows[self._neighbours :]
        surplus = earlier[histories[earlier] == histories[later]]
        self.remove(surplus)
        histories[surplus] = 0

    def _search(self, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        with self._lock:
            return self._index.search(keys, count)

"""Keeps the busy connections spread over the workers.

The kernel gives a burst of connections to whichever worker is awake, and keep-alive holds them there. So one
with more than its share answers a few with `Connection: close`, and their callers connect afresh. Unlike a
listener for each worker, this loses no queued connection when one dies, and gives its replacement a share.
"""

import math
from collections.abc import Hashable, MutableSequence

ABSENT = -1
"""The count of a worker that is not accepting."""

REQUESTS_A_LOOK = 32
"""Time enough for the connections that were last sent away to have come back."""

MOST_MOVES = 8
"""For each look, in case they all come back to the same worker."""

TOLERANCE = 1.1
"""Among many connections, chance alone makes some difference."""


class Spread:
    def __init__(self, counts: MutableSequence[int] | None = None, place: int = 0) -> None:
        """`counts` is in shared memory, with each worker's busy connections."""
        self._counts, self._place = counts or [ABSENT], place
        self.busy: set[Hashable] = set()
        self._lately: set[Hashable] = set()
        self._requests = self._moves = 0
        self._is_accepting = False

    def set_accepting(self, is_accepting: bool) -> None:
        self._is_accepting = is_accepting
        self._publish()

    def add(self, connection: Hashable) -> None:
        if connection not in self._lately:
            self._lately.add(connection)
            self.busy.add(connection)
            self._publish()

    def discard(self, connection: Hashable) -> None:
        self._lately.discard(connection)
        self.busy.discard(connection)
        self._publish()

    def forget_idle(self) -> None:
        """Those that have brought no request since the last call."""
        self.busy, self._lately = self._lately, set()
        self._publish()

    def sends_away(self, connection: Hashable) -> bool:
        """Notes a request, and says whether it should be its connection's last."""
        self.add(connection)
        self._requests += 1
        if self._requests % REQUESTS_A_LOOK == 0:
            self._moves = min(MOST_MOVES, len(self.busy) - self._share())
        self._moves -= 1
        return self._moves >= 0

    def _share(self) -> int:
        counts = [count for count in self._counts if count != ABSENT]
        mean = sum(counts) / max(1, len(counts))
        return max(math.ceil(mean), math.floor(TOLERANCE * mean))

    def _publish(self) -> None:
        self._counts[self._place] = len(self.busy) if self._is_accepting else ABSENT

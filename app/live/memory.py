"""One version's live memory: events in, and fresh knowledge for its engine out. One thread drives it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.bundle.manifest import owner_hash
from app.bundle.vocabulary import UNKNOWN
from app.engine.engine import Engine
from app.engine.knowledge import Knowledge
from app.engine.retrieval import NO_ROW
from app.learning.amending import step_to
from app.learning.borrowing import borrow_from_graph
from app.live.backlog import Backlog
from app.live.counts import recount
from app.live.guard import Guard, Status
from app.live.index import LiveIndex
from app.live.logins import Logins
from app.live.ring import Ring
from app.live.trails import Trails
from app.privacy.tombstones import Tombstone, Tombstones
from app.store.events import LoggedEvent
from app.store.history import SAME_EVENT_GAP
from app.weights import USUAL_WEIGHTS, Weights

SLICES = 50
"""The ring is filled and emptied in this many slices, as each removal from the index scans all of it."""

MOST_NEW_ITEMS = 50_000


class LiveMemory:
    def __init__(
        self,
        engine: Engine,
        capacity: int,
        flooders: Iterable[str] = (),
        most_new_items: int = MOST_NEW_ITEMS,
        weights: Weights = USUAL_WEIGHTS,
        tombstones: Tombstones | None = None,
    ) -> None:
        """It shuts out the `flooders` that an earlier one caught, before their items can take up room."""
        self._weights, self._tombstones = weights, Tombstones() if tombstones is None else tombstones
        self.logins = Logins()
        engine.knowledge = replace(engine.knowledge, aliases=self.logins.aliases)
        self._engine, self._stored, self._most_new_items = engine, engine.knowledge, most_new_items
        stored = self._stored.memories.stored
        self.ring = Ring(capacity, stored.states.shape[1])
        self._guard = Guard(flooders)
        self._trails = Trails(self._stored.memories, self._stored.manifest.salt)
        self._index = LiveIndex(self.ring, stored.index, self._stored.manifest.serving.neighbours)
        # RUEL as published indexes whole sessions once, with an encoder that is not kept.
        self.extends_index = self._stored.manifest.serving.reach.after > 0
        self._added: dict[str, int] = {}
        self._backlog = Backlog(self._stored.names.stored + most_new_items)

    def take_in(self, events: Sequence[LoggedEvent]) -> None:
        """The next events of the log. Those in the version only tell the guard who has sent what."""
        size = max(1, self.ring.capacity // SLICES)
        for start in range(0, len(events), size):
            if self.ring.is_alive[self.ring.next_rows(size)].any():
                self._forget(self.ring.next_rows(min(2 * size, self.ring.capacity)))
            rows = self.ring.write(self._rows(events[start : start + size]))
            self._backlog.add(self.ring.items_of(rows))
            if caught := self._guard.caught():
                self._forget(
                    self.ring.where(np.isin(self.ring.sources, list(map(hash, caught)))), is_urgent=True
                )

    def forget_before(self, position: int) -> None:
        self._forget(self.ring.where(self.ring.positions < position))

    def forget_visitors(self, stones: Mapping[int, Tombstone], corrected: np.ndarray) -> None:
        """By owner. The items whose edges were `corrected` in the version are counted afresh too."""
        ring, salt = self.ring, self._stored.manifest.salt
        rows = ring.where(np.isin(ring.owners, list(stones)))
        held = zip(ring.owners[rows].tolist(), ring.timestamps[rows].tolist(), strict=True)
        covered = [owner for owner, at in held if stones[owner].covers(at)]
        self._forget(rows[np.isin(ring.owners[rows], covered)], is_urgent=True)
        deleted = {owner for owner, stone in stones.items() if stone.until}
        self.logins.forget(lambda session: owner_hash(salt, session) in deleted)
        self._backlog.add(corrected, is_urgent=True)
        self.publish(is_bounded=True)

    def publish(self, is_bounded: bool = False) -> None:
        """Lets the engine see the counts, and the new items, as they now stand or as far as a worker can."""
        known = self._with_new_items(self._engine.knowledge)
        if not (turn := self._backlog.take(self.ring, known.graph.layers.fresh.items, is_bounded)):
            return
        count = len(known.names)
        recent_since = (known.manifest.latest_time or 0) - SAME_EVENT_GAP
        live = self._index.view(count) if self.extends_index else None
        known = replace(
            known,
            graph=recount(known.graph, self.ring, turn, count, recent_since),
            memories=replace(known.memories, live=live),
        )
        touched = np.union1d(turn.recounted, turn.urgent)
        borrowers = touched[known.standing.is_borrowed[touched]]
        known = borrow_from_graph(known, borrowers, self._stored.standing)
        _ = known.is_private, known.leaders  # Else the next request would make these passes over the items.
        self._engine.knowledge = known

    def encode(self, seconds: float) -> int:
        """After `publish`, makes rows retrievable. Returns how many there was no time for."""
        return self._index.encode(self._engine.knowledge, seconds) if self.extends_index else 0

    @property
    def flooders(self) -> Collection[str]:
        return self._guard.flooders

    @property
    def is_spent(self) -> bool:
        """Whether there is no room for new items, though most have left the ring. A new memory would have."""
        if len(self._added) < self._most_new_items:
            return False
        visitors = self._engine.knowledge.graph.popularity[self._stored.names.stored :, 0]
        return int(np.count_nonzero(visitors)) < len(visitors) // 2

    def _admitted(self, events: Sequence[LoggedEvent]) -> list[tuple[LoggedEvent, int, float]]:
        """In order of time, each with its item's row in the version and its weight."""
        ids = [event.item_id for event in events]
        items, start = self._stored.names.rows(ids), self._stored.manifest.live_start
        admitted = []
        for event, item, status in zip(events, items.tolist(), self._statuses(ids, items), strict=True):
            if self._tombstones.cover(event):
                continue
            self.logins.note(event)
            weight = self._weights(event.type)
            if weight > 0 and self._guard.admits(event, status) and event.position > start:
                admitted.append((event, item, weight))
        return sorted(admitted, key=lambda each: each[0].timestamp)

    def _rows(self, events: Sequence[LoggedEvent]) -> Iterator[tuple]:
        """For the ring's next rows."""
        row = self.ring.written
        for event, item, weight in self._admitted(events):
            if item == UNKNOWN and (item := self._new_item(event.item_id)) == UNKNOWN:
                continue
            trail = self._trails.of(self.logins.user_of(event), event.session_id or "")
            if trail.is_copy(item, event.timestamp):
                if trail.last_row == NO_ROW:
                    self._trails.drop(trail)
                continue
            previous, trail.last_row, row = trail.last_row, row % self.ring.capacity, row + 1
            whose, when = (trail.owner, hash(event.source)), (event.timestamp, event.position)
            step = step_to(trail.items, item)
            yield item, *whose, *when, weight, *step, previous, trail, len(trail.items)

    def _statuses(self, ids: list[str], items: np.ndarray) -> list[int]:
        stored, is_ranked = self._stored, items != UNKNOWN
        is_unlisted = (stored.names.vocabulary.rows(ids) == UNKNOWN) | (is_ranked & stored.is_private[items])
        is_unlisted &= ~self._engine.catalogue.lists(ids)
        is_visited = is_ranked & (stored.graph.popularity[items, 0] > 0)
        statuses = np.select([is_unlisted, is_visited], [Status.UNLISTED, Status.VISITED], Status.UNVISITED)
        return statuses.tolist()

    def _new_item(self, id: str) -> int:
        if len(self._added) >= self._most_new_items:
            return self._added.get(id, UNKNOWN)
        return self._added.setdefault(id, self._stored.names.stored + len(self._added))

    def _with_new_items(self, known: Knowledge) -> Knowledge:
        if len(self._added) == len(known.names.added_ids):
            return known
        ids = list(self._added)
        new = ids[len(known.names.added_ids) :]
        self._backlog.add(len(known.names) + np.arange(len(new)), is_urgent=True)
        standing = known.standing.extended(is_unlisted=known.names.vocabulary.rows(new) == UNKNOWN)
        names = replace(known.names, added_ids=ids, added_rows=dict(self._added))
        return replace(known, names=names, standing=standing)

    def _forget(self, rows: np.ndarray, is_urgent: bool = False) -> None:
        if not len(rows := rows[self.ring.is_alive[rows]]):
            return
        self._backlog.add(self.ring.items_of(rows), is_urgent)
        for row, trail in zip(rows.tolist(), self.ring.trails[rows], strict=True):
            if trail.last_row == row:
                self._trails.drop(trail)
        self._index.remove(rows)
        self.ring.free(rows)

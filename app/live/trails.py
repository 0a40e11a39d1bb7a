"""Each live visitor's items so far, which go on from what the version remembers of them."""

from array import array
from bisect import bisect_left, bisect_right

import numpy as np

from app.bundle.manifest import owner_hash
from app.bundle.parts import NO_TIME
from app.engine.retrieval import NO_ROW, Memories
from app.store.events import Untracked
from app.visitors import MAX_HISTORY, Kind, Visitor


class Trail(Untracked):
    kind: Kind
    id: str
    owner: int
    items: "array[int]"
    stored_until: int = NO_TIME
    """The time of the visitor's last event in the version."""
    last_row: int = NO_ROW

    def is_copy(self, item: int, timestamp: int) -> bool:
        """Whether the version has this event already, as when a site posts the past that it also exported."""
        return timestamp <= self.stored_until and item in self.items


class Trails:
    def __init__(self, memories: Memories, salt: str) -> None:
        self._memory, self._erased, self._salt = memories.stored, memories.erased, salt
        memory = memories.stored
        self._trails: dict[Kind, dict[str, Trail]] = {"user": {}, "session": {}}
        starts = np.flatnonzero(memory.owners[1:] != memory.owners[:-1]) + 1
        self._bounds = np.r_[0, starts, len(memory.owners)].astype(np.int32)
        owners = memory.owners[self._bounds[:-1]]
        order = owners.argsort(kind="stable").astype(np.int32)
        # Not arrays, since NumPy's search would let go of the interpreter and have to wait for it again.
        self._order, self._owners = order.data, owners[order].data

    def of(self, user_id: str | None, session_id: str) -> Trail:
        """The user's if there is one, which then takes over the session's."""
        kind: Kind = "user" if user_id else "session"
        trails, id = self._trails[kind], user_id or session_id
        if (trail := trails.get(id)) is None:
            trail = trails[id] = self._resume(Visitor(kind, id))
        elif len(trail.items) > 2 * MAX_HISTORY:
            # The rows so far keep the old trail, as they know their places in it.
            latest = trail.items[-MAX_HISTORY:]
            trail = trails[id] = Trail(kind, id, trail.owner, latest, trail.stored_until)
        if user_id and (anonymous := self._trails["session"].pop(session_id, None)):
            trail.items += anonymous.items
        return trail

    def drop(self, trail: Trail) -> None:
        if (trails := self._trails[trail.kind]).get(trail.id) is trail:
            del trails[trail.id]

    def _resume(self, visitor: Visitor) -> Trail:
        owner = owner_hash(self._salt, visitor)
        trail = Trail(*visitor, owner, array("i"))
        if owner in self._erased:
            return trail
        first = bisect_left(self._owners, owner)
        for run in self._order[first : bisect_right(self._owners, owner, first)]:
            start, end = self._bounds[run : run + 2]
            trail.items.extend(self._memory.items[start:end].tolist())
            trail.stored_until = int(self._memory.timestamps[end - 1])
        return trail

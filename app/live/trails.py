"""Each live visitor's items so far, which go on from what the version remembers of them."""

from array import array
from dataclasses import dataclass

import numpy as np

from app.bundle.manifest import owner_hash
from app.bundle.parts import NO_TIME
from app.engine.retrieval import NO_ROW, Memories
from app.visitors import MAX_HISTORY, Visitor


@dataclass(slots=True)
class Trail:
    visitor: Visitor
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
        self._trails: dict[Visitor, Trail] = {}
        starts = np.flatnonzero(memory.owners[1:] != memory.owners[:-1]) + 1
        self._bounds = np.r_[0, starts, len(memory.owners)].astype(np.int32)
        owners = memory.owners[self._bounds[:-1]]
        self._order = owners.argsort(kind="stable").astype(np.int32)
        self._owners = owners[self._order]

    def of(self, visitor: Visitor, session_id: str | None) -> Trail:
        if (trail := self._trails.get(visitor)) is None:
            trail = self._trails[visitor] = self._resume(visitor)
        elif len(trail.items) > 2 * MAX_HISTORY:
            # The rows so far keep the old trail, as they know their places in it.
            latest = trail.items[-MAX_HISTORY:]
            trail = self._trails[visitor] = Trail(visitor, trail.owner, latest, trail.stored_until)
        if visitor.kind == "user" and (
            anonymous := self._trails.pop(Visitor("session", session_id or ""), None)
        ):
            trail.items += anonymous.items
        return trail

    def drop(self, trail: Trail) -> None:
        if self._trails.get(trail.visitor) is trail:
            del self._trails[trail.visitor]

    def _resume(self, visitor: Visitor) -> Trail:
        owner = owner_hash(self._salt, visitor)
        trail = Trail(visitor, owner, array("i"))
        if owner in self._erased:
            return trail
        for run in self._order[self._owners.searchsorted(owner) : self._owners.searchsorted(owner, "right")]:
            start, end = self._bounds[run : run + 2]
            trail.items.extend(self._memory.items[start:end].tolist())
            trail.stored_until = int(self._memory.timestamps[end - 1])
        return trail

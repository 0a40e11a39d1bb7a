"""The record of who has been deleted. It names them by their owner hashes, never by their ids."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import reduce

import orjson

from app.bundle.manifest import owner_hash
from app.store.events import SECOND, Event, LoggedEvent
from app.visitors import Visitor

ROUNDING = SECOND
"""How far a file's time for an event is taken to be from the posted one."""


@dataclass(frozen=True, slots=True)
class Tombstone:
    made: int
    until: int = 0
    """The visitor's events up to this time are deleted. Later ones are those of someone who came back."""
    shared_until: int = 0
    """The same, for a session's events that name a user too. A user's deletion spares those of others."""
    moments: tuple[int, ...] = ()
    """In order, the times of the events that a user had from a deleted session."""

    @classmethod
    def decode(cls, content: bytes) -> "Tombstone":
        made, until, shared_until, moments = orjson.loads(content)
        return cls(made, until, shared_until, tuple(moments))

    def encode(self) -> bytes:
        return orjson.dumps([self.made, self.until, self.shared_until, self.moments])

    def ends(self, timestamp: int) -> bool:
        """Whether the visitor has been deleted since this time."""
        return self.until > 0 and timestamp <= self.until

    def covers(self, timestamp: int) -> bool:
        """For an event that no longer says which session it came from, as in a version."""
        next_moment = bisect_right(self.moments, timestamp - ROUNDING)
        is_near = next_moment < len(self.moments) and self.moments[next_moment] < timestamp + ROUNDING
        return is_near or self.ends(timestamp)

    def joined(self, other: "Tombstone") -> "Tombstone":
        made, until, shared_until = map(max, astuple(self)[:3], astuple(other)[:3])
        moments = sorted({moment for moment in self.moments + other.moments if moment > until})
        return Tombstone(made, until, shared_until, tuple(moments))


class Tombstones:
    """Other threads may look visitors up while one adds to it."""

    def __init__(self, documents: Mapping[str, bytes] | None = None) -> None:
        self.by_salt: dict[str, dict[int, Tombstone]] = {}
        self._latest = 0
        """No later event is covered, so nearly every one is let through without hashing its ids."""
        self.update(documents or {})

    def __bool__(self) -> bool:
        return bool(self.by_salt)

    def update(self, documents: Mapping[str, bytes]) -> None:
        for name, content in documents.items():
            salt, _, owner = name.partition(":")
            if salt not in self.by_salt:
                self.by_salt = self.by_salt | {salt: {}}
            stone = Tombstone.decode(content)
            self._latest = max(self._latest, stone.until, stone.shared_until)
            self.by_salt[salt][int(owner)] = stone

    def of(self, visitor: Visitor) -> Tombstone | None:
        found = [
            stone for salt, stones in self.by_salt.items() if (stone := stones.get(owner_hash(salt, visitor)))
        ]
        return reduce(Tombstone.joined, found) if found else None

    def cover(self, event: Event | LoggedEvent) -> bool:
        timestamp = event.timestamp
        return timestamp <= self._latest and self.cover_ids(event.session_id, event.user_id, timestamp)

    def cover_ids(self, session_id: str | None, user_id: str | None, timestamp: int) -> bool:
        if user_id and (user := self.of(Visitor("user", user_id))) and user.ends(timestamp):
            return True
        session = self.of(Visitor("session", session_id)) if session_id else None
        until = session and (session.shared_until if user_id else session.until)
        return bool(until and timestamp <= until)

    def made(self) -> Iterable[int]:
        return (stone.made for stones in self.by_salt.values() for stone in stones.values())


def document_name(salt: str, visitor: Visitor) -> str:
    return f"{salt}:{owner_hash(salt, visitor)}"

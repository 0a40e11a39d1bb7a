"""An event as the log records it, and as it appears in a history."""

import time
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import NamedTuple, Self

import msgspec
import orjson

from app.visitors import Visitor

SECOND = 1_000_000
"""Times and log positions are counted in microseconds since 1970."""

EPOCH = datetime.fromtimestamp(0, UTC)


def now() -> int:
    return time.time_ns() // 1_000


def microseconds(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)


def datetime_of(timestamp: int) -> datetime:
    return EPOCH + timedelta(microseconds=timestamp)


class Untracked(msgspec.Struct, gc=False):
    """For what is made by the thousand. It is quick to make, and no collection ever walks it.

    So it must never come to hold itself, however indirectly.
    """


class Event(Untracked, kw_only=True):
    item_id: str
    """Empty in a login that names no item."""
    timestamp: int
    session_id: str | None = None
    user_id: str | None = None
    type: str = "view"
    event_id: str | None = None
    value: float | None = None
    recommendation_id: str | None = None
    trusted: bool = False
    """Whether the site's back end sent it. Only such an event may introduce an item or carry revenue."""
    sender: str | None = None
    """A keyed hash of who sent an untrusted event, by which one sender's influence can be capped."""

    @property
    def visitors(self) -> list[Visitor]:
        return visitors_of(self.session_id, self.user_id)

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, record: bytes) -> Self:
        return msgspec.json.decode(record, type=cls)


class LoggedEvent(Untracked):
    """What the models learn from an event of the log or the archive."""

    timestamp: int
    item_id: str
    session_id: str | None = None
    user_id: str | None = None
    trusted: bool = False
    sender: str | None = None
    type: str = "view"
    position: int = 0

    @staticmethod
    def decode(position: int, record: bytes) -> "LoggedEvent":
        event = _decode_logged(record)
        event.position = position
        return event

    @property
    def source(self) -> str:
        """Whom it is counted against: its sender or, if the back end sent it, its visitor."""
        return self.sender or (f"user:{self.user_id}" if self.user_id else f"session:{self.session_id}")


_decode_logged = msgspec.json.Decoder(LoggedEvent).decode


class Step(NamedTuple):
    """One event in a history. Steps sort by time, and then by order of arrival."""

    timestamp: int
    position: int
    item_id: str
    type: str


def visitors_of(session_id: str | None, user_id: str | None) -> list[Visitor]:
    """The session and then the user, of those that are given."""
    session = [Visitor("session", session_id)] if session_id else []
    return [*session, Visitor("user", user_id)] if user_id else session


def digest(*parts: object) -> bytes:
    return blake2b(orjson.dumps(parts), digest_size=16).digest()

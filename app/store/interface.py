"""What every store offers: an ordered log, a capped history per visitor, small documents and leases."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self, get_args

import orjson

from app.errors import SegueError
from app.store.events import Event, Step, Untracked, digest
from app.visitors import MAX_HISTORY, Visitor

FORMAT = 2
"""Of Redis and the archive. Format 1 has no documents, exposures or logins."""

DAY = 86_400

Stream = Literal["events", "exposures"]
STREAMS: tuple[Stream, ...] = get_args(Stream)
"""Each has a log of its own."""


class StoreUnavailableError(Exception):
    """The store failed or was too slow. A write that ends this way may or may not have been applied."""


class Addition(Untracked):
    """All that a store writes of an event."""

    record: bytes
    timestamp: int
    ending: str
    """Its `Step` as JSON, less the opening `[timestamp,position,` that only the store can fill in."""
    fingerprint: bytes | None
    """What a retry has in common with it. It names the visitor, so none can use up another's ids."""
    histories: tuple[str, ...]
    """The name of its session's and then of its user's, of those that it has."""

    @classmethod
    def of(cls, event: Event) -> Self:
        visitors, ending = event.visitors, orjson.dumps([event.item_id, event.type]).decode()[1:]
        fingerprint = None if event.event_id is None else digest(*visitors[0], event.event_id)
        return cls(event.encode(), event.timestamp, ending, fingerprint, tuple(map(history_name, visitors)))


@dataclass(frozen=True, slots=True)
class Retention:
    """How much a store keeps. A history's lifetime, in seconds, starts again whenever it is written."""

    session: float
    user: float
    fingerprint: float = DAY
    imported: float = 600
    """How long a version's users outlast its last worker: enough that a restart need not import them."""
    steps: int = MAX_HISTORY

    def lifetimes(self, additions: Iterable[Addition]) -> dict[str, float]:
        """Of each history that these add to, by its name."""
        names = (name for addition in additions for name in addition.histories)
        return {name: self.user if name.startswith("user:") else self.session for name in names}


class LogEntry(Untracked, order=True):
    position: int
    record: bytes
    """As JSON."""


class StoredHistory(NamedTuple):
    """A visitor's history as it is stored, for `app.store.history` to decode."""

    steps: bytes
    """The steps of posted events, as JSON arrays between commas, in any order."""
    imported: bytes | None
    """What a version's training data says of this user."""


class Document(NamedTuple):
    revision: int
    """When it was last written. Revisions rise as positions do."""
    name: str
    content: bytes
    """Empty once it has been deleted."""


class Erasure(NamedTuple):
    """What is to go of one visitor's history."""

    visitor: Visitor
    until: int
    """Every step up to this time. Unless it is 0, the imported history goes too."""
    steps: Collection[Step] = ()
    """And these."""


class Store(Protocol):
    """Any method may raise `StoreUnavailableError`."""

    async def check(self) -> None:
        """Brings an empty or older store to today's format, and raises `SegueError` on a newer one."""

    async def identity(self) -> str:
        """A random id for this store's log. A store that was emptied or replaced has another."""

    async def append(self, events: Sequence[Event]) -> int:
        """Logs the events that are new and adds them to histories, atomically. Returns their number.

        An event that has both ids also copies its session's history into its user's.

        A position is the store's clock in microseconds, or one more than the last if that is greater.
        So positions keep rising even after a store has been emptied, replaced or failed over.
        """

    async def append_exposures(self, records: Sequence[bytes]) -> None:
        """Logs them in their own stream, at positions of the same kind."""

    async def read_log(self, after: int, limit: int, stream: Stream = "events") -> list[LogEntry]:
        """The first entries beyond a position, in order."""

    async def read_latest(self, limit: int) -> list[LogEntry]:
        """The last entries, newest first."""

    async def trim_log(self, through: int, stream: Stream = "events") -> None:
        """Drops the entries up to and including a position."""

    async def histories(self, visitors: Sequence[Visitor], version: str) -> list[StoredHistory]:
        """One for each visitor, known or not, with what this version imported. Most take one round trip."""

    async def put_imported(self, version: str, histories: Mapping[Visitor, bytes]) -> None:
        """Adds or replaces some of a version's imported histories, which share one lifetime."""

    async def keep_imported(self, version: str) -> int:
        """Starts that lifetime again, and returns the number of histories."""

    async def erase(
        self, erasures: Sequence[Erasure], positions: Sequence[int], versions: Sequence[str]
    ) -> None:
        """Drops steps, and the log's entries at `positions`.

        What these versions imported of a user gives way to an empty `stand_in`, so that it is not missed.
        """

    async def scrub(self) -> None:
        """Rids the store's files of what has been dropped."""

    async def read_documents(self, after: int, limit: int) -> list[Document]:
        """The first documents beyond a revision, in order."""

    async def put_documents(self, contents: Mapping[str, bytes], seen: int) -> bool:
        """Writes all of them or, if one has a later revision than `seen`, none."""

    async def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Takes or renews a lease, unless another holder has it."""

    async def sweep(self) -> None:
        """Frees the space of whatever has outlived its lifetime."""

    async def aclose(self) -> None: ...


def require_format(found: object, place: str, newest: int = FORMAT) -> None:
    if str(found) not in map(str, range(1, newest + 1)):
        raise SegueError(
            f"{place} is in format {found}, and this release of Segue reads up to {newest}. Upgrade Segue."
        )


def merges(additions: Iterable[Addition]) -> set[tuple[str, ...]]:
    """Each session's history, with that of the user into whom these events merge it."""
    return {addition.histories for addition in additions if len(addition.histories) > 1}


def stand_in(user: Visitor) -> Visitor:
    """Who takes a deleted user's place among the imported, of whom none is a session."""
    return Visitor("session", digest(*user).hex())


def history_name(visitor: Visitor) -> str:
    return ":".join(visitor)

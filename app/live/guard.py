"""Which posted events may teach what others are shown. Live memory and training from the archive both ask."""

from collections import OrderedDict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from msgspec import field

from app.engine.knowledge import SUPPORT
from app.store.events import SECOND, LoggedEvent, Untracked
from app.store.interface import DAY
from app.visitors import MAX_HISTORY


class Limits(NamedTuple):
    events: int
    """More than this from one source in a day are a flood."""
    visits: int
    """How many of its visits to one item count. Each would tie the item to some more others."""


UNTRUSTED = Limits(events=500, visits=3)
TRUSTED = Limits(events=MAX_HISTORY, visits=10)
"""For one visitor whom the back end speaks for. It may be sending their whole past at once."""

ECHO = 10
"""What an event counts for towards a flood, if its sender has had the item in another session."""

MOST_REMEMBERED = 200_000
"""Sources, and their items; and apart from those, new items. Those quiet for longest are forgotten first."""


class Status(IntEnum):
    """An item's, before the events that the guard is shown."""

    UNLISTED = 0
    """Only trusted events count, until SUPPORT sources have sent some."""
    UNVISITED = 1
    """The same, but any source counts towards that. Else one stranger would decide what the item is like."""
    VISITED = 2


class _Record(Untracked):
    day: int
    events: int = 0
    visits: dict[str, int] = field(default_factory=dict)
    """How often the source has had each item."""
    firsts: dict[str, str] = field(default_factory=dict)
    """Which of its visitors that was. Only a sender has more than one."""


class Guard:
    """All the sessions of an untrusted sender together weigh as one visitor. A flood weighs nothing.

    Events must come in the log's order, or nearly.
    """

    def __init__(self, flooders: Iterable[str] = ()) -> None:
        self.flooders = OrderedDict.fromkeys(flooders)
        self._records: OrderedDict[str, _Record] = OrderedDict()
        self._size = 0
        self._supporters: OrderedDict[str, set[str]] = OrderedDict()
        self._caught: list[str] = []

    def admits(self, event: LoggedEvent, status: int) -> bool:
        source, item, limits = event.source, event.item_id, TRUSTED if event.trusted else UNTRUSTED
        if source in self.flooders:
            return False
        record, visitor = self._record(source, event), event.user_id or event.session_id or ""
        is_echo = bool(event.sender) and record.firsts.get(item, visitor) != visitor
        record.events += ECHO if is_echo else 1
        if record.events > limits.events:
            self._catch(source)
            return False
        if is_echo or (visits := record.visits.get(item, 0)) >= limits.visits:
            return False

        if status != Status.VISITED:
            if event.trusted or status == Status.UNVISITED:
                self._support(item, source)
            if not event.trusted and len(self._supporters.get(item, ())) < SUPPORT:
                return False
        record.visits[item] = visits + 1
        if event.sender:
            record.firsts[item] = visitor
        self._size += visits == 0
        return True

    def caught(self) -> list[str]:
        """The sources found to be floods since the last call. What they sent before must be undone."""
        caught, self._caught = self._caught, []
        return caught

    def _record(self, source: str, event: LoggedEvent) -> _Record:
        while self._size >= MOST_REMEMBERED:
            self._size -= 1 + len(self._records.popitem(last=False)[1].visits)
        day = event.position // (DAY * SECOND)
        if (record := self._records.get(source)) is None:
            record = self._records[source] = _Record(day)
            self._size += 1
        self._records.move_to_end(source)
        if record.day != day:
            record.day, record.events = day, 0
            if event.trusted:  # A known listener may play one song every day.
                self._size -= len(record.visits)
                record.visits.clear()
        return record

    def _catch(self, source: str) -> None:
        self.flooders[source] = None
        self._caught.append(source)
        if len(self.flooders) > MOST_REMEMBERED:
            self.flooders.popitem(last=False)

    def _support(self, item: str, source: str) -> None:
        supporters = self._supporters.setdefault(item, set())
        if len(supporters) < SUPPORT:
            supporters.add(source)
        self._supporters.move_to_end(item)
        if len(self._supporters) > MOST_REMEMBERED:
            self._supporters.popitem(last=False)

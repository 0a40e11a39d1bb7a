"""Which posted events may teach what others are shown. Live memory and training from the archive both ask."""

from collections import OrderedDict
from dataclasses import dataclass, field

from app.engine.knowledge import SUPPORT
from app.store.events import SECOND, LoggedEvent
from app.store.interface import DAY
from app.visitors import MAX_HISTORY

UNTRUSTED_FLOOD = 500
"""More events than this from one sender in a day are no person's browsing, or are many people's."""

TRUSTED_FLOOD = MAX_HISTORY
"""The same for one visitor whom the back end speaks for. It may be sending their whole past at once."""

MOST_VISITS = 3
"""How many of an untrusted sender's visits to one item count."""

MOST_REMEMBERED = 200_000
"""Sources, and their items; and apart from those, new items. Those quiet for longest are forgotten first."""


@dataclass(slots=True)
class _Record:
    day: int = 0
    events: int = 0
    visits: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For each item, the first of the sender's visitors to have it, and how often they did."""


class Guard:
    """All the sessions of an untrusted sender together weigh as one visitor. A flood weighs nothing.

    Events must come in the log's order, or nearly.
    """

    def __init__(self) -> None:
        self._records: OrderedDict[str, _Record] = OrderedDict()
        self._size = 0
        self._supporters: OrderedDict[str, set[str]] = OrderedDict()
        self._flooders: OrderedDict[str, None] = OrderedDict()
        self._caught: list[str] = []

    def admits(self, event: LoggedEvent, is_public: bool) -> bool:
        """An item `is_public` if anyone may be shown it. Only trusted events can make it so."""
        source = event.source
        if source in self._flooders or self._is_flood(source, event):
            return False
        if event.trusted:
            if not is_public:
                self._support(event.item_id, source)
            return True
        if not is_public and len(self._supporters.get(event.item_id, ())) < SUPPORT:
            return False
        visits, visitor = self._records[source].visits, event.visitor.id
        first, count = visits.get(event.item_id, (visitor, 0))
        if first != visitor or count == MOST_VISITS:
            return False
        visits[event.item_id] = visitor, count + 1
        self._size += count == 0
        return True

    def caught(self) -> list[str]:
        """The sources found to be floods since the last call. What they sent before must be undone."""
        caught, self._caught = self._caught, []
        return caught

    def _is_flood(self, source: str, event: LoggedEvent) -> bool:
        while self._size >= MOST_REMEMBERED:
            self._size -= 1 + len(self._records.popitem(last=False)[1].visits)
        if (record := self._records.get(source)) is None:
            record = self._records[source] = _Record()
            self._size += 1
        self._records.move_to_end(source)

        day = event.position // (DAY * SECOND)
        record.day, record.events = day, record.events + 1 if day == record.day else 1
        if record.events <= (TRUSTED_FLOOD if event.trusted else UNTRUSTED_FLOOD):
            return False
        self._flooders[source] = None
        self._caught.append(source)
        if len(self._flooders) > MOST_REMEMBERED:
            self._flooders.popitem(last=False)
        return True

    def _support(self, item: str, source: str) -> None:
        supporters = self._supporters.setdefault(item, set())
        if len(supporters) < SUPPORT:
            supporters.add(source)
        self._supporters.move_to_end(item)
        if len(self._supporters) > MOST_REMEMBERED:
            self._supporters.popitem(last=False)

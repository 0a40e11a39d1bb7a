"""A version's catalogue, with the changes that were made through the service laid over it.

An item's *entry* is its row in the version's vocabulary or, if it has none, a number after those.
"""

import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import orjson

from app.bundle.parts import Bundle
from app.bundle.strings import Strings
from app.bundle.vocabulary import UNKNOWN
from app.catalogue.column import Column
from app.catalogue.conditions import Condition, Test
from app.catalogue.items import AVAILABLE, Change, Item, availability_in, value_of
from app.catalogue.values import plain
from app.heap import give_back_memory

CACHED_ITEMS = 4_096


class LiveCatalogue:
    """One thread uses it, apart from `index` and `lists`."""

    def __init__(self, bundle: Bundle) -> None:
        self._vocabulary, self._filed = bundle.vocabulary, bundle.catalogue
        self._stored = len(bundle.vocabulary)
        self._added_ids: list[str] = []
        self._added: dict[str, int] = {}
        self._added_in_order: list[str] = []
        self._changes: dict[int, bytes] = {}
        self._columns: dict[str, Column] = {}
        self._outdated: dict[str, set[int]] = {}
        """For each attribute that has been indexed, the entries that have changed since."""
        self._indexing = threading.Lock()
        self.names, self._is_filed_available = _survey(self._filed.attributes)
        """The plain name of every attribute that the file or a change has named."""
        self.is_available, self.is_put = self._is_filed_available.copy(), np.zeros(len(self), bool)
        self.revision = 0
        # A bound method would make a cycle, and keep an old version in memory until a full collection.
        self.item = lru_cache(CACHED_ITEMS)(partial(LiveCatalogue._item, weakref.proxy(self)))
        self.id_and_title = lru_cache(CACHED_ITEMS)(partial(LiveCatalogue._id_and_title, weakref.proxy(self)))

    def __len__(self) -> int:
        return self._stored + len(self._added_ids)

    def update(self, changes: Mapping[str, bytes]) -> None:
        if not changes:
            return
        entries, spellings = self.enter(list(changes)).tolist(), set[str]()
        for entry, content in zip(entries, changes.values(), strict=True):
            self._changes[entry], change = content, Change.decode(content)
            as_filed = entry >= self._stored or self._is_filed_available[entry]
            self.is_available[entry] = change.leaves_available(as_filed)
            self.is_put[entry] = not change.is_deleted
            spellings.update(change.attributes)
        self.names.update(map(plain, spellings))
        for outdated in list(self._outdated.values()):
            outdated.update(entries)
        self._note_change()

    def entries(self, ids: Sequence[str]) -> np.ndarray:
        """The entry of each id, or UNKNOWN."""
        entries = self._vocabulary.rows(ids)
        if self._added:
            for place in (entries == UNKNOWN).nonzero()[0].tolist():
                entries[place] = self._added.get(ids[place], UNKNOWN)
        return entries

    def enter(self, ids: Sequence[str]) -> np.ndarray:
        """As `entries`, after making one for each id that has none."""
        entries = self.entries(ids)
        if new := (entries == UNKNOWN).nonzero()[0].tolist():
            # The arrays grow first, since `lists` may be reading them.
            self.is_available = np.pad(self.is_available, (0, len(new)), constant_values=True)
            self.is_put = np.pad(self.is_put, (0, len(new)))
            for entry, place in enumerate(new, len(self)):
                entries[place] = self._added[ids[place]] = entry
                self._added_ids.append(ids[place])
            self._note_change()
        return entries

    def id(self, entry: int) -> str:
        stored = self._stored
        return self._vocabulary.texts[entry] if entry < stored else self._added_ids[entry - stored]

    def title(self, entry: int) -> str | None:
        """As `item(entry).title`, without reading the attributes."""
        if entry in self._changes or entry >= self._stored:
            return self.item(entry).title
        return self._filed.titles[entry] or None

    def is_as_filed(self, entry: int, title: str | None, attributes: str) -> bool:
        """Whether the version has the item in these very words, and nothing has changed it."""
        if not 0 <= entry < self._stored or entry in self._changes:
            return False
        return self._filed.titles[entry] == (title or "") and self._filed.attributes[entry] == attributes

    def has(self, entry: int) -> bool:
        """Whether the version or a change lists it, and it has not been deleted. It may be UNKNOWN."""
        if entry == UNKNOWN:
            return False
        return bool(self.is_put[entry]) or (entry < self._stored and entry not in self._changes)

    def entries_after(self, id: str | None) -> Iterator[int]:
        """Those that it `has`, in an order that all workers share: the version's, and then by id."""
        (last,) = self._vocabulary.rows([id or ""])
        start = 0 if id is None else self._stored if last == UNKNOWN else last + 1
        yield from filter(self.has, range(start, self._stored))
        added = self._added_in_order
        if unsorted := self._added_ids[len(added) :]:
            added = self._added_in_order = sorted(added + unsorted)
        start = 0 if id is None or last != UNKNOWN else bisect_right(added, id)
        yield from filter(self.has, (self._added[added[place]] for place in range(start, len(added))))

    def lists(self, ids: Sequence[str]) -> np.ndarray:
        """Whether each was put there through the service."""
        entries = self.entries(ids)
        return (entries != UNKNOWN) & self.is_put[entries]

    @property
    def indexed(self) -> list[str]:
        return list(self._columns)

    def index(self, names: Iterable[str]) -> None:
        """Reads every item once for each attribute that is new to filters. It may run in another thread."""
        with self._indexing:
            for name in names:
                if name not in self._columns:
                    self._outdated[name] = set()
                    self._columns[name] = Column(self._value(entry, name) for entry in range(len(self)))
                    give_back_memory()

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self.index([name])
        if outdated := self._outdated[name]:
            self._columns[name].update({entry: self._value(entry, name) for entry in outdated})
            outdated.clear()
        return self._columns[name]

    def passes(self, condition: Condition) -> np.ndarray:
        """[entries] which meet the condition."""
        if isinstance(condition, Test):
            return self.column(condition.attribute).passes(condition, len(self))
        if condition.operator == "not":
            return ~self.passes(condition.members[0])
        combine = np.logical_and if condition.operator == "and" else np.logical_or
        passes = np.full(len(self), combine.identity, bool)
        for member in condition.members:
            combine(passes, self.passes(member), out=passes)
        return passes

    def _id_and_title(self, entry: int) -> tuple[str, str | None]:
        return self.id(entry), self.title(entry)

    def _item(self, entry: int) -> Item:
        filed = self._as_filed(entry)
        return Change.decode(self._changes[entry]).applied_to(filed) if entry in self._changes else filed

    def _value(self, entry: int, name: str) -> Any:
        """As `item(entry).attribute(name)`, at a fraction of the cost."""
        if content := self._changes.get(entry):
            change = Change.decode(content)
            if change.ignores_file or name in map(plain, change.attributes):
                return value_of(name, change.attributes)
        filed = self._filed.attributes[entry] if entry < self._stored else ""
        return value_of(name, orjson.loads(filed or "{}"))

    def _as_filed(self, entry: int) -> Item:
        if entry >= self._stored:
            return Item()
        return Item.of_file(self._filed.titles[entry], self._filed.attributes[entry])

    def _note_change(self) -> None:
        self.revision += 1
        self.item.cache_clear()
        self.id_and_title.cache_clear()


def _survey(filed: Strings) -> tuple[set[str], np.ndarray]:
    """The plain names of a file's attributes, and whether it lets each entry be available."""
    spellings: set[str] = set()
    is_available, tells_availability = np.ones(len(filed), bool), False
    for entry, text in enumerate(filed):
        attributes = orjson.loads(text or "{}")
        if not spellings.issuperset(attributes):
            spellings.update(attributes)
            tells_availability = AVAILABLE in map(plain, spellings)
        if tells_availability and availability_in(attributes) is False:
            is_available[entry] = False
    return set(map(plain, spellings)) - {AVAILABLE}, is_available

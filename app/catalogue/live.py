"""A version's catalogue, with the changes that were made through the service laid over it.

An item's *entry* is its row in the version's vocabulary or, if it has none, a number after those.
"""

import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import orjson

from app.bundle.parts import Bundle
from app.bundle.vocabulary import UNKNOWN
from app.catalogue.column import Column
from app.catalogue.conditions import Condition, Test
from app.catalogue.items import AVAILABLE, Change, Item
from app.catalogue.values import plain

CACHED_FILTERS = 32
CACHED_ITEMS = 4_096


class LiveCatalogue:
    """One thread uses it, apart from `index` and `lists`."""

    def __init__(self, bundle: Bundle) -> None:
        self._vocabulary, self._filed = bundle.vocabulary, bundle.catalogue
        self._added_ids: list[str] = []
        self._added: dict[str, int] = {}
        self._changes: dict[int, bytes] = {}
        self._listed: set[str] = set()
        self._columns: dict[str, Column] = {}
        self._outdated: dict[str, set[int]] = {}
        """For each attribute that has been indexed, the entries that have changed since."""
        self._indexing = threading.Lock()
        self.names, unavailable = _survey(self._filed.attributes)
        """The plain name of every attribute that the file or a change has named."""
        self.is_available, self.is_put = np.ones(len(self), bool), np.zeros(len(self), bool)
        self.is_available[unavailable] = False
        self.revision = 0
        # Bound methods would make a cycle, and keep an old version in memory until a full collection.
        this = weakref.proxy(self)
        self.item = lru_cache(CACHED_ITEMS)(partial(LiveCatalogue._item, this))
        self.passes = lru_cache(CACHED_FILTERS)(partial(LiveCatalogue._passes, this))

    def __len__(self) -> int:
        return len(self._vocabulary) + len(self._added_ids)

    def update(self, changes: Mapping[str, bytes]) -> None:
        if not changes:
            return
        entries = self.enter(list(changes)).tolist()
        for entry, (id, content) in zip(entries, changes.items(), strict=True):
            self._changes[entry], change = content, Change.decode(content)
            item = change.applied_to(self._as_filed(entry))
            self.is_available[entry], self.is_put[entry] = item.available, not change.is_deleted
            (self._listed.discard if change.is_deleted else self._listed.add)(id)
            self.names.update(map(plain, change.attributes))
        for outdated in list(self._outdated.values()):
            outdated.update(entries)
        self._note_change()

    def entries(self, ids: Sequence[str]) -> np.ndarray:
        """The entry of each id, or UNKNOWN."""
        entries = self._vocabulary.rows(ids).astype(np.intp)
        for place in (entries == UNKNOWN).nonzero()[0].tolist():
            entries[place] = self._added.get(ids[place], UNKNOWN)
        return entries

    def enter(self, ids: Sequence[str]) -> np.ndarray:
        """As `entries`, after making one for each id that has none."""
        entries = self.entries(ids)
        if new := (entries == UNKNOWN).nonzero()[0].tolist():
            for place in new:
                entries[place] = self._added[ids[place]] = len(self)
                self._added_ids.append(ids[place])
            self.is_available = np.pad(self.is_available, (0, len(new)), constant_values=True)
            self.is_put = np.pad(self.is_put, (0, len(new)))
            self._note_change()
        return entries

    def id(self, entry: int) -> str:
        filed = len(self._vocabulary)
        return self._vocabulary.texts[entry] if entry < filed else self._added_ids[entry - filed]

    def title(self, entry: int) -> str | None:
        """As `item(entry).title`, without reading the attributes."""
        if entry in self._changes or entry >= len(self._vocabulary):
            return self.item(entry).title
        return self._filed.titles[entry] or None

    def has(self, entry: int) -> bool:
        """Whether the version or a change lists it, and it has not been deleted. It may be UNKNOWN."""
        if entry == UNKNOWN:
            return False
        return bool(self.is_put[entry]) or (entry < len(self._vocabulary) and entry not in self._changes)

    def entries_after(self, id: str | None) -> Iterator[int]:
        """Those that it `has`, in an order that all workers share: the version's, and then by id."""
        filed, (last,) = len(self._vocabulary), self._vocabulary.rows([id or ""])
        start = 0 if id is None else filed if last == UNKNOWN else last + 1
        yield from filter(self.has, range(start, filed))
        added = sorted(other for other in self._added if id is None or last != UNKNOWN or other > id)
        yield from filter(self.has, map(self._added.__getitem__, added))

    def lists(self, id: str) -> bool:
        """Whether it was put there through the service."""
        return id in self._listed

    @property
    def indexed(self) -> list[str]:
        return list(self._columns)

    def index(self, names: Iterable[str]) -> None:
        """Reads every item once for each attribute that is new to filters. It may run in another thread."""
        with self._indexing:
            for name in names:
                if name not in self._columns:
                    self._outdated[name] = set()
                    values = ((entry, self._value(entry, name)) for entry in range(len(self)))
                    self._columns[name] = Column.of(values)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self.index([name])
        if outdated := self._outdated[name]:
            values = {entry: self._value(entry, name) for entry in outdated}
            self._columns[name] = self._columns[name].with_values(values)
            outdated.clear()
        return self._columns[name]

    def _passes(self, condition: Condition) -> np.ndarray:
        """[entries] which meet the condition."""
        if isinstance(condition, Test):
            passes = np.zeros(len(self), bool)
            passes[self.column(condition.attribute).passing(condition)] = True
            return passes
        if condition.operator == "not":
            return ~self._passes(condition.members[0])
        combine = np.logical_and if condition.operator == "and" else np.logical_or
        passes = np.full(len(self), combine.identity, bool)
        for member in condition.members:
            combine(passes, self._passes(member), out=passes)
        return passes

    def _item(self, entry: int) -> Item:
        filed = self._as_filed(entry)
        return Change.decode(self._changes[entry]).applied_to(filed) if entry in self._changes else filed

    def _value(self, entry: int, name: str) -> object:
        if entry in self._changes or entry >= len(self._vocabulary):
            return self._item(entry).attribute(name)
        return Item(attributes=orjson.loads(self._filed.attributes[entry] or "{}")).attribute(name)

    def _as_filed(self, entry: int) -> Item:
        if entry >= len(self._vocabulary):
            return Item()
        return Item.of_file(self._filed.titles[entry], self._filed.attributes[entry])

    def _note_change(self) -> None:
        self.revision += 1
        self.item.cache_clear()
        self.passes.cache_clear()


def _survey(filed: Iterable[str]) -> tuple[set[str], list[int]]:
    """The plain names of a file's attributes, and the entries that it calls unavailable."""
    spellings: set[str] = set()
    unavailable, tells_availability = [], False
    for entry, text in enumerate(filed):
        attributes = orjson.loads(text or "{}")
        if not spellings.issuperset(attributes):
            spellings.update(attributes)
            tells_availability = AVAILABLE in map(plain, spellings)
        if tells_availability and Change(attributes=attributes).availability is False:
            unavailable.append(entry)
    return set(map(plain, spellings)) - {AVAILABLE}, unavailable

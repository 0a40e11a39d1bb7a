"""Finding items by words of their title or id.

The catalogue belongs to the event loop's thread, so the work is done there, a block at a time.
"""

import asyncio
import unicodedata
from dataclasses import dataclass, field
from itertools import chain, islice
from weakref import WeakKeyDictionary

import numpy as np

from app.bundle.vocabulary import UNKNOWN
from app.catalogue.live import LiveCatalogue
from app.engine.engine import Engine
from app.store.documents import Shelf

BLOCK = 1_000
"""Entries. Another request waits for one block at most."""


@dataclass
class _Index:
    changes: int
    """How many of the shelf's it has seen."""
    blocks: dict[int, bytes] = field(default_factory=dict)
    """By its first entry, a line for each with its folded title and id."""
    entries: int = 0

    def drop_outdated(self, catalogue: LiveCatalogue, shelf: Shelf) -> None:
        changed = catalogue.entries(list(shelf.since(self.changes)))
        outdated = np.r_[changed, self.entries] if self.entries < len(catalogue) else changed
        for start in np.unique(outdated // BLOCK * BLOCK).tolist():
            self.blocks.pop(start, None)
        self.changes, self.entries = shelf.changes, len(catalogue)

    def matching(self, catalogue: LiveCatalogue, start: int, words: set[bytes]) -> np.ndarray:
        """The entries of one block that have all the words."""
        if start not in self.blocks:
            entries = range(start, min(start + BLOCK, len(catalogue)))
            self.blocks[start] = "\n".join(_line(catalogue, entry) for entry in entries).encode()
        block = self.blocks[start]
        lines = block.split(b"\n") if all(word in block for word in words) else []
        places = list(range(len(lines)))
        for word in words:
            places = [place for place in places if lines[place].find(word) >= 0]
        return start + np.array(places, np.intp)


_indexes: WeakKeyDictionary[LiveCatalogue, _Index] = WeakKeyDictionary()
"""Made at the first search, and dropped with its version."""


async def search(engine: Engine, changed_items: Shelf, text: str, count: int) -> list[int]:
    """The entry whose id is `text`, and then those that have all its words, the most popular first.

    The engine's catalogue must be up to date with `changed_items`.
    """
    catalogue = engine.catalogue
    if words := _fold(text).split():
        matches = await _matching(catalogue, changed_items, {word.encode() for word in words})
    else:
        matches = np.arange(len(catalogue))
    (exact,) = catalogue.entries([text.strip()]).tolist()
    others = await asyncio.to_thread(_by_popularity, engine, matches[matches != exact])
    found = chain([exact] if exact != UNKNOWN else [], map(int, others))
    return list(islice(filter(catalogue.has, found), count))


async def _matching(catalogue: LiveCatalogue, shelf: Shelf, words: set[bytes]) -> np.ndarray:
    index = _indexes.setdefault(catalogue, _Index(shelf.changes))
    index.drop_outdated(catalogue, shelf)
    matches = []
    for start in range(0, len(catalogue), BLOCK):
        matches.append(index.matching(catalogue, start, words))
        await asyncio.sleep(0)
    return np.concatenate(matches)


def _by_popularity(engine: Engine, entries: np.ndarray) -> np.ndarray:
    known = engine.knowledge
    popularity, is_stored = np.zeros(len(entries)), entries < known.names.stored
    popularity[is_stored] = known.graph.popularity[entries[is_stored], 0]
    return entries[np.argsort(-popularity, kind="stable")]


def _line(catalogue: LiveCatalogue, entry: int) -> str:
    return _fold(f"{catalogue.title(entry) or ''} {catalogue.id(entry)}").replace("\n", " ")


def _fold(text: str) -> str:
    """Without case or accents, so that `amelie` finds `Amélie`."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))

"""A made-up shop of any size: `python -m benchmarks.synthetic FOLDER --events 20000000 --items 1000000`.

Popularity and the lengths of histories have long tails. There is something to learn, too: a visitor has a
favourite category, an item leads to a few related ones, and categories go in and out of fashion.
"""

from pathlib import Path
from typing import NamedTuple

import cyclopts
import numpy as np
import polars as pl

START = 1_735_689_600
"""2025-01-01, in seconds since the epoch."""

SPAN = 90 * 86_400
SESSION_EVENTS = 6
"""On average."""

USER_SHARE = 0.3
"""Of the visitors. The others have one anonymous session each."""

RELATED_ITEMS = 4
LOYALTY = 0.6
"""The share of sessions that begin in their visitor's favourite category."""

DRIFT = 0.1
"""The share of the categories that are the most popular one at some time."""

MOVES = {"related": 0.45, "same category": 0.35, "back": 0.1, "elsewhere": 0.1}
TYPES = {"view": 0.9, "cart": 0.07, "purchase": 0.03}
ADJECTIVES = "Classic Compact Deluxe Folding Handmade Light Modern Portable Rugged Slim Soft Vintage"
MATERIALS = "bamboo brass canvas ceramic cotton glass leather linen oak steel walnut wool"
NOUNS = "bag basket bottle bowl chair clock desk jacket kettle lamp mat mirror rack shelf stool tray"


class Shop(NamedTuple):
    events: pl.DataFrame
    """In time order. Every item of the catalogue occurs."""
    catalogue: pl.DataFrame


class Shelves:
    """Item `i` is in category `i % categories`. Within one, the lower items are the more popular."""

    def __init__(self, items: int, generator: np.random.Generator) -> None:
        self.items, self.categories, self._generator = items, int(items**0.5), generator
        self.related = self.item_in(self.category_of(np.arange(items)).repeat(RELATED_ITEMS))

    def category_of(self, items: np.ndarray) -> np.ndarray:
        return items % self.categories

    def fashionable(self, times: np.ndarray) -> np.ndarray:
        """A category for each time, in seconds from the start."""
        leaders = (DRIFT * self.categories * times / SPAN).astype(int)
        return (leaders + self._ranks(self.categories, len(times))) % self.categories

    def item_in(self, categories: np.ndarray) -> np.ndarray:
        return categories + self.categories * self._ranks(self.items // self.categories, len(categories))

    def related_to(self, items: np.ndarray) -> np.ndarray:
        return self.related[items * RELATED_ITEMS + self._ranks(RELATED_ITEMS, len(items))]

    def _ranks(self, most: int, count: int) -> np.ndarray:
        """Draws below `most`, by Zipf's law with the very top flattened."""
        return (3 * (1 + most / 3) ** self._generator.random(count) - 3).astype(int)


class Sessions(NamedTuple):
    """A visitor's are together, in time order."""

    visitors: np.ndarray
    is_user: np.ndarray
    times: np.ndarray
    starts: np.ndarray
    """Each one's first event."""
    lengths: np.ndarray


def generate(events: int, items: int, seed: int = 0) -> Shop:
    if not 0 < items <= events:
        raise ValueError("There must be an item, and an event for each item.")
    generator = np.random.default_rng(seed)
    shelves, ids = Shelves(items, generator), pl.Series(generator.permutation(items)).cast(pl.String)
    sessions = _sessions(events, generator)
    session_of = np.arange(len(sessions.starts)).repeat(sessions.lengths)
    clock = np.ceil(generator.lognormal(3.3, 0.9, events)).astype(int).cumsum()
    table = pl.DataFrame(
        {
            "visitor": sessions.visitors[session_of],
            "is_user": sessions.is_user[session_of],
            "session": session_of,
            "item": _walk(shelves, sessions, generator),
            "time": clock + (START + sessions.times - clock[sessions.starts])[session_of],
            "type": _choose(TYPES, events, generator),
        }
    )
    named = table.sort("time", maintain_order=True).select(
        user_id=pl.when("is_user").then(pl.format("u{}", "visitor")),
        session_id=pl.format("s{}", "session"),
        item_id=pl.lit(ids).gather("item"),
        timestamp=pl.from_epoch("time"),
        type=pl.lit(pl.Series(list(TYPES))).gather("type"),
    )
    return Shop(named, _catalogue(shelves, ids, generator))


def _sessions(events: int, generator: np.random.Generator) -> Sessions:
    ends = generator.geometric(1 / SESSION_EVENTS, events).cumsum()
    starts = np.r_[0, ends[ends < events]]
    count = len(starts)
    is_user = generator.random(count) < USER_SHARE
    visits = np.where(is_user, np.ceil(generator.lognormal(1, 1.1, count)), 1).astype(int)
    visitors = visits.cumsum().searchsorted(np.arange(count), side="right")
    times = np.sort(visitors * SPAN + generator.integers(SPAN, size=count)) % SPAN
    return Sessions(visitors, is_user[visitors], times, starts, np.diff(starts, append=events))


def _walk(shelves: Shelves, sessions: Sessions, generator: np.random.Generator) -> np.ndarray:
    """Every event's item. All sessions take each step together."""
    _, _, times, starts, lengths = sessions
    # Each item is searched for by name once, so that it occurs.
    items = np.full(lengths.sum(), -1)
    items[generator.choice(len(items), shelves.items, replace=False)] = np.arange(shelves.items)

    passing = shelves.fashionable(times)
    favourites = passing[sessions.visitors.searchsorted(sessions.visitors)]
    chosen = shelves.item_in(np.where(generator.random(len(starts)) < LOYALTY, favourites, passing))
    for step in range(lengths.max()):
        at = starts + step
        items[at] = np.where(items[at] < 0, chosen, items[at])
        goes_on = lengths > step + 1
        times, starts, lengths, latest = times[goes_on], starts[goes_on], lengths[goes_on], items[at[goes_on]]
        moves = (
            shelves.related_to(latest),
            shelves.item_in(shelves.category_of(latest)),
            items[starts + generator.integers(step + 1, size=len(starts))],
            shelves.item_in(shelves.fashionable(times)),
        )
        chosen = _choose(MOVES, len(starts), generator).choose(moves)
    return items


def _catalogue(shelves: Shelves, ids: pl.Series, generator: np.random.Generator) -> pl.DataFrame:
    categories = shelves.category_of(np.arange(shelves.items))
    adjectives, materials, nouns = (pl.Series(words.split()) for words in (ADJECTIVES, MATERIALS, NOUNS))
    usual_prices = generator.lognormal(3.3, 0.8, shelves.categories)
    return pl.DataFrame(
        {
            "item_id": ids,
            "adjective": adjectives[generator.integers(len(adjectives), size=len(ids))],
            "material": materials[generator.integers(len(materials), size=len(ids))],
            "noun": nouns[categories % len(nouns)],
            "category": categories,
            "brand": 3 * categories + generator.geometric(0.2, len(ids)),
            "price": (usual_prices[categories] * generator.lognormal(0, 0.5, len(ids))).round(2),
        }
    ).select(
        "item_id",
        title=pl.format("{} {} {} {}", "adjective", "material", "noun", "item_id"),
        category=pl.format("category-{}", "category"),
        brand=pl.format("brand-{}", "brand"),
        price="price",
    )


def _choose(shares: dict[str, float], count: int, generator: np.random.Generator) -> np.ndarray:
    return generator.choice(len(shares), count, p=list(shares.values())).astype(np.int8)


def write(folder: Path, *, events: int = 20_000_000, items: int = 1_000_000, seed: int = 0) -> None:
    """Write events.parquet and items.parquet. Item ids are the numbers below `items`, as text."""
    shop = generate(events, items, seed)
    folder.mkdir(parents=True, exist_ok=True)
    shop.events.write_parquet(folder / "events.parquet")
    shop.catalogue.write_parquet(folder / "items.parquet")


if __name__ == "__main__":
    cyclopts.run(write)

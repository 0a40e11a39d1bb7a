"""Finds the names of sites at either end of page titles."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from offline.linking.items import Item
from offline.linking.pages import Break, Part
from offline.linking.words import MINOR, Words, key, keys

WELL_KNOWN = keys(
    """Wikipedia, Wikipedia the free encyclopedia, IMDb, Rotten Tomatoes, Letterboxd, Metacritic, TMDB,
    The Movie Database, Netflix, Prime Video, JustWatch, YouTube, YouTube Music, Spotify, Apple Music,
    Apple TV, Genius, Discogs, Bandcamp, SoundCloud, Goodreads, Google Books, Open Library, Amazon, eBay,
    Etsy, Walmart, Best Buy, Википедия, 维基百科"""
)

FEWEST_TITLES = 5
"""An outer part is a site's name if this many distinct titles have it."""
FEWEST_IF_LISTED = 30
"""It takes more to show that `Max` or `Empire` is a site, when the catalogue has such a title."""
EXCESS = 5
"""What belongs to a site is this many times commoner in its titles than in the catalogue's."""


class Sites:
    def __init__(self, titles: Sequence[list[Part]], items: Sequence[Item]) -> None:
        several = [parts for parts in titles if len(parts) > 1]
        firsts = _recurring(parts[0].words for parts in several if parts[1].before != Break.BRACKET)
        lasts = _recurring(parts[-1].words for parts in several if _is_signature(parts[-1]))
        # A series or an artist recurs as a site does, but the catalogue knows of them.
        namesakes = _namesakes([*firsts, *lasts], items)
        facts = {fact for item in items for _, fact in item.facts}
        self._names = WELL_KNOWN | {key(name) for name in (*firsts, *lasts) if not namesakes[name]}
        self._names |= {
            key(name)
            for name, count in lasts.items()
            if count >= max(FEWEST_IF_LISTED, EXCESS * len(titles) * namesakes[name] / len(items))
            and frozenset(name) - MINOR not in facts
        }

    def __contains__(self, part: Part) -> bool:
        return part.is_domain or key(part.words) in self._names

    def take(self, parts: list[Part]) -> tuple[Part | None, list[Part]]:
        """The site nearest to the rest of the title, and that rest."""
        first = last = None
        parts = [half for part in parts for half in _site_apart(part)]
        while parts and parts[-1] in self and not _only_years(parts[:-1]):
            last, parts = parts[-1], parts[:-1]
        while parts and parts[0] in self and not _only_years(parts[1:]):
            first, parts = parts[0], parts[1:]
        return first or last, parts


def _site_apart(part: Part) -> list[Part]:
    """`Heat on Netflix` is `Heat | Netflix`."""
    *title, rest = part.split_at("on", Break.BAR)
    return (
        [*title, rest._replace(words=rest.words[1:])] if title and key(rest.words) in WELL_KNOWN else [part]
    )


def _is_signature(last: Part) -> bool:
    """`Kindle edition by Stephen King` recurs as a site does, but is about the book."""
    return last.before >= Break.DASH and "by" not in last.words


def _only_years(parts: list[Part]) -> bool:
    """In `Genius (2016)`, the name of a site is the title."""
    return all(part.is_year for part in parts)


def _recurring(names: Iterable[Words]) -> dict[Words, int]:
    counts = Counter(name for name in names if not all(map(str.isdecimal, name)))
    return {name: count for name, count in counts.items() if count >= FEWEST_TITLES}


def _namesakes(names: Sequence[Words], items: Sequence[Item]) -> dict[Words, int]:
    """For each name, how many items have all of its words."""
    wanted = {word for name in names for word in name}
    holders: dict[str, set[int]] = defaultdict(set)
    for row, item in enumerate(items):
        for word in wanted.intersection(item.known):
            holders[word].add(row)
    return {
        name: len(set.intersection(*(holders[word] for word in set(name) - MINOR or name))) for name in names
    }

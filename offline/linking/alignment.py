"""Finds an item's name in a page's title, and what is left over on either side."""

from typing import NamedTuple

from rapidfuzz import fuzz

from offline.linking.items import Item
from offline.linking.pages import Break, Page
from offline.linking.words import ARTICLES, MINOR, Words, is_year, key

MOST_PARTS = 4
"""The most parts of a title over which one name is looked for."""
LONGEST_SITE = 2
"""The most words in a name that could as well be a site's."""


class Alignment(NamedTuple):
    likeness: float
    """Of the letters of the core and the name, out of 100."""
    name: Words
    span: range
    """The run of the title's parts that is most like the name."""
    core: Words
    """Their words, less the furniture and the item's side information."""


class Leftovers(NamedTuple):
    """The unexplained words outside the span. What lies past a bar is the site's business."""

    lead_in: set[str]
    subtitle: set[str]
    bracketed: set[str]
    dashed: set[str]


def align(page: Page, item: Item) -> Alignment:
    """For the item's name that is most like the page. The short name counts only where it is exact."""
    strays = _strays(page, item)
    best = max((_align(page, name, strays) for name in item.names), key=lambda found: found.likeness)
    if best.likeness < 100 and item.short_name and page.words.issuperset(item.short_name):
        short = _align(page, item.short_name, strays | page.words.intersection(item.names[0]) - MINOR)
        return short if short.likeness == 100 else best
    return best


def leftovers(page: Page, item: Item, span: range) -> Leftovers:
    found = Leftovers(set(), set(), set(), set())
    strays = _strays(page, item)
    for place, part in enumerate(page.parts):
        if place in span or strays.isdisjoint(part.words):
            continue
        between = page.parts[place + 1 : span.start + 1] or page.parts[span.stop : place + 1]
        firmest = max(other.before for other in between)
        if firmest == Break.BAR:
            continue
        # A year closes a title as a dash does: `Heat (1995) ending explained`.
        if firmest == Break.DASH or any(other.is_year for other in page.parts[span.stop : place]):
            kind = found.dashed
        elif place < span.start:
            kind = found.lead_in
        else:
            kind = found.subtitle if firmest == Break.COLON else found.bracketed
        kind.update(strays.intersection(part.words))
    return found


def is_dressing(page: Page, item: Item, name: Words, *, confirmed: bool) -> bool:
    """Whether the name may be only the year or the site of another title, as in `Argo | 2012 | Empire`."""
    if not _strays(page, item):
        return False
    if len(name) == 1 and is_year(name[0]):
        return not confirmed
    last = page.parts[-1]
    # A year confirms nothing here, since it is the other title's.
    return (
        page.may_end_in_site
        and last.before >= Break.DASH
        and key(last.words) == key(name)
        and len(set(name) - MINOR) <= LONGEST_SITE
        and not any(fact <= page.words for _, fact in item.facts)
    )


def _strays(page: Page, item: Item) -> frozenset[str]:
    return frozenset(
        [word for word in page.words.difference(item.known, MINOR, page.furniture) if not is_year(word)]
    )


def _align(page: Page, name: Words, strays: frozenset[str]) -> Alignment:
    target = key(name)
    kept = [_core(part.words, name, strays) for part in page.parts]
    filled = [place for place, found in enumerate(kept) if found]
    best = Alignment(0, name, range(0), ())
    for start, first in enumerate(filled):
        core: Words = ()
        for last in filled[start : start + MOST_PARTS]:
            core += kept[last]
            if last != first and len(core) == len(name) and sorted(core) == sorted(name):
                core = name  # `Adele - Hello` is `Hello - Adele`.
            if (likeness := fuzz.ratio(key(core), target)) > best.likeness:
                best = Alignment(likeness, name, range(first, last + 1), core)
    return best


def _core(part: Words, name: Words, strays: frozenset[str]) -> Words:
    if name[0] in part and strays.isdisjoint(part):
        for start in range(len(part) - len(name) + 1):
            if part[start : start + len(name)] == name:
                # `The Heat` is not quite `Heat`.
                return part[start - 1 : start] + name if start and part[start - 1] in ARTICLES else name
    kept = [place for place, word in enumerate(part) if word in name or word in strays]
    inner = part[kept[0] : kept[-1] + 1] if kept else ()
    # `In the Company of Men` is not quite `The Company Men`.
    return tuple([word for word in inner if word in name or word in strays or word in MINOR])

"""Describes in numbers how well a page's title fits an item's name, and what is left unexplained."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from offline.linking.alignment import align, is_dressing, leftovers
from offline.linking.furniture import NAVIGATION
from offline.linking.items import MOST_NAMESAKES, Item
from offline.linking.pages import Break, Page, split_title
from offline.linking.side import Agreement
from offline.linking.words import MINOR, key

SEQUELS = 5
"""A word is still as rare as can be when this many items have it."""

LEAST_LIKENESS = 50
"""Of 100. A candidate that is less like the page is not worth describing."""


class Evidence(NamedTuple):
    """Each lies between 0 and 1, and depends on no language or kind of item."""

    bias: float
    exact: float
    """The title has the name word for word, with only furniture and side information beside it."""
    same_title: float
    """It has the whole name but for spaces and minor words, and no colon joins more to it."""
    likeness: float
    short_name: float
    """The name was matched without its subtitle."""
    shared: float
    """How much of a name there is in common: a long or rare one is no coincidence."""
    added: float
    """How much the page adds with no break between."""
    missing_number: float
    added_number: float
    lead_in: float
    """This and the next two: whether there are such `Leftovers`."""
    subtitle: float
    bracketed: float
    asides: float
    """The page repeats what the catalogue has in brackets, or a size or a colour."""
    model_number: float
    """The page has the item's model number, and adds no word or number beside it."""
    confirmed: float
    year_is_near: float
    """For the same title only."""
    unconfirmed_difference: float
    outdone: float
    """Another candidate's whole name accounts for more of the page, or is this one's plain edition."""


class Fit(NamedTuple):
    item: Item
    evidence: Evidence
    accounted: frozenset[str]
    """The page's words that the item accounts for, if the page has all of its name."""


class Examiner:
    def __init__(self, items: Sequence[Item]) -> None:
        counts = Counter(word for item in items for word in item.known)
        # With a floor, so that a word is as rare among ten items as among thousands.
        size = max(len(items), 10_000)
        self._rarity = {
            word: min(1, math.log(size / count + 1) / math.log(size / SEQUELS))
            for word, count in counts.items()
        }
        parts = (part for item in items for part in split_title(item.title)[1:])
        endings = Counter(key(part.words) for part in parts if part.before != Break.COLON)
        self._variants = {ending for ending, count in endings.items() if count > MOST_NAMESAKES}

    def fit(self, page: Page, item: Item, side: Agreement) -> Fit | None:
        """None if the page is plainly about something else."""
        likeness, name, span, core = align(page, item)
        own = set(name) - MINOR or set(name)
        if likeness < LEAST_LIKENESS and not (own <= page.words or (core and own.issuperset(core))):
            return None
        needs_confirming = key(name) in NAVIGATION or (page.is_off_topic and len(own) == 1)
        if (needs_confirming and not side.confirmed) or is_dressing(
            page, item, name, confirmed=side.confirmed
        ):
            return None
        same_key = likeness == 100
        missing = set() if same_key else own - page.words
        added = set() if same_key else set(core) - own - MINOR
        left = leftovers(page, item, span)
        strays = added.union(*left)
        # Words where the maker should be are another maker, and one number for another is another model.
        if side.maker_is_unnamed and strays:
            return None
        if _has_number(strays) and _has_number(set(item.known) - page.words):
            return None
        # If the catalogue tells items apart by `- Navy` or `(XL)`, such a page is not the plain item's.
        unexplained = {key(part.words) for part in page.parts if strays.intersection(part.words)}
        if unexplained & self._variants and not side.confirmed:
            return None
        is_short = name == item.short_name
        same_title = same_key and not (is_short or left.lead_in or left.subtitle)
        adds_number = _has_number(added | left.subtitle | left.bracketed)
        evidence = Evidence(
            bias=1,
            exact=core == name,
            same_title=same_title,
            likeness=likeness / 100,
            short_name=is_short,
            shared=math.tanh(self._weigh(own - missing) / 2),
            added=math.tanh(2 * self._weigh(added)),
            missing_number=_has_number(missing),
            added_number=adds_number,
            lead_in=bool(left.lead_in),
            subtitle=bool(left.subtitle),
            bracketed=bool(left.bracketed),
            asides=side.variant or _repeats_asides(page, item),
            model_number=any(map(page.words.issuperset, item.model_numbers)) and not (added or adds_number),
            confirmed=side.confirmed,
            year_is_near=side.year_is_near and same_title,
            unconfirmed_difference=not side.confirmed and bool(added or left.subtitle or is_short),
            outdone=0,
        )
        return Fit(item, evidence, frozenset() if missing else page.words.intersection(item.known) - MINOR)

    def _weigh(self, found: set[str]) -> float:
        return math.fsum([self._rarity.get(word, 1.0) for word in found])


def compared(fits: Sequence[Fit]) -> list[Evidence]:
    """The evidence for each of one page's candidates, in the light of the others."""
    return [
        fit.evidence._replace(outdone=1)
        if fit.accounted and any(_outdoes(other, fit) for other in fits)
        else fit.evidence
        for fit in fits
    ]


def _outdoes(one: Fit, other: Fit) -> bool:
    if one.accounted != other.accounted:
        return one.accounted > other.accounted
    # A page that says only `Hello` is about `Hello`, rather than `Hello (Live)`.
    plain, edition = one.item, other.item
    return (
        plain.names[0] in (edition.names[0], edition.short_name)
        and (plain.year, plain.facts) == (edition.year, edition.facts)
        and set(plain.known) < set(edition.known)
    )


def _has_number(found: set[str]) -> bool:
    return any(map(str.isdecimal, found))


def _repeats_asides(page: Page, item: Item) -> bool:
    facts = (fact for _, fact in item.facts)
    return bool(page.words.intersection(item.known).difference(item.names[0], MINOR, *facts))

"""Checks a page against an item's side information: its year, author, artist, brand or size."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from offline.linking.items import MAKER, Fact, Item
from offline.linking.pages import Page
from offline.linking.words import MINOR, is_year

YEAR_SLACK = 1
"""A festival and a release, or two countries, are often a year apart."""

OPENING = 30
"""The words of a text in which a year is taken for its subject's."""


class Claims(NamedTuple):
    """What a page says that an item could contradict."""

    years: list[str]
    text_years: list[str]
    facts: list[Fact]
    """The catalogue's values that are in the title."""
    credit: frozenset[str]
    """The words after `by`."""
    everything: frozenset[str]


class Agreement(NamedTuple):
    confirmed: bool
    """By the year, or by the maker."""
    year_is_near: bool
    maker_is_unnamed: bool
    variant: bool
    """Whether the page names the item's size, colour or model."""


class SideCheck:
    def __init__(self, items: Sequence[Item]) -> None:
        self._facts: dict[str, list[Fact]] = defaultdict(list)
        for fact in {fact for item in items for fact in item.facts}:
            self._facts[max(fact[1], key=lambda word: (len(word), word))].append(fact)

    def claims(self, page: Page) -> Claims:
        own = page.words - page.furniture
        credits = (part.words[part.words.index("by") :] for part in page.parts if "by" in part.words)
        return Claims(
            years=[word for word in page.words if is_year(word)],
            text_years=[word for word in page.text[:OPENING] if is_year(word)],
            facts=[fact for word in own for fact in self._facts.get(word, ()) if fact[1] <= own],
            credit=frozenset(word for credit in credits for word in credit if len(word) > 1) & own - MINOR,
            everything=page.words.union(page.text, page.slug),
        )


def check(claims: Claims, item: Item) -> Agreement | None:
    """None if the page is about another year's, another maker's or another size of the same title."""
    # An album that is called after its artist is not confirmed by its own name.
    agreed = {
        kind
        for kind, fact in item.facts
        if fact <= claims.everything and (kind != MAKER or not fact.issubset(item.names[0]))
    }
    unmet = {kind for kind, _ in item.facts} - agreed
    if any(kind in unmet and fact.difference(item.known) for kind, fact in claims.facts):
        return None
    if MAKER in unmet and claims.credit.difference(item.known):
        return None
    gap = _years_apart(claims, item)
    # A book or a record is reissued for decades under the same author.
    if gap is not None and gap > YEAR_SLACK and MAKER not in agreed:
        return None
    confirmed = gap == 0 or MAKER in agreed
    return Agreement(
        confirmed, not confirmed and gap is not None, MAKER in unmet, bool(agreed - {MAKER, "brand"})
    )


def _years_apart(claims: Claims, item: Item) -> int | None:
    if item.year is None:
        return None
    # The year in `Blade Runner 2049` is part of its name.
    for years in (claims.years, claims.text_years):
        if gaps := [abs(int(year) - item.year) for year in years if year not in item.known]:
            return min(gaps)
    return 0 if str(item.year) in claims.everything and str(item.year) not in item.known else None

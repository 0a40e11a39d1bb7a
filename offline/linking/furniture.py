"""Takes off what sites put around a title: their names, and words such as `Watch` and `online`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from offline.linking.items import MAKER, Item
from offline.linking.pages import Break, Page, Part, RawPage, slug_words, split_title, stand_in_title, subject
from offline.linking.sites import EXCESS, FEWEST_TITLES, WELL_KNOWN, Sites
from offline.linking.words import MINOR, Words, is_year, key, keys, words

USUAL = frozenset(
    words(
        """watch stream streaming online free full hd movie movies film official site trailer teaser review
        reviews cast crew plot summary synopsis showtimes tickets where directed starring dvd blu ray
        buy shop price sale shipping delivery specs book books novel read ebook kindle edition paperback
        hardcover audiobook listen song lyrics album music video audio remastered remaster"""
    )
)
TITLE_WORDS = frozenset(words("free full where book song music video shop price cast crew plot delivery ray"))
"""Alone beside a name, these are part of it: `Free Solo` is not `Solo`."""
NAVIGATION = keys(
    """home, homepage, home page, main page, index, welcome, about, about us, contact, contact us, search,
    search results, results, login, log in, sign in, sign up, register, account, my account, profile,
    settings, cart, shopping cart, basket, checkout, help, support, faq, news, blog, jobs, careers, privacy,
    privacy policy, terms, inbox, messages, dashboard, weather, error, 404, not found, page not found,
    untitled, new tab, loading, product, product page, details, product details"""
)
"""Pages that any site has. They are about an item of that name only if something else says so."""

TEMPLATE_SHARE = 0.3
"""A word is a site's furniture if it is in this share of its titles, and far rarer in the catalogue."""
TELLING_SHARE = 0.05
"""A site is about the catalogue if this share of its titles plainly are. `Heat jobs near you` is no film."""
FEWEST_OFF_TOPIC, NAMING_SHARE = 20, 0.2
"""A site is about other things if it has this many titles, and a lesser share than this name any item."""

UNEXPLAINED = ("?",)
"""Stands for the name of a site that is about other things. It matches no item, and counts against all."""

_POSSESSIVE = re.compile(r"\b((?:\w+ ){0,2}\w+)['\u2019]s\b")


class Furniture:
    """Learned from a log's distinct titles, so that it works for any site in any language."""

    def __init__(self, titles: Iterable[str], items: Sequence[Item]) -> None:
        split = [parts for title in titles if (parts := split_title(title))]
        self._sites = Sites(split, items)
        by_site: dict[Words, list[list[Part]]] = defaultdict(list)
        for site, parts in map(self._sites.take, split):
            by_site[site.words if site else ()].append(parts)
        listed = Counter(word for item in items for word in item.known)
        makers = {fact for item in items for kind, fact in item.facts if kind == MAKER}
        # One word is not enough where a title has it too, as in `The King's Speech`.
        self._owners = {fact for fact in makers if len(fact) > 1 or f"{min(fact)}s" not in listed}
        telling = _telling_names(items)
        self._templates: dict[Words, frozenset[str]] = {}
        self._off_topic: set[Words] = set()
        names = {key(name) for item in items for name in item.names}
        for name, titled in by_site.items():
            pages = [_all_words(parts) for parts in titled]
            template = _template(titled, listed, len(items))
            if _is_about(pages, template, telling):
                self._templates[name] = frozenset(template)
            elif _is_off_topic(titled, names):
                self._off_topic.add(name)

    def undress(self, page: RawPage) -> Page:
        whole = split_title(_POSSESSIVE.sub(self._without_possessive, page.title))
        site, parts = self._sites.take(whole)
        if site and not (site.words in self._templates or site.is_domain or key(site.words) in WELL_KNOWN):
            parts = [part if part in parts else part._replace(words=UNEXPLAINED) for part in whole]
        may_end_in_site = site is None
        if self._says_nothing(parts, page) and (stand_in := split_title(stand_in_title(page))):
            parts = [*parts, stand_in[0]._replace(before=Break.BAR), *stand_in[1:]]
            may_end_in_site = False
        name = site.words if site else ()
        template = self._templates.get(name, frozenset())
        furniture = template | (USUAL - _in_names(parts, template))
        if "by" in template:
            # This site writes `Dune by Frank Herbert`, whether or not the catalogue has authors.
            parts = [half for part in parts for half in part.split_at("by", Break.DASH)]
        found = _all_words(parts)
        is_off_topic = name in self._off_topic and found.isdisjoint(furniture)
        return Page(
            parts, found, furniture, may_end_in_site, is_off_topic, words(page.text), slug_words(page)
        )

    def _without_possessive(self, match: re.Match[str]) -> str:
        """`Jane Austen's Emma` names the author."""
        owner = words(match[1])
        return match[0] if self._owners.isdisjoint(frozenset(owner[-n:]) for n in (1, 2, 3)) else match[1]

    def _says_nothing(self, parts: list[Part], page: RawPage) -> bool:
        if named := set(words(subject(page))) - MINOR:
            return named.isdisjoint(_all_words(parts))
        return all(part in self._sites for part in parts)


def _all_words(parts: list[Part]) -> frozenset[str]:
    return frozenset([word for part in parts for word in part.words])


def _in_names(parts: list[Part], template: frozenset[str]) -> set[str]:
    """The TITLE_WORDS that share a part with other words, none of which is furniture."""
    found: set[str] = set()
    for part in parts:
        if part.before != Break.BRACKET and not TITLE_WORDS.isdisjoint(part.words):
            own = {word for word in part.words if word not in MINOR and not is_year(word)}
            if len(own) > 1 and len(own & (USUAL | template)) == 1:
                found |= own & TITLE_WORDS
    return found


def _credited(parts: list[Part]) -> set[str]:
    """The name after `by`. A much read author is no furniture, even if the catalogue lacks the name."""
    return {
        word for part in parts for credit in part.split_at("by", Break.DASH)[1:] for word in credit.words[1:3]
    }


def _template(titles: list[list[Part]], listed: Counter[str], items: int) -> set[str]:
    counts = Counter(word for parts in titles for word in _all_words(parts) - _credited(parts))
    return {
        word
        for word, count in counts.items()
        if count >= FEWEST_TITLES
        and count / len(titles) >= max(TEMPLATE_SHARE, EXCESS * listed[word] / items)
        and not word.isdecimal()
    }


def _telling_names(items: Sequence[Item]) -> set[int]:
    """Hashes of the names that are no coincidence: those of several words, or with a year or a maker."""
    telling = set()
    for item in items:
        extras = [frozenset(), *(fact for _, fact in item.facts)]
        if item.year:
            extras += [extra | {str(item.year)} for extra in extras]
        phrases = (extra.union(name) - MINOR - USUAL for name in item.names for extra in extras)
        telling |= {hash(phrase) for phrase in phrases if len(phrase) > 1}
    return telling


def _is_off_topic(titles: list[list[Part]], names: set[str]) -> bool:
    naming = sum(any(key(part.words) in names for part in parts) for parts in titles)
    return len(titles) >= FEWEST_OFF_TOPIC and naming < NAMING_SHARE * len(titles)


def _is_about(pages: list[frozenset[str]], template: set[str], telling: set[int]) -> bool:
    furniture = template | MINOR | USUAL
    return sum(hash(page - furniture) in telling for page in pages) >= TELLING_SHARE * len(pages)

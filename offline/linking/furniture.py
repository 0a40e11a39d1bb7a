"""Takes off what sites put around a title: their names, and words such as `Watch` and `online`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from offline.linking.items import Item
from offline.linking.pages import Break, Page, Part, RawPage, slug_words, split_title, stand_in_title, subject
from offline.linking.sites import EXCESS, FEWEST_TITLES, WELL_KNOWN, Sites
from offline.linking.words import MINOR, Words, key, keys, words

USUAL = frozenset(
    words(
        """watch stream streaming online free full hd movie movies film official site trailer teaser review
        reviews cast crew plot summary synopsis showtimes tickets where directed starring dvd blu ray
        buy shop price sale shipping delivery specs book books novel read ebook kindle edition paperback
        hardcover audiobook listen song lyrics album music video audio remastered remaster"""
    )
)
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

UNEXPLAINED = ("?",)
"""Stands for the name of a site that is about other things. It matches no item, and counts against all."""


class Furniture:
    """Learned from a log's distinct titles, so that it works for any site in any language."""

    def __init__(self, titles: Iterable[str], items: Sequence[Item]) -> None:
        split = [parts for title in titles if (parts := split_title(title))]
        self._sites = Sites(split, items)
        by_site: dict[Words, list[frozenset[str]]] = defaultdict(list)
        for site, parts in map(self._sites.take, split):
            by_site[site.words if site else ()].append(_all_words(parts))
        listed = Counter(word for item in items for word in item.known)
        telling = _telling_names(items)
        self._templates: dict[Words, frozenset[str]] = {}
        for name, pages in by_site.items():
            template = _template(pages, listed, len(items))
            if _is_about(pages, template, telling):
                self._templates[name] = USUAL | template

    def undress(self, page: RawPage) -> Page:
        whole = split_title(page.title)
        site, parts = self._sites.take(whole)
        if site and not (site.words in self._templates or site.is_domain or key(site.words) in WELL_KNOWN):
            parts = [part if part in parts else part._replace(words=UNEXPLAINED) for part in whole]
        if self._says_nothing(parts, page) and (stand_in := split_title(stand_in_title(page))):
            parts = [*parts, stand_in[0]._replace(before=Break.BAR), *stand_in[1:]]
        furniture = self._templates.get(site.words if site else (), USUAL)
        return Page(parts, _all_words(parts), furniture, words(page.text), slug_words(page))

    def _says_nothing(self, parts: list[Part], page: RawPage) -> bool:
        if named := set(words(subject(page))) - MINOR:
            return named.isdisjoint(_all_words(parts))
        return all(part in self._sites for part in parts)


def _all_words(parts: list[Part]) -> frozenset[str]:
    return frozenset([word for part in parts for word in part.words])


def _template(pages: list[frozenset[str]], listed: Counter[str], items: int) -> set[str]:
    counts = Counter(word for page in pages for word in page)
    return {
        word
        for word, count in counts.items()
        if count >= FEWEST_TITLES
        and count / len(pages) >= max(TEMPLATE_SHARE, EXCESS * listed[word] / items)
        and not word.isdecimal()
    }


def _telling_names(items: Sequence[Item]) -> set[int]:
    """Hashes of the names that are no coincidence: those of several words, or with a year or a maker."""
    telling = set()
    for item in items:
        extras = [frozenset(), *(fact for _, fact in item.facts)]
        if item.year:
            extras.append(frozenset([str(item.year)]))
        phrases = (extra.union(name) - MINOR - USUAL for name in item.names for extra in extras)
        telling |= {hash(phrase) for phrase in phrases if len(phrase) > 1}
    return telling


def _is_about(pages: list[frozenset[str]], template: set[str], telling: set[int]) -> bool:
    furniture = template | MINOR | USUAL
    return sum(hash(page - furniture) in telling for page in pages) >= TELLING_SHARE * len(pages)

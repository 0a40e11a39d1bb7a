"""Takes a page's title apart at its separators and brackets."""

import html
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from offline.linking.words import Words, article_first, is_year, words

MAX_TEXT = 500
"""The characters of a page's text that are read. What a page is about, it says at the start."""


class Break(IntEnum):
    """How firmly two parts of a title are set apart. A subtitle follows a colon, and a site's name a bar."""

    COLON = 0
    BRACKET = 1
    DASH = 2
    BAR = 3


_BREAKS = re.compile(
    r"(\s*(?:[|\uff5c\u2022\u00bb\u203a\u2605]|::)\s*|\s[\u00b7/>:~@]\s)"
    r"|(\s-+\s|\s[\u2013\u2212\uff0d]\s|\u2014|_(?=[\u3400-\u9fff]))"
    r"|([()\[\]\uff08\uff09\u3010\u3011\u300a\u300b\u300c-\u300f\u00ab\u201c\u201d\"])"
    r"|(:\s|\uff1a)"
)
_BREAK_OF_GROUP = (None, Break.BAR, Break.DASH, Break.BRACKET, Break.COLON)
_MARKUP = re.compile(r"</?(?:a|b|i|p|br|em|strong|span|div|title)\b[^<>]*>|\x1b\[[\d;]*m")
_UNREAD = re.compile(r"^\(\d{1,2}\+?\) (?=.* [-|/] )")
"""The count of notifications that some sites put in the tab."""
_NUMBERS = re.compile(
    r"\u2b50 ?\d[.,]\d|\b(?:\d\d?(?:[.,]\d)?/10|(?:480|720|1080|2160)p|97[89]\d{10}|\d{9}[\dX])\b"
)
"""Ratings, resolutions and ISBNs, which would pass for the number of a sequel."""
_DOMAIN = re.compile(
    r"(?i)^\W*(?:www\.)?[\w-]+\.(?:com|net|org|tv|fm|io|co|de|fr|es|it|ca|in|ru)(?:\.\w\w)?\W*$"
)
_SUBJECT = re.compile(r"(.{1,100}?) (?:is|was) (?:an?|the) ")


class RawPage(NamedTuple):
    title: str
    text: str = ""
    slug: str = ""
    """The last part of the URL's path."""


class Part(NamedTuple):
    words: Words
    before: Break
    is_domain: bool

    @property
    def is_year(self) -> bool:
        """As in `(1995)` or `(1995 film)`."""
        return self.before == Break.BRACKET and bool(is_year(self.words[0]))

    def split_at(self, word: str, firmness: Break) -> list["Part"]:
        """In two, of which the second starts with the last `word`. Whole, if no `word` follows another."""
        place = max((place for place, each in enumerate(self.words) if each == word), default=0)
        if not place:
            return [self]
        return [self._replace(words=self.words[:place]), Part(self.words[place:], firmness, is_domain=False)]


@dataclass(frozen=True, slots=True)
class Page:
    """A page with its site's name taken off."""

    parts: list[Part]
    words: frozenset[str]
    """Of all the parts."""
    furniture: frozenset[str]
    """Words that its site puts around any title."""
    may_end_in_site: bool
    """No site's name was recognised, so the last part could be one."""
    is_off_topic: bool
    """Its site is about other things, and it has no word such as `film` or `lyrics` to say otherwise."""
    text: Words
    slug: Words


def split_title(title: str) -> list[Part]:
    title = _NUMBERS.sub(" ", _UNREAD.sub("", html.unescape(_MARKUP.sub("", title))))
    parts, start, before = [], 0, Break.COLON
    for match in (*_BREAKS.finditer(title), None):
        piece = title[start : match.start() if match else None]
        if found := words(article_first(piece.strip())):
            parts.append(Part(found, before, "." in piece and bool(_DOMAIN.match(piece))))
            before = Break.COLON
        if match:
            start, before = match.end(), max(before, _BREAK_OF_GROUP[match.lastindex or 0] or Break.COLON)
    return parts


def subject(page: RawPage) -> str:
    """The `Heat` of a text that opens with `Heat is a 1995 film`."""
    return match[1] if (match := _SUBJECT.match(page.text)) else ""


def stand_in_title(page: RawPage) -> str:
    """For a page whose title says nothing: the start of its text, or else its address."""
    return subject(page) or re.split(r"\. |\n", page.text)[0] or " ".join(slug_words(page))


def slug_words(page: RawPage) -> Words:
    found = words(unquote(page.slug).replace("+", " "))
    # A bare number is the site's own id, however much it looks like a year or a title.
    return () if all(word.isdecimal() for word in found) else found

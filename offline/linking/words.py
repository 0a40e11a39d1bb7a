"""Reduces a title to words that are the same however it was spelled."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]

_ARTICLES = (
    "the a an le la les un une il lo gli el los las una der die das ein eine den det de het een o os as"
)
ARTICLES = frozenset(_ARTICLES.split())
MINOR = frozenset({"the", "a", "an", "and", "of", "in", "on", "at", "to", "for", "with", "by", "from"})
"""Words whose coming or going does not make another title."""

YEAR = r"(?:18[89]\d|19\d\d|20\d\d)"
is_year = re.compile(YEAR).fullmatch

_COUNTS = "one two three four five six seven eight nine ten eleven twelve thirteen"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii"
_SAME = {word: str(n) for row in (_COUNTS, _ROMAN) for n, word in enumerate(row.split(), 1)} | {
    "versus": "vs",
    "doctor": "dr",
    "mister": "mr",
    "saint": "st",
    "grey": "gray",
}
_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i", "&": " and "}
    | dict.fromkeys("'`\u2018\u2019\u02bc\u00ad\u200b\u200e\u200f")
    # Accents, and the optional vowels of Hebrew and Arabic. The marks of other scripts make other words.
    | dict.fromkeys(map(chr, (*range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x653))))
)
_UNSPACED = "\u0e00-\u0eff\u3041-\u30fa\u30fc\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese put no spaces between words, so each character counts as one."""
_WORD = re.compile(
    rf"\d+|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])+|(?<=[\w+])[+#](?!\w)"
)
_NUMBERING = frozenset({"part", "pt", "vol", "volume", "episode", "chapter"})
_INITIALS = re.compile(r"\b[a-z](?:\. ?[a-z]\b)+")
_SYMBOLS = {"+": "plus", "#": "sharp"}
_MARKS = re.compile("(?=[\u00b2\u00b3\u00bc-\u00be])|[\u2122\u00ae]")
"""Decomposition would join these to their neighbours, and make 21/2 of 2½."""
_TRAILING_ARTICLE = re.compile(
    rf"(?i)^(.+?), ({'|'.join(sorted(ARTICLES))}|i|l['\u2019])(?=\s*(?:$|[:(\[|]|- ))"
)


@lru_cache(maxsize=50_000)
def words(text: str) -> Words:
    """Lower case and no accents; `II`, `Two` and `Part 2` are `2`; `128GB` is `128` and `gb`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", _MARKS.sub(" ", text))
    text = text.casefold().translate(_LETTERS)
    if "." in text:
        text = _INITIALS.sub(lambda initials: re.sub("[. ]", "", initials[0]), text)
    found = [
        _SAME.get(word) or _SYMBOLS.get(word, word)
        for word in _WORD.findall(unicodedata.normalize("NFC", text))
    ]
    if _NUMBERING.isdisjoint(found):
        return tuple(found)
    pairs = zip(found, [*found[1:], ""], strict=True)
    return tuple(word for word, following in pairs if not (word in _NUMBERING and following.isdecimal()))


def article_first(title: str) -> str:
    """`Godfather, The` is `The Godfather`, and `Ours, L'` is `L'Ours`."""
    if not (match := _TRAILING_ARTICLE.match(title)):
        return title
    rest, article = match.groups()
    return f"{article}{' ' if article.isalpha() else ''}{rest}{title[match.end() :]}"


@lru_cache(maxsize=50_000)
def key(phrase: Words) -> str:
    """The same for `Spider-Man` and `The Spiderman`."""
    return "".join([word for word in phrase if word not in MINOR] or phrase)


def keys(phrases: str) -> frozenset[str]:
    """Of phrases with commas between them."""
    return frozenset(key(words(phrase)) for phrase in phrases.split(","))

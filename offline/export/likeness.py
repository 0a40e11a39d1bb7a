"""Finding the catalogue's nearest neighbours, by the words of titles and attributes."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

import numpy as np
import orjson
from scipy import sparse

from app.bundle.parts import Catalogue
from app.catalogue.items import AVAILABLE
from app.learning.edges import blocks, strongest

NEIGHBOURS = 20

MOST_HOLDERS = 500
"""A word leads only to this many items, the most visited, so the work grows only with the catalogue."""

MOST_CHARACTERS = 500
"""Of a title or attribute. A long description would drown the rest."""

BLOCK = 1_024
REMEMBERED_VALUES = 1 << 16
"""Categories and brands recur, and need to be split into words only once."""

# Chinese and Japanese put no spaces between words, so there each character stands for one.
WORD = re.compile(r"[぀-鿿]|[^\W_぀-鿿]+")


def nearest_items(catalogue: Catalogue, rows: np.ndarray, visitors: np.ndarray) -> sparse.csr_array:
    """[rows, N] the squared cosines of each one's neighbours, among the items that have `visitors` [N]."""
    words = _weighted_words(catalogue)
    lenders = words.multiply((visitors > 0)[:, None]).T.tocsr()
    lenders.eliminate_zeros()
    by_visitors = (lenders > 0).multiply(visitors).tocsr()
    holders = lenders.multiply(strongest(by_visitors, MOST_HOLDERS) > 0).tocsr()
    cosines = (words[rows[block]] @ holders for block in blocks(len(rows), BLOCK))
    return sparse.vstack([strongest(part, NEIGHBOURS).power(2) for part in cosines], format="csr")


def _weighted_words(catalogue: Catalogue) -> sparse.csr_array:
    """[N, words] a weight for each word that an item has, by its rarity. Each row is of unit length."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)

    @lru_cache(REMEMBERED_VALUES)
    def numbered(field: str, text: str) -> list[int]:
        return [numbers[f"{field}:{word}"] for word in _words(text)]

    found, bounds = array("i"), [0]
    for title, attributes in zip(catalogue.titles, catalogue.attributes, strict=True):
        for field, value in (("", title), *orjson.loads(attributes or "{}").items()):
            if value is not None and field != AVAILABLE:
                found.extend(numbered(field, str(value)[:MOST_CHARACTERS]))
        bounds.append(len(found))
    items, columns = len(catalogue.titles), np.array(found)
    holders = np.bincount(columns, minlength=1)
    # A word that only one item has, such as its address, makes it like no other.
    rarity = np.where(holders > 1, np.sqrt(np.log1p(items / holders.clip(1))), 0).astype(np.float32)
    words = sparse.csr_array((rarity[columns], columns, bounds), (items, len(holders)))
    return sparse.diags_array(words.power(2).sum(axis=1).clip(1e-9) ** -0.5) @ words


def _words(text: str) -> Iterable[str]:
    return dict.fromkeys(WORD.findall(unicodedata.normalize("NFKC", text).casefold()))

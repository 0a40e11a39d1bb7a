"""Finds with BM25 the few items that a page could be about."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from offline.linking.items import Item
from offline.linking.pages import Page
from offline.linking.words import MINOR, Words, is_year, key

MOST = 8
LEAST_SHARE = 0.6
"""Of the best candidate's score."""
TEXT_WEIGHT = 0.1
"""The text mentions many things besides its subject, so it only orders what the title found."""
POSTINGS = 10_000
"""A page's rarest words are searched until they have matched this many names, however large the catalogue."""


class Candidates:
    """Each name of each item is a document, with the item's side information."""

    def __init__(self, items: Sequence[Item]) -> None:
        documents = [_document(name, item) for item in items for name in item.names]
        self._item_of = np.repeat(np.arange(len(items)), [len(item.names) for item in items])
        import bm25s  # It imports numba, which --help has no use for.

        index = bm25s.BM25()
        index.index(documents, create_empty_token=False, show_progress=False)
        self._terms: dict[str, int] = index.vocab_dict
        # bm25s scores every document for each query. A sparse product touches only those that match.
        scores = tuple(index.scores[part] for part in ("data", "indices", "indptr"))
        self._scores = sparse.csr_array(scores, shape=(len(self._terms), len(documents)))
        self._counts = np.diff(self._scores.indptr).tolist()

    def of(self, pages: Sequence[Page]) -> Iterator[list[int]]:
        """For each page, the places of its candidates in the catalogue, best first."""
        queries = [self._query(page) for page in pages]
        weights = np.array([weight for query in queries for weight in query.values()], np.float32)
        terms = np.array([term for query in queries for term in query], np.int32)
        bounds = np.cumsum([0, *map(len, queries)], dtype=np.int32)
        found = (
            sparse.csr_array((weights, terms, bounds), shape=(len(pages), len(self._terms))) @ self._scores
        )
        for start, end in pairwise(found.indptr.tolist()):
            scores, documents = found.data[start:end], found.indices[start:end]
            good = (scores >= LEAST_SHARE * scores.max(initial=0)).nonzero()[0]
            best = good[np.lexsort((documents[good], -scores[good]))[:MOST]]
            yield list(dict.fromkeys(self._item_of[documents[best]].tolist()))

    def _query(self, page: Page) -> dict[int, float]:
        wholes = {f"={phrase}" for phrase in _phrases(page)}
        title = self._rarest((page.words - MINOR - page.furniture) | wholes)
        text = self._rarest({*page.text, *page.slug} - MINOR) if title else []
        return dict.fromkeys(text, TEXT_WEIGHT) | dict.fromkeys(title, 1.0)

    def _rarest(self, terms: frozenset[str] | set[str]) -> list[int]:
        known = sorted(
            (self._counts[row], row) for term in terms if (row := self._terms.get(term)) is not None
        )
        chosen: list[int] = []
        matched = 0
        for count, row in known:
            matched += count
            if chosen and matched > POSTINGS:
                break
            chosen.append(row)
        return chosen


def _document(name: Words, item: Item) -> list[str]:
    """The whole name is a term too, which finds `It`, and `Spiderman` for `Spider-Man`."""
    wholes = [f"={key(whole)}" for whole in (name, item.short_name) if whole]
    facts = sorted(word for _, fact in item.facts for word in fact)
    return [
        *(word for word in name if word not in MINOR),
        *wholes,
        *facts,
        *([str(item.year)] if item.year else []),
    ]


def _phrases(page: Page) -> Iterator[str]:
    """What the name might be: all of the title or one part, with its furniture or without."""
    phrases = [part.words for part in page.parts]
    for phrase in (*phrases, sum(phrases, ())):
        yield key(phrase)
        yield key(tuple(word for word in phrase if word not in page.furniture and not is_year(word)))
        if "by" in phrase:
            yield key(phrase[: phrase.index("by")])

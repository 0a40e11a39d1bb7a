"""The one way to rank. HTTP and offline evaluation both come through here."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from app.bundle.manifest import owner_hash
from app.bundle.parts import Bundle
from app.bundle.vocabulary import UNKNOWN
from app.engine.blend import FEATURES, Shortlister
from app.engine.context import Context, excluded_part
from app.engine.covisit import DIRECT, covisits
from app.engine.query import MODELS, Fallback, ModelName, Query, RankedItem, Ranking
from app.engine.ruel import Ruel
from app.engine.runtime import Network, SequenceEncoder
from app.engine.scores import best

BATCH_SCORES = 1 << 20
MAX_BATCH = 64
"""Together these bound the memory of one pass, however many queries a call brings."""

POPULAR_FILL = 1e-6
"""Popular items fill a short `covisit` list, with scores too small to pass any edge."""


class Scored(NamedTuple):
    """Candidates in no order. There are at least as many as were asked for, if that many are allowed."""

    items: np.ndarray
    scores: np.ndarray


class Engine:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        serving = bundle.manifest.serving
        transformer = SequenceEncoder(bundle.ruel, serving.ruel_window)
        self._ruel = Ruel(transformer, bundle.memory, Network(bundle.selector), serving)
        self._issr = SequenceEncoder(bundle.issr, serving.issr_window)
        self._head = Network(bundle.head)
        features = FEATURES[: self._head.shapes["features"][1]]
        self._shortlister = Shortlister(self._ruel, self._issr, bundle.graph, features)
        recent = bundle.graph.popularity[:, 1]
        self._popularity = recent / recent.sum()
        self._batch = int(np.clip(BATCH_SCORES // len(recent), 1, MAX_BATCH))
        self._models: dict[ModelName, Callable[[Sequence[Context]], list[Scored]]] = {
            "blend": self._score_blend,
            "ruel": self._score_ruel,
            "issr": self._score_issr,
            "covisit": self._score_covisit,
            "popular": self._score_popular,
        }

    def rank(self, queries: Sequence[Query]) -> list[Ranking]:
        """One ranking for each query. A query's ranking does not depend on its batch-mates."""
        starts = range(0, len(queries), self._batch)
        return [ranking for start in starts for ranking in self._rank(queries[start : start + self._batch])]

    def warm_up(self) -> None:
        """Prepare the calling thread to serve: workers give the parallelism, so libraries get one thread."""
        faiss.omp_set_num_threads(1)
        threadpool_limits(1)
        self.rank([Query(self.example_history(), model=model) for model in MODELS])

    def example_history(self) -> list[str]:
        return [item.item_id for item in self.rank([Query([], count=3, model="popular")])[0].items]

    def _rank(self, queries: Sequence[Query]) -> list[Ranking]:
        groups = defaultdict(list)
        for index, query in enumerate(queries):
            context, unknown = self._understand(query)
            fallback = self._fallback(query, context)
            groups["popular" if fallback else query.model].append((index, context, fallback, unknown))

        rankings = {}
        for model, group in groups.items():
            results = self._models[model]([context for _, context, _, _ in group])
            for (index, context, fallback, unknown), scored in zip(group, results, strict=True):
                rankings[index] = Ranking(self._describe(scored, context.count), model, fallback, unknown)
        return [rankings[index] for index in range(len(queries))]

    def _understand(self, query: Query) -> tuple[Context, list[str]]:
        manifest = self._bundle.manifest
        history, unknown = self._rows(query.history)
        excluded = history[excluded_part(query.exclude_seen, manifest.serving.exclude_seen)]
        if query.exclude:
            excluded = np.r_[excluded, self._rows(query.exclude)[0]]
        owners = [owner_hash(manifest.salt, visitor) for visitor in query.visitors]
        return Context(history, excluded, owners, query.count), unknown

    def _rows(self, ids: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """The rows of the items that can be ranked, and the ids of the others."""
        rows = self._bundle.vocabulary.rows(ids)
        known = (rows != UNKNOWN) & (rows < len(self._popularity))
        return rows[known].astype(np.intp), list(dict.fromkeys(ids[i] for i in (~known).nonzero()[0]))

    def _fallback(self, query: Query, context: Context) -> Fallback | None:
        if query.model == "popular":
            return None
        if not len(context.history):
            return "unknown_history" if query.history else "empty_history"
        if query.model == "covisit" and not self._bundle.graph.totals[context.history].any():
            return "no_neighbours"
        return None

    def _describe(self, scored: Scored, count: int) -> list[RankedItem]:
        order = np.argsort(-scored.scores, kind="stable")[:count]
        ids, titles = self._bundle.vocabulary.texts, self._bundle.catalogue.titles
        chosen = zip(scored.items[order].tolist(), scored.scores[order].tolist(), strict=True)
        return [RankedItem(ids[row], score, titles[row] or None) for row, score in chosen]

    def _score_blend(self, contexts: Sequence[Context]) -> list[Scored]:
        shortlists = self._shortlister.shortlists(contexts)
        return [Scored(items, self._head(features=features)[0]) for items, features in shortlists]

    def _score_ruel(self, contexts: Sequence[Context]) -> list[Scored]:
        return list(map(_top, contexts, (result.scores for result in self._ruel.score(contexts))))

    def _score_issr(self, contexts: Sequence[Context]) -> list[Scored]:
        return list(map(_top, contexts, self._issr.logits(self._issr.states(contexts))))

    def _score_covisit(self, contexts: Sequence[Context]) -> list[Scored]:
        fill = POPULAR_FILL * self._popularity
        return [_top(c, covisits(self._bundle.graph, c.history, DIRECT).mean(0) + fill) for c in contexts]

    def _score_popular(self, contexts: Sequence[Context]) -> list[Scored]:
        return [_top(context, self._popularity) for context in contexts]


def _top(context: Context, scores: np.ndarray) -> Scored:
    items = best(scores, context.count, context.excluded)
    return Scored(items, scores[items])

"""The one way to rank. HTTP and offline evaluation both come through here."""

from collections import defaultdict
from collections.abc import Sequence

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from app.bundle.manifest import owner_hash
from app.bundle.parts import Bundle
from app.bundle.vocabulary import UNKNOWN
from app.engine.blend import PROPOSALS
from app.engine.context import Context, excluded_part
from app.engine.explain import explanations, retrieved_sessions
from app.engine.knowledge import Knowledge
from app.engine.models import SCORERS, Scored
from app.engine.query import MODELS, Fallback, ModelName, Query, RankedItem, Ranking
from app.engine.scores import all_but

BATCH_SCORES = 1 << 20
MAX_BATCH = 64
"""Together these bound the memory of one pass, however many queries a call brings."""


class Engine:
    def __init__(self, bundle: Bundle) -> None:
        self.knowledge = Knowledge.of(bundle)
        """Live memory replaces it, from another thread. A call reads it once."""

    def rank(self, queries: Sequence[Query]) -> list[Ranking]:
        """One ranking for each query. A query's ranking does not depend on its batch-mates."""
        known = self.knowledge
        size = max(1, min(BATCH_SCORES // len(known.names), MAX_BATCH))
        batches = (queries[start : start + size] for start in range(0, len(queries), size))
        return [ranking for batch in batches for ranking in _rank(known, batch)]

    def warm_up(self) -> None:
        self.rank([Query(self.example_history(), model=model) for model in MODELS])

    def example_history(self) -> list[str]:
        return [item.item_id for item in self.rank([Query([], count=3, model="popular")])[0].items]


def use_one_core() -> None:
    """For the calling thread. Workers give the parallelism, so libraries need none."""
    faiss.omp_set_num_threads(1)
    threadpool_limits(1)


def _rank(known: Knowledge, queries: Sequence[Query]) -> list[Ranking]:
    groups = defaultdict(list)
    for index, query in enumerate(queries):
        context, unknown = _understand(known, query)
        fallback = _fallback(known, query, context)
        groups["popular" if fallback else query.model].append((index, context, fallback, unknown))

    rankings = {}
    for model, group in groups.items():
        results = SCORERS[model](known, [context for _, context, _, _ in group])
        for (index, context, fallback, unknown), scored in zip(group, results, strict=True):
            query = queries[index]
            items = _describe(known, query, model, context, scored)
            sessions = retrieved_sessions(known, scored.ruel) if query.explain and scored.ruel else []
            rankings[index] = Ranking(items, model, fallback, unknown, known.manifest.version, sessions)
    return [rankings[index] for index in range(len(queries))]


def _understand(known: Knowledge, query: Query) -> tuple[Context, list[str]]:
    """The query in rows, and the ids in its history that say nothing."""
    manifest, names = known.manifest, known.names
    rows = names.rows(query.history)
    is_known = rows != UNKNOWN
    if not query.trusted:  # Such an item's edges would spell out what its one or two visitors did.
        is_known &= ~known.is_private[rows]
    is_telling = is_known & ~known.standing.is_blank[rows]

    excluded = rows[is_known][excluded_part(query.exclude_seen, manifest.serving.exclude_seen)]
    if len(private := known.private):
        is_own = is_known & known.is_private[rows]
        excluded = np.concatenate([excluded, np.delete(private, private.searchsorted(rows[is_own]))])
    if query.exclude:
        excluded = np.concatenate([excluded, _known_rows(known, query.exclude)])
    if query.only is not None:
        excluded = np.concatenate([excluded, all_but(_known_rows(known, query.only), len(names))])

    visitors = (same for visitor in query.visitors for same in (visitor, *known.aliases(visitor)))
    owners = [owner_hash(manifest.salt, visitor) for visitor in visitors]
    # An explanation sets an item against the other candidates, so it needs some.
    count = max(query.count, PROPOSALS) if query.explain else query.count
    unknown = list(dict.fromkeys(query.history[i] for i in (~is_telling).nonzero()[0]))
    return Context(rows[is_telling], excluded, owners, count), unknown


def _known_rows(known: Knowledge, ids: Sequence[str]) -> np.ndarray:
    rows = known.names.rows(ids)
    return rows[rows != UNKNOWN]


def _fallback(known: Knowledge, query: Query, context: Context) -> Fallback | None:
    if query.model == "popular":
        return None
    if not len(context.history):
        return "unknown_history" if query.history else "empty_history"
    if query.model == "covisit" and not any(known.graph.edges(i).totals.any() for i in context.history):
        return "no_neighbours"
    return None


def _describe(
    known: Knowledge, query: Query, model: ModelName, context: Context, scored: Scored
) -> list[RankedItem]:
    places, names = np.lexsort((scored.items, -scored.scores))[: query.count], known.names
    chosen = zip(scored.items[places].tolist(), scored.scores[places].tolist(), strict=True)
    items = [RankedItem(names.id(row), score, names.title(row)) for row, score in chosen]
    if not query.explain:
        return items
    reasons = explanations(known, model, context, scored, places)
    return [item._replace(explanation=why) for item, why in zip(items, reasons, strict=True)]

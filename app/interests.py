"""From the events of a stored history to what the models are told."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from app.engine.query import Query
from app.store.history import Entry
from app.weights import Weights

_item, _type = itemgetter(1), itemgetter(2)


def with_history(query: Query, history: Sequence[Entry], weights: Weights) -> Query:
    """A dislike takes its item out of the history, views and all, and out of the answer."""
    by_type = {kind: weights(kind) for kind in set(map(_type, history))}
    if query.model != "similar" and len(set(by_type.values())) == 1 and min(by_type.values()) > 0:
        return replace(query, history=list(map(_item, history)))  # The usual case, and a quick one.
    disliked = {item for _, item, kind in history if by_type[kind] < 0}
    exclude = [*query.exclude, *disliked]
    if query.model == "similar":  # Its history is the item that was asked about.
        return replace(query, exclude=exclude)
    kept = [(item, by_type[kind]) for _, item, kind in history if by_type[kind] > 0 and item not in disliked]
    items, kept_weights = zip(*kept, strict=True) if kept else ((), ())
    return replace(
        query, history=items, weights=kept_weights if len(set(kept_weights)) > 1 else (), exclude=exclude
    )

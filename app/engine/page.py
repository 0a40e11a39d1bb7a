"""Making a page of a model's candidates: pins first, then the best that caps and diversity allow."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from app.engine.caps import Tally
from app.engine.context import Context
from app.engine.explain import explanations
from app.engine.models import SCORERS, Scored
from app.engine.offer import Offer
from app.engine.plan import Plan
from app.engine.query import RankedItem
from app.engine.retrieval import unit
from app.engine.scores import allowed

MOST_CANDIDATES = 2_000
"""In one round of scoring. Where caps turn them away, further rounds follow."""

MOST_PENALTY = 10
"""At diversity 1, what an item loses from the logarithm of its rank for being just like one above it."""


class Page(NamedTuple):
    items: list[RankedItem]
    has_more: bool


def make_page(offer: Offer, plan: Plan, scored: Scored) -> Page:
    """It is short only if every other item is barred, or would break a cap."""
    count, tally = plan.query.count, Tally(offer, plan.query.rules.caps)
    pins = _pins(offer, plan, tally)
    chosen: dict[int, RankedItem] = {}
    context, room = plan.context, count - len(pins)
    while True:
        places = _choose(offer, plan, scored, tally, pins, room - len(chosen))
        chosen |= _describe(offer, plan, context, scored, places)
        if len(chosen) == room or len(scored.items) < context.count:
            break
        context = replace(
            context,
            excluded=np.concatenate([context.excluded, scored.items]),
            count=min(2 * context.count, MOST_CANDIDATES),
            among=tally.still_open(plan.among),
        )
        (scored,) = SCORERS[plan.model](offer.known, [context])

    lowest = next(reversed(chosen.values())).score if chosen else 0.0
    for row in _unranked(offer, plan, tally, pins, room - len(chosen)):
        chosen[row] = offer.named(row, lowest)
    rows, items = list(chosen), list(chosen.values())
    for row, position in sorted(pins.items(), key=lambda pin: pin[1]):
        # With the score of the item whose place it takes, it stays there in a list that is sorted again.
        score = items[position].score if position < len(items) else lowest
        rows.insert(position, row)
        items.insert(position, offer.named(row, score)._replace(is_pinned=True))
    if plan.query.attributes:
        items = [
            item._replace(attributes=offer.item(row).shown(plan.query.attributes))
            for row, item in zip(rows, items, strict=True)
        ]
    return Page(items, plan.allows_more_than(len(items)))


def _pins(offer: Offer, plan: Plan, tally: Tally) -> dict[int, int]:
    """The position of each pinned row. A pin gives way to every other rule, and to an earlier pin."""
    pins: dict[int, int] = {}
    for position, id in plan.query.rules.pins:
        if 0 <= position < plan.query.count and position not in pins.values():
            for row in offer.known_rows([id]).tolist():
                if row not in pins and plan.allows(row) and tally.takes(row):
                    pins[row] = position
    return pins


def _choose(
    offer: Offer, plan: Plan, scored: Scored, tally: Tally, pins: dict[int, int], room: int
) -> np.ndarray:
    """The places of up to `room` candidates, in the page's order."""
    order, rules = np.lexsort((scored.items, -scored.scores)), plan.query.rules
    if pins:
        order = order[~np.isin(scored.items[order], list(pins))]
    if not (rules.caps or rules.diversity):
        return order[:room]

    rows = scored.items[order]
    if not rules.diversity:
        return order[
            list(islice((place for place, row in enumerate(rows.tolist()) if tally.takes(row)), room))
        ]

    # Maximal marginal relevance. It goes by rank, since every model has a scale of its own.
    places = list[int]()
    merit = -np.log1p(np.arange(len(rows)))
    vectors, likeness = unit(offer.known.ruel.vectors.take(rows)), np.zeros(len(rows))
    for _ in rows:
        if len(places) == room:
            break
        best = int((merit - rules.diversity * MOST_PENALTY * likeness).argmax())
        merit[best] = -np.inf
        if tally.takes(rows[best]):
            places.append(best)
            likeness = np.maximum(likeness, vectors @ vectors[best])
    return order[places]


def _describe(
    offer: Offer, plan: Plan, context: Context, scored: Scored, places: np.ndarray
) -> dict[int, RankedItem]:
    rows = scored.items[places].tolist()
    items = list(map(offer.named, rows, scored.scores[places].tolist()))
    if plan.query.explain:
        reasons = explanations(offer, plan.model, context, scored, places)
        items = [item._replace(explanation=why) for item, why in zip(items, reasons, strict=True)]
    return dict(zip(rows, items, strict=True))


def _unranked(offer: Offer, plan: Plan, tally: Tally, pins: dict[int, int], room: int) -> Iterator[int]:
    """Items that the catalogue has and no model knows yet, the latest first."""
    if room and offer.ranked < len(offer):
        context = replace(plan.context, among=tally.still_open(plan.among))
        rows = allowed(context, np.arange(offer.ranked, len(offer)))
        yield from islice((row for row in rows[::-1].tolist() if row not in pins and tally.takes(row)), room)

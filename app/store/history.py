"""Joins what was posted with what was imported from training into one history, each event once.

The two are stored apart and joined on reading. An import therefore never touches a posted event, and can
be repeated, interrupted or replaced at any time.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import orjson

from app.store.events import SECOND, Step
from app.store.interface import DAY, Store, StoredHistory
from app.visitors import MAX_HISTORY, Visitor
from app.weights import USUAL_WEIGHTS, Weights

SAME_EVENT_GAP = 2 * DAY * SECOND
"""How far an export's time can be from the posted one: it may be only a date, and in a local zone."""

TrainingHistory = Sequence[tuple[str, int | None, str]]
"""The item id, timestamp and type of each event, oldest first."""


Entry = tuple[int, str, str]
"""The timestamp, item id and type of one event of a history."""

_entry: Callable[[Sequence[Any]], Entry] = itemgetter(
    *map(Step._fields.index, ("timestamp", "item_id", "type"))
)


class Imported(NamedTuple):
    created: int
    """When its version was made. Nothing posted later can be in it."""
    items: list[str]
    timestamps: list[int]
    """Never falling, never after `created`, and all 0 if the training data had no times."""
    types: list[str]


def encode_imported(history: TrainingHistory, created: int) -> bytes:
    # Local times that were read as UTC can lie in the future.
    timestamps = accumulate((min(timestamp or 0, created) for _, timestamp, _ in history), max)
    items, types = [item for item, _, _ in history], [kind for _, _, kind in history]
    return orjson.dumps([created, items, list(timestamps), types])


def decode_steps(stored: Sequence[StoredHistory]) -> list[Step]:
    """The posted events, oldest first. One that a session and its user both hold appears once."""
    return list(map(Step._make, _plain_steps(stored)))


def _plain_steps(stored: Sequence[StoredHistory]) -> list[Sequence[Any]]:
    """With no `Step` made of each, which costs more than parsing it."""
    parts = [history.steps for history in stored if history.steps]
    rows = orjson.loads(b"[%b]" % b",".join(parts))
    return sorted(dict.fromkeys(map(tuple, rows)) if len(parts) > 1 else rows)


async def read_history(
    store: Store, visitors: Sequence[Visitor], version: str, weights: Weights = USUAL_WEIGHTS
) -> list[Entry]:
    """The events of a session, a user or both together, oldest first."""
    stored = await store.histories(visitors, version)
    for history in stored:
        if history.imported:
            return join(Imported(*orjson.loads(history.imported)), decode_steps(stored), weights)[
                -MAX_HISTORY:
            ]
    return list(map(_entry, _plain_steps(stored)[-MAX_HISTORY:]))


def join(imported: Imported, steps: list[Step], weights: Weights = USUAL_WEIGHTS) -> list[Entry]:
    timeline = list(zip(imported.timestamps, imported.items, imported.types, strict=True))
    if not steps:
        return timeline
    # If the file had no times, all that tells a new event from one of its own is when it was posted.
    time = attrgetter("timestamp" if any(imported.timestamps) else "position")
    timeline += _unclaimed(imported, [step for step in steps if time(step) <= imported.created], weights)
    later = [_entry(step) for step in steps if time(step) > imported.created]
    return sorted(timeline, key=itemgetter(0)) + later


def _unclaimed(imported: Imported, steps: list[Step], weights: Weights) -> Iterator[Entry]:
    """The steps that are left when each imported event has claimed one of its item nearby.

    A dislike is never claimed, as the view before it would be all that was left.
    """
    gap = SAME_EVENT_GAP if any(imported.timestamps) else math.inf
    claims: defaultdict[str, deque[int]] = defaultdict(deque)
    for item, timestamp in zip(imported.items, imported.timestamps, strict=True):
        claims[item].append(timestamp)
    latest_claim = 0
    for step in steps:
        times = claims[step.item_id]
        while times and times[0] < step.timestamp - gap:
            times.popleft()
        if times and times[0] <= step.timestamp + gap and weights(step.type) > 0:
            latest_claim = max(latest_claim, times.popleft())
        else:
            # It stays after the steps that it followed, even where the export's clock is ahead.
            yield max(step.timestamp, latest_claim), step.item_id, step.type

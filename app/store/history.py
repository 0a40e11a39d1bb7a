"""Joins what was posted with what was imported from training into one history, each event once.

The two are stored apart and joined on reading. An import therefore never touches a posted event, and can
be repeated, interrupted or replaced at any time.
"""

from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

import orjson

from app.store.events import SECOND, Step
from app.store.interface import Store, StoredHistory
from app.visitors import MAX_HISTORY, Visitor

SAME_EVENT_GAP = 5 * SECOND
"""A site's export and its call to /events each note the time themselves, and the export often rounds it."""

TrainingHistory = Sequence[tuple[str, int | None, str]]
"""The item id, timestamp and type of each event, oldest first."""


class Imported(NamedTuple):
    created: int
    """When its version was trained. Nothing later can be in it."""
    items: list[str]
    timestamps: list[int]
    """Never falling, and all 0 if the training data had no times."""
    types: list[str]


def encode_imported(history: TrainingHistory, created: int) -> bytes:
    timestamps = accumulate((timestamp or 0 for _, timestamp, _ in history), max)
    items, types = [item for item, _, _ in history], [kind for _, _, kind in history]
    return orjson.dumps([created, items, list(timestamps), types])


def decode_steps(stored: Sequence[StoredHistory]) -> list[Step]:
    """The posted events, oldest first. One that a session and its user both hold appears once."""
    rows = orjson.loads(b"[%b]" % b",".join(history.steps for history in stored if history.steps))
    return sorted(dict.fromkeys(map(Step._make, rows)))


async def read_history(store: Store, visitors: Sequence[Visitor]) -> list[str]:
    """The item ids of a session, a user or both together, oldest first."""
    stored = await store.histories(visitors)
    steps = decode_steps(stored)
    for history in stored:
        if history.imported:
            return join(Imported(*orjson.loads(history.imported)), steps)[-MAX_HISTORY:]
    return [step.item_id for step in steps[-MAX_HISTORY:]]


def join(imported: Imported, steps: list[Step]) -> list[str]:
    if not steps:
        return imported.items
    earlier = [step for step in steps if step.timestamp <= imported.created]
    missing = _missing_by_time if any(imported.timestamps) else _missing_by_order
    added = missing(imported, earlier) + steps[len(earlier) :]
    timeline = [*zip(imported.timestamps, imported.items, strict=True)]
    timeline += [(step.timestamp, step.item_id) for step in added]
    return [item for _, item in sorted(timeline, key=itemgetter(0))]


def _missing_by_time(imported: Imported, steps: list[Step]) -> list[Step]:
    """The steps left when each imported event has claimed at most one, of its item and near its time."""
    unclaimed: dict[str, deque[int]] = {step.item_id: deque() for step in steps}
    for item, timestamp in zip(imported.items, imported.timestamps, strict=True):
        if item in unclaimed:
            unclaimed[item].append(timestamp)
    missing = []
    for step in steps:
        times = unclaimed[step.item_id]
        while times and times[0] < step.timestamp - SAME_EVENT_GAP:
            times.popleft()
        if times and times[0] <= step.timestamp + SAME_EVENT_GAP:
            times.popleft()
        else:
            missing.append(step)
    return missing


def _missing_by_order(imported: Imported, steps: list[Step]) -> list[Step]:
    """The steps left after the longest opening run of them with which the imported history ends."""
    items = [step.item_id for step in steps]
    for overlap in range(min(len(items), len(imported.items)), 0, -1):
        if imported.items[-overlap] == items[0] and imported.items[-overlap:] == items[:overlap]:
            return steps[overlap:]
    return steps

"""The events that arrived last: from the log and, where that was trimmed, the newest archive files."""

import asyncio
import math
from pathlib import Path

from app.store.archive_files import events_of, newest_files, read_columns
from app.store.events import Event
from app.store.interface import Store

MOST_FILES = 10
"""A quiet site has few events in each, and the console asks every few seconds."""


async def latest_events(store: Store, archive: Path, count: int) -> dict[int, Event]:
    """By position, newest first."""
    # The log is read first, since whatever it lacks by then is sure to be in the archive.
    found = {entry.position: Event.decode(entry.record) for entry in await store.read_latest(count)}
    if missing := count - len(found):
        found |= await asyncio.to_thread(_archived, archive, min(found, default=math.inf), missing)
    return found


def _archived(archive: Path, before: float, count: int) -> dict[int, Event]:
    found: dict[int, Event] = {}
    for file in newest_files(archive, MOST_FILES):
        rows = read_columns(file)
        found |= events_of(rows.filter(rows["position"] < before).tail(count - len(found)))
        if len(found) == count:
            break
    return dict(sorted(found.items(), reverse=True))

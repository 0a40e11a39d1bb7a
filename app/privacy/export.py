"""All that Segue holds of one user or session."""

from datetime import datetime
from typing import Any

from app.bundle.manifest import owner_hash
from app.privacy.traces import rows_of, sessions_of
from app.release import Release
from app.settings import Settings
from app.store.events import datetime_of
from app.store.interface import Store, Stream
from app.visitors import Visitor

POSTED_FIELDS = ("item_id", "type", "session_id", "user_id", "event_id", "value", "recommendation_id")
EXPOSED_FIELDS = ("recommendation_id", "experiment_id", "arm", "items")


async def export_visitor(
    visitor: Visitor, store: Store, release: Release, settings: Settings
) -> dict[str, Any]:
    """In the shape of `Export`."""
    sessions = await sessions_of(store, settings, visitor)

    async def own(stream: Stream, fields: tuple[str, ...]) -> list[dict[str, Any]]:
        return [
            {name: row[name] for name in fields} | {"timestamp": _time(row["timestamp"])}
            for row in await rows_of(store, settings, stream, visitor, sessions)
            if visitor.owns(row["user_id"])
            and not release.tombstones.cover_ids(row["session_id"], row["user_id"], row["timestamp"])
        ]

    history = release.without_deleted([visitor], await release.read_history([visitor]))
    return {
        "history": [
            {"item_id": item, "type": kind, "timestamp": _time(time)} for time, item, kind in history
        ],
        "events": await own("events", POSTED_FIELDS),
        "exposures": await own("exposures", EXPOSED_FIELDS),
        "remembered": _remembered(visitor, release),
    }


def _remembered(visitor: Visitor, release: Release) -> list[dict[str, Any]]:
    known = release.engine.knowledge
    memory, owner = known.memories.stored, owner_hash(known.manifest.salt, visitor)
    rows = [] if owner in known.memories.erased else (memory.owners == owner).nonzero()[0].tolist()
    return [
        {"item_id": known.names.id(memory.items[row]), "timestamp": _time(int(memory.timestamps[row]))}
        for row in rows
    ]


def _time(timestamp: int) -> datetime | None:
    """None for an event of a file that had no times."""
    return datetime_of(timestamp) if timestamp > 0 else None

"""Copies a version's training users into the store, so that they are known by their id from the start."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from uuid import uuid4

from app.store.events import SECOND
from app.store.history import TrainingHistory, encode_imported
from app.store.interface import Store

USERS_PER_WRITE = 200
"""Few enough that other writers are not kept waiting, even if every history is full."""

LEASE_SECONDS = 10
"""Renewed at every write, so it is only how long a crash delays the next attempt."""

POLL_SECONDS = 0.1
"""A worker that waits for another's import should be ready soon after it."""

Users = Iterator[tuple[str, TrainingHistory]]


async def import_users(store: Store, version: str, created: datetime, users: Callable[[], Users]) -> None:
    """Returns once this worker or another has imported the version. Importing twice is harmless."""
    name, holder = f"import:{version}", uuid4().hex
    trained_at = round(created.timestamp() * SECOND)
    remaining: Users | None = None
    while await store.document(name) is None:
        if not await store.lease(name, holder, LEASE_SECONDS):
            await asyncio.sleep(POLL_SECONDS)
            continue
        remaining = remaining or users()
        if histories := await asyncio.to_thread(_encode_next, remaining, trained_at):
            await store.put_imported(histories)
        else:
            await store.put_document(name, b"done")


def _encode_next(users: Users, trained_at: int) -> dict[str, bytes]:
    return {user: encode_imported(history, trained_at) for user, history in islice(users, USERS_PER_WRITE)}

"""Turns a posted batch into events for the log, and sets aside those that are faulty."""

from pydantic import ValidationError

from app.api.auth import Caller
from app.api.schemas.common import describe
from app.api.schemas.events import EventsRequest, PostedEvent, Rejection
from app.privacy.tombstones import Tombstones
from app.store.events import Event, digest, microseconds, now


def sift(batch: EventsRequest, caller: Caller, tombstones: Tombstones) -> tuple[list[Event], list[Rejection]]:
    """An event for a visitor whom the caller may not speak for fails the whole batch."""
    events, rejected = [], []
    received, is_trusted = now(), caller.trusted
    for index, fields in enumerate(batch.events):
        try:
            posted = PostedEvent.model_validate(fields)
        except ValidationError as error:
            rejected.append(Rejection(index=index, error=describe(error)))
            continue
        if not is_trusted:
            caller.require(posted.visitors)
        event = _event(posted, caller, received)
        if not (batch.consent and posted.consent):
            rejected.append(Rejection(index=index, error="consent: It is false, so nothing is stored"))
        elif posted.value is not None and not is_trusted:
            rejected.append(Rejection(index=index, error="value: Revenue needs the server key"))
        elif posted.timestamp and tombstones.cover(event):
            rejected.append(
                Rejection(index=index, error="timestamp: The visitor has been deleted since then")
            )
        else:
            events.append(event)
    return events, rejected


def _event(posted: PostedEvent, caller: Caller, received: int) -> Event:
    time, event_id = microseconds(posted.timestamp) if posted.timestamp else None, posted.event_id
    if event_id is None and time is not None:
        # With its time, an event's content tells a retry from a repeat. Without, nothing can.
        content = (posted.user_id, posted.item_id, posted.type, posted.value, posted.recommendation_id)
        event_id = digest(time, *content).hex()
    return Event(
        item_id=posted.item_id or "",
        # A browser whose clock is ahead would otherwise pin its event to the end of the history.
        timestamp=received if time is None else min(time, received),
        session_id=posted.session_id,
        user_id=posted.user_id,
        type=posted.type,
        event_id=event_id,
        value=posted.value,
        recommendation_id=posted.recommendation_id,
        trusted=caller.trusted,
        sender=caller.sender,
    )

"""The shapes of `/events`."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SkipValidation, StrictBool, WithJsonSchema, model_validator

from app.api.schemas.common import FromVisitor, Id, Shape
from app.store.events import EPOCH
from app.weights import LOGIN, plain_type

MAX_EVENTS = 1_000
MAX_TYPE_LENGTH = 64


def _since_1970(time: datetime) -> datetime:
    time = time if time.tzinfo else time.replace(tzinfo=UTC)
    if time < EPOCH:
        raise ValueError("A time should be in 1970 or later")
    return time


Time = Annotated[
    datetime,
    AfterValidator(_since_1970),
    WithJsonSchema({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number", "minimum": 0}]}),
]


class PostedEvent(FromVisitor):
    item_id: Id | None = None
    """Only a `login` needs none."""
    event_id: Id | None = None
    """Makes a retry safe. It needs to be unique only for this visitor."""
    type: str = Field("view", min_length=1, max_length=MAX_TYPE_LENGTH)
    """It decides the event's weight. A `dislike` keeps the item from the visitor."""
    timestamp: Time | None = None
    """ISO 8601, or seconds or milliseconds since 1970. Left out or in the future, it is the present."""
    value: float | None = Field(None, strict=True, allow_inf_nan=False)
    """Revenue. Needs the server key."""
    recommendation_id: Id | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.session_id or self.user_id):
            raise ValueError("An event needs a session_id, a user_id or both")
        if self.item_id is None and plain_type(self.type) != LOGIN:
            raise ValueError("item_id: Field required")
        if self.item_id is None and len(self.visitors) < 2:
            raise ValueError("A login needs both a session_id and a user_id")
        return self


class EventsRequest(Shape):
    events: list[SkipValidation[PostedEvent]] = Field(max_length=MAX_EVENTS)
    """Each is checked on its own, so that a faulty one does not hold up the rest."""
    consent: StrictBool = True
    """If false, none of them is stored."""


class Rejection(Shape):
    index: int
    error: str


class Receipt(Shape):
    accepted: int
    duplicates: int
    rejected: list[Rejection]

"""The shapes of requests and answers."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    SkipValidation,
    StrictBool,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import core_schema

from app.engine.query import MAX_COUNT, ModelName, Query
from app.service import Reason
from app.store.events import visitors_of
from app.visitors import MAX_HISTORY, MAX_ID_LENGTH, Visitor

MAX_EVENTS = 1_000
MAX_TYPE_LENGTH = 64
EPOCH = datetime.fromtimestamp(0, UTC)

# Written for pydantic-core, so that a long history is checked with no call into Python.
_text = core_schema.str_schema(strict=True, min_length=1, max_length=MAX_ID_LENGTH)
_integer = core_schema.chain_schema(
    [core_schema.int_schema(strict=True), core_schema.no_info_plain_validator_function(str), _text]
)
_id = core_schema.union_schema(
    [_text, _integer],
    mode="left_to_right",
    custom_error_type="id",
    custom_error_message=f"An id should be an integer, or a string of 1 to {MAX_ID_LENGTH} characters",
)
Id = Annotated[
    str,
    GetPydanticSchema(lambda *_: _id),
    WithJsonSchema(
        {"anyOf": [{"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}, {"type": "integer"}]}
    ),
]
Ids = Annotated[list[Id], Field(max_length=MAX_HISTORY, fail_fast=True)]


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


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class FromVisitor(Shape):
    session_id: Id | None = None
    """Without a key or token, this must be a random (version 4) UUID."""
    user_id: Id | None = None
    """Needs the server key, or a token for this user."""

    @property
    def visitors(self) -> list[Visitor]:
        return visitors_of(self.session_id, self.user_id)


class RecommendRequest(FromVisitor):
    history: Ids | None = None
    """Item ids, oldest first. If given, it is used in place of the stored history."""
    count: int = Field(10, ge=1, le=MAX_COUNT, strict=True)
    model: ModelName | None = None
    """Left out, it is `blend`."""
    exclude_seen: StrictBool | None = None
    """Whether to leave out the items of the history. Left out, it follows the training data."""
    exclude: Ids | None = None
    """Items to keep out of the answer."""
    only: Ids | None = None
    """The items that the answer may hold."""
    explain: StrictBool | None = None
    """Whether to say why each item is there. The admin key also gets the retrieved sessions."""

    def query(self, trusted: bool) -> Query:
        return Query(
            history=self.history or (),
            count=self.count,
            model=self.model or "blend",
            exclude_seen=self.exclude_seen,
            visitors=self.visitors,
            exclude=self.exclude or (),
            only=self.only,
            explain=bool(self.explain),
            trusted=trusted,
        )


class Named(Shape):
    item_id: str
    title: str | None = None
    """Present if the catalogue has one."""


class Cause(Named):
    effect: float
    """How much of its lead over the other candidates the item would lose without this one."""


class Part(Shape):
    score: float
    """What it adds to the baseline."""
    share: float
    """Its size, as a share of all the parts' sizes."""


class Explanation(Shape):
    because: list[Cause]
    """Up to 3 items of the history, strongest first."""
    similar_sessions: int | None
    """How many retrieved sessions hold the item. Without the admin key, it is null below 5."""
    baseline: float
    """The candidates' mean score. With the parts it adds up to the item's."""
    parts: dict[str, Part]


class Item(Named):
    score: float
    explanation: Explanation | None = None


class Selected(Named):
    weight: float


class RetrievedSession(Shape):
    similarity: float
    weight: float
    """The sum of its items' weights."""
    match: int
    """The place in `items` at which the session was like this visitor's."""
    items: list[Selected]


class Recommendation(Shape):
    recommendation_id: str
    """Send it with the events that this list leads to."""
    items: list[Item]
    model: ModelName
    """The model that answered."""
    model_version: str
    variant: str | None
    fallback: Reason | None
    """Why a simpler model answered, if one did."""
    unknown_items: list[str]
    """The items of the history that this version does not know."""
    next_cursor: str | None
    retrieved_sessions: list[RetrievedSession] | None = None
    """Present with `explain` and the admin key."""


class PostedEvent(FromVisitor):
    item_id: Id
    event_id: Id | None = None
    """Makes a retry safe. It needs to be unique only for this visitor."""
    type: str = Field("view", min_length=1, max_length=MAX_TYPE_LENGTH)
    timestamp: Time | None = None
    """ISO 8601, or seconds or milliseconds since 1970. Left out or in the future, it is the present."""
    value: float | None = Field(None, strict=True, allow_inf_nan=False)
    """Revenue. Needs the server key."""
    recommendation_id: Id | None = None

    @model_validator(mode="after")
    def _has_a_visitor(self) -> Self:
        if not self.visitors:
            raise ValueError("An event needs a session_id, a user_id or both")
        return self

    @property
    def microseconds(self) -> int | None:
        return None if self.timestamp is None else (self.timestamp - EPOCH) // timedelta(microseconds=1)


class EventsRequest(Shape):
    events: list[SkipValidation[PostedEvent]] = Field(max_length=MAX_EVENTS)
    """Each is checked on its own, so that a faulty one does not hold up the rest."""


class Rejection(Shape):
    index: int
    error: str


class Receipt(Shape):
    accepted: int
    duplicates: int
    rejected: list[Rejection]


class Fault(Shape):
    code: str
    message: str


class Failure(Shape):
    error: Fault

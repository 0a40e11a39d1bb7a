"""What the shapes of all routes are made of."""

from typing import Annotated

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    StrictBool,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import core_schema

from app.store.events import visitors_of
from app.visitors import MAX_HISTORY, MAX_ID_LENGTH, Visitor

MAX_PROBLEMS = 5
MAX_NAME_LENGTH = 80
"""Together these keep a message short, whatever the request held."""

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


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class FromVisitor(Shape):
    session_id: Id | None = None
    """Without a key or token, this must be a random (version 4) UUID."""
    user_id: Id | None = None
    """Needs the server key, or a token for this user."""
    consent: StrictBool = True
    """If false, nothing of the visitor is stored or looked up."""

    @property
    def visitors(self) -> list[Visitor]:
        return visitors_of(self.session_id, self.user_id)


class Fault(Shape):
    code: str
    message: str


class Failure(Shape):
    error: Fault


def describe(error: ValidationError) -> str:
    """Names each faulty field and says what is wrong with it."""
    problems = []
    for problem in error.errors(include_url=False, include_input=False)[:MAX_PROBLEMS]:
        field = ".".join(map(str, problem["loc"]))[:MAX_NAME_LENGTH]
        reason = "Unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append(f"{field}: " * bool(field) + reason.removeprefix("Value error, "))
    return "; ".join(problems)

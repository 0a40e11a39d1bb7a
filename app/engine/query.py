"""What the engine is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from app.visitors import Visitor

ModelName = Literal["blend", "ruel", "issr", "covisit", "popular"]
MODELS: tuple[ModelName, ...] = get_args(ModelName)

Fallback = Literal["empty_history", "unknown_history", "no_neighbours"]

MAX_COUNT = 500


@dataclass(frozen=True, slots=True)
class Query:
    history: Sequence[str]
    """Item ids, oldest first."""
    count: int = 10
    model: ModelName = "blend"
    exclude_seen: bool | None = None
    """Left out, it follows the training data."""
    visitors: Sequence[Visitor] = ()
    """Whose history this is, so that their own remembered rows are not retrieved."""
    exclude: Sequence[str] = ()
    """More items to keep out of the answer."""


class RankedItem(NamedTuple):
    item_id: str
    score: float
    title: str | None


@dataclass(frozen=True, slots=True)
class Ranking:
    items: list[RankedItem]
    model: ModelName
    """The model that answered, which is not the one asked for if `fallback` is set."""
    fallback: Fallback | None
    unknown_items: list[str]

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
    only: Sequence[str] | None = None
    """The items that the answer may hold."""
    explain: bool = False
    trusted: bool = True
    """Whether the history can be taken to be the visitor's own, so that private items in it count."""


class RankedItem(NamedTuple):
    item_id: str
    score: float
    title: str | None
    explanation: "Explanation | None" = None


class Part(NamedTuple):
    score: float
    """What it adds to the baseline."""
    share: float
    """Its size, as a share of all the parts' sizes."""


class Explanation(NamedTuple):
    because: list[RankedItem]
    """Items of the history, each scored by what the explained item would lose without it."""
    similar_sessions: int | None
    """How many of the retrieved sessions vote for the item. None if the model retrieves nothing."""
    baseline: float
    """The candidates' mean score."""
    parts: dict[str, Part]


class RetrievedSession(NamedTuple):
    similarity: float
    weight: float
    match: int
    """The place in `items` that was found to be like the visitor."""
    items: list[RankedItem]
    """Each scored by the selector's weight."""


@dataclass(frozen=True, slots=True)
class Ranking:
    items: list[RankedItem]
    model: ModelName
    """The model that answered, which is not the one asked for if `fallback` is set."""
    fallback: Fallback | None
    unknown_items: list[str]
    version: str
    sessions: list[RetrievedSession]
    """Other visitors' browsing, if the query asked for explanations."""

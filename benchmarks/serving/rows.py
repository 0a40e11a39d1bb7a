"""The rows of the table: which service is asked, and how a history becomes its request."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from benchmarks.serving.shop import SCENARIO, Shop

Name = Literal[
    "pytorch",
    "rectools",
    "empty",
    "blend",
    "redis",
    "sqlite",
    "experiment",
    "rules",
    "selective",
    "explain",
    "ruel",
    "issr",
    "covisit",
    "popular",
    "similar",
]
ServiceName = Literal["pytorch", "rectools", "empty", "segue", "segue on Redis"]
Body = dict[str, Any]


class Row(NamedTuple):
    title: str
    service: ServiceName = "segue"
    is_paced: bool = False
    """Whether it is also timed at fixed arrival rates."""
    is_headline: bool = False
    """Such rows are timed in every round, one straight after another."""
    model: str = "blend"
    path: str = "/recommend"
    by_session: bool = False
    fields: Callable[[Shop], Body] | None = None
    """What all its requests have in common."""
    body: Callable[[list[str]], Body] = lambda history: {"history": history}


def _rules(shop: Shop) -> Body:
    boost = {"filter": shop.cheapest(0.02), "factor": 2}
    return {"filter": shop.cheapest(0.1), "boost": [boost], "caps": {"brand": 2}, "attributes": ["price"]}


def _selective(shop: Shop) -> Body:
    """It passes about 50 of 3,000 items, or 1,000 of a million."""
    return {"filter": shop.cheapest(shop.items**-0.5)}


def _model(name: str) -> Row:
    return Row(name, model=name, fields=lambda _: {"model": name})


ROWS: dict[Name, Row] = {
    "pytorch": Row("plain PyTorch", "pytorch", is_paced=True, is_headline=True),
    "rectools": Row("RecTools", "rectools", is_paced=True),
    "empty": Row("empty FastAPI route", "empty", is_paced=True),
    "blend": Row("blend", is_paced=True, is_headline=True),
    "redis": Row(
        "blend by session, Redis", "segue on Redis", is_paced=True, is_headline=True, by_session=True
    ),
    "sqlite": Row("blend by session, SQLite", by_session=True),
    "experiment": Row(
        "blend in an experiment",
        body=lambda history: {"history": history, "session_id": "-".join(history[-5:]), "scenario": SCENARIO},
    ),
    "rules": Row("blend with rules", fields=_rules),
    "selective": Row("blend with a selective filter", fields=_selective),
    "explain": Row("blend with explain", fields=lambda _: {"explain": True}),
    "ruel": _model("ruel"),
    "issr": _model("issr"),
    "covisit": _model("covisit"),
    "popular": _model("popular"),
    "similar": Row(
        "/similar",
        model="similar",
        path="/similar",
        body=lambda history: {"item_id": history[-1], "exclude": history[:-1]},
    ),
}

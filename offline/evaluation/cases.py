"""What a model is asked in a test, and the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from app.visitors import MAX_HISTORY, Visitor

STEP = pl.int_range(pl.len()).over("sequence")
"""In a frame from `by_visitor`, how many of the visitor's events precede this one."""

WANTED_CASES = 5_000
"""With fewer sessions than this, each gives several prefixes. That steadies its mean without moving it."""


@dataclass(frozen=True)
class Case:
    visitors: Sequence[Visitor]
    """The visitor, then any sessions from before they logged in."""
    history: Sequence[str]
    targets: Sequence[str]
    """What came next, in order and each once."""


def cases_at(events: pl.DataFrame, chosen: pl.Expr, *, to_end: bool = False) -> list[Case]:
    """A case for each chosen row of a frame from `by_visitor`: its item, or all from there on, is wanted."""
    items = events["item_id"].to_list()
    anonymous = pl.col("session_id").filter(pl.col("is_user") & pl.col("user_id").is_null())
    sessions = dict(events.group_by("sequence").agg(anonymous.unique(maintain_order=True)).rows())
    rows = (
        events.with_row_index("row")
        .with_columns(step=STEP, left=pl.len().over("sequence") - STEP if to_end else 1)
        .filter(chosen)
    )
    return [
        Case(
            [Visitor("user" if is_user else "session", id), *(Visitor("session", s) for s in sessions[key])],
            items[row - min(step, MAX_HISTORY) : row],
            list(dict.fromkeys(items[row : row + left])),
        )
        for key, is_user, id, row, step, left in rows[
            "sequence", "is_user", "id", "row", "step", "left"
        ].rows()
    ]


def random_prefixes(events: pl.DataFrame, tests: pl.Expr, seed: int) -> list[Case]:
    """Cases from every session that `tests` touches. A user's events with no session count as one."""
    session = ("sequence", "session_id")
    events = events.with_columns(eligible=tests & (STEP > 0), draw=pl.int_range(pl.len()).shuffle(seed))
    each = max(1, WANTED_CASES // max(1, events.filter("eligible").n_unique(session)))
    return cases_at(events, pl.col("eligible") & (pl.col("draw").rank().over(*session, "eligible") <= each))

"""Telling whose each event is, and which browsing rows are the site's own events over again."""

import polars as pl


def by_visitor(events: pl.DataFrame) -> pl.DataFrame:
    """The events, grouped by visitor and in time order. Among equal or absent times, row order decides.

    Each gains its visitor's `is_user` and `id`, its `order` in time, and a number for its `sequence`.
    """
    # As in the service, a session's anonymous events belong to the user who logged in during it.
    logins = events.select("session_id", login="user_id").drop_nulls().unique()
    owner = pl.coalesce("user_id", "login")
    return (
        events.sort("timestamp", maintain_order=True)
        .join(logins.unique("session_id", keep="none"), "session_id", "left", maintain_order="left")
        .with_columns(is_user=owner.is_not_null(), id=pl.coalesce(owner, "session_id"))
        .drop("login")
        .with_row_index("order")
        .with_columns(sequence=pl.col("order").min().over("is_user", "id"))
        .sort("sequence", maintain_order=True)
    )


def without_copies(browsing: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """A site's analytics usually hold its users' visits too. Kept, they would leak every held-out event.

    A step from one item to the next is a copy if the events have it at the same two times, and either
    those times differ or an id is the same. Less than that happens by chance.
    """
    theirs, ours = _steps(browsing.with_row_index("row"), "row"), _steps(events)
    step = ["item_id", "timestamp", "next_item_id", "next_timestamp"]
    timed = pl.col("timestamp") != pl.col("next_timestamp")
    copies = pl.concat(
        theirs.filter(telling).join(ours, on=step + ids, how="semi", nulls_equal=True)
        for telling, ids in [
            (timed, []),
            (pl.lit(True), ["id"]),
            (pl.col("session_id").is_not_null(), ["session_id"]),
        ]
    )
    return browsing.remove(
        pl.int_range(pl.len()).is_in(pl.concat([copies["row"], copies["next_row"]]).implode())
    )


def _steps(events: pl.DataFrame, *carried: str) -> pl.DataFrame:
    following = pl.col("sequence", "item_id", "timestamp", *carried).shift(-1).name.prefix("next_")
    return by_visitor(events).with_columns(following).filter(pl.col("sequence") == pl.col("next_sequence"))

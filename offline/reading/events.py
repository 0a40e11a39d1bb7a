"""Reads a file of events or of browsing sessions."""

from pathlib import Path

import polars as pl

from offline.reading.columns import EventColumns, known_names, match_columns, not_found, with_split_time
from offline.reading.formats import open_table
from offline.reading.ids import clean_ids, settle_guests, settle_placeholders
from offline.reading.rows import Reading, Rows
from offline.reading.source import Source
from offline.reading.table import null_if_empty
from offline.reading.times import read_times, settle_day

DEFAULT_TYPE = "view"


def read_events(path: Path, columns: EventColumns = EventColumns(), option_prefix: str = "") -> Reading:  # noqa: B008
    """The events in file order, as `user_id`, `session_id`, `item_id`, `timestamp` and `type`.

    Each has an item, and a user or a session. Timestamps are microseconds since the epoch: all null if
    the file has none, otherwise never. With `option_prefix="browsing-"`, messages name
    `--browsing-item-column` in place of `--item-column`.
    """
    source = Source(path, option_prefix, columns.encoding)
    chosen = {
        "user": columns.user_column,
        "session": columns.session_column,
        "item": columns.item_column,
        "time": columns.time_column,
        "type": columns.type_column,
    }
    table = open_table(source, known_names(chosen))
    found = _find_columns(source, table.names, chosen)
    rows = Rows(source, table, found)
    _read_ids(rows)
    if "day" in found:
        settle_day(rows, time_was_chosen=columns.time_column is not None)
    read_times(rows, columns.time_format)

    def cells(role: str) -> pl.Expr:
        return pl.col(role) if role in found else pl.lit(None, pl.String)

    written = cells("type").drop_nulls().unique(maintain_order=True)
    tidied = null_if_empty(written.str.strip_chars().str.to_lowercase().str.normalize("NFC"))
    kind = cells("type").replace(written, tidied).fill_null(DEFAULT_TYPE)
    frame = rows.frame.select(
        user_id=cells("user"), session_id=cells("session"), item_id="item", timestamp="timestamp", type=kind
    )
    return rows.reading(frame, "event")


def _find_columns(source: Source, names: list[str], chosen: dict[str, str | None]) -> dict[str, str]:
    found = match_columns(source, names, chosen)
    missing = {}
    if "item" not in found:
        missing["item ids"] = source.option("item-column")
    if "user" not in found and "session" not in found:
        missing["user or session ids"] = (
            f"{source.option('user-column')} or {source.option('session-column')}"
        )
    if missing:
        raise not_found(source, names, missing)
    return with_split_time(found, names)


def _read_ids(rows: Rows) -> None:
    visitors = [role for role in ("user", "session") if role in rows.columns]
    for role in (*visitors, "item"):
        settle_placeholders(rows, role, optional=role != "item" and len(visitors) == 2)
        clean_ids(rows, role)
    if len(visitors) == 2:
        settle_guests(rows)
    elif visitors == ["user"] and rows.frame["user"].has_nulls():
        option = rows.source.option("session-column")
        rows.note(f"To keep the rows that have no user, name a column of anonymous ids with {option}.")
    for roles in (["item"], visitors):
        rows.drop(
            pl.all_horizontal(pl.col(roles).is_null()),
            f"no id in {' or '.join(repr(rows.columns[role]) for role in roles)}",
            f"Fill it in, or choose another column with {rows.source.option(roles[0])}-column.",
        )

"""Lists as the rows of a CSV or Parquet file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from app.catalogue.items import value_of
from app.catalogue.values import SEPARATOR
from app.errors import SegueError
from offline.batch.lists import Chunk
from offline.drafts import FORMULA, PARQUET

RECOMMENDATION = {
    "rank": pl.Int32,
    "item_id": pl.String,
    "score": pl.Float64,
    "title": pl.String,
    "model": pl.String,
    "fallback": pl.String,
}

NUMBER = r"^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$"
"""It may start as a formula does, but there is nothing in it to run."""


def check_format(out: Path) -> None:
    if not out.name.lower().endswith((".csv", ".csv.gz", *PARQUET)):
        raise SegueError(f"{out}: end --out in .csv, .csv.gz or .parquet, which chooses the format.")


class ListTable:
    """Parquet has the attributes as one JSON object. CSV has a column for each, as mailing tools want."""

    def __init__(self, id_columns: Sequence[str], attributes: Sequence[str], suffix: str) -> None:
        self._id_columns, self._attributes, self._is_csv = id_columns, attributes, suffix not in PARQUET
        spread = [f"attributes.{name}" for name in attributes]
        last = spread if self._is_csv or not attributes else ["attributes"]
        self._schema = dict.fromkeys(id_columns, pl.String) | RECOMMENDATION | dict.fromkeys(last, pl.String)
        self.marked = 0
        """How many cells have been marked as text so far."""

    def rows(self, chunk: Chunk) -> pl.DataFrame:
        rows = []
        for subject, ranking in chunk:
            ids = [subject.id if column == subject.column else None for column in self._id_columns]
            for rank, item in enumerate(ranking.items, 1):
                cells = rank, item.item_id, item.score, item.title, ranking.model, ranking.fallback
                rows.append((*ids, *cells, *self._attribute_cells(item.attributes or {})))
        frame = pl.DataFrame(rows, self._schema, orient="row")
        return self._without_formulas(frame) if self._is_csv else frame

    def _attribute_cells(self, attributes: Mapping[str, Any]) -> list[str | None]:
        if not self._attributes:
            return []
        if self._is_csv:
            return [_cell(value_of(name, attributes)) for name in self._attributes]
        return [orjson.dumps(attributes).decode()]

    def _without_formulas(self, frame: pl.DataFrame) -> pl.DataFrame:
        text = pl.col(pl.String)
        would_run = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
        self.marked += sum(frame.select(would_run.sum()).row(0))
        return frame.with_columns(pl.when(would_run).then("'" + text).otherwise(text).name.keep())


def _cell(value: Any) -> str | None:
    if isinstance(value, list):
        return SEPARATOR.join(filter(None, map(_cell, value)))
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()

"""What every file format offers the readers: named columns, and their cells a block at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import polars as pl

MAX_COLUMNS = 2_000
"""Several times the widest analytics exports."""

FAULT = pl.Enum(["ragged", "not a record"])
"""Why a row's cells cannot be trusted: there are too many, or it is a footer or a repeated header."""

NESTED = "holds lists or records. Flatten it to one value a row, or choose another column."

NO_FAULT = pl.lit(None, FAULT).alias("fault")


class Table(Protocol):
    names: list[str]
    description: str

    def blocks(self, columns: Mapping[str, str], attributes: Sequence[str] | None) -> Iterator[pl.DataFrame]:
        """Frames in file order, with `row`, `fault` and each of `columns` (role to name) under its role.

        Cells are text, or null where empty; only a Parquet time may be a Datetime. The columns named
        in `attributes` come as one JSON object, under that name.
        """


def json_object(cells: Mapping[str, pl.Expr]) -> pl.Expr:
    fields = [cell.alias(name) for name, cell in cells.items()]
    encoded = pl.struct(fields).struct.json_encode() if fields else pl.lit("{}")
    return encoded.alias("attributes")


def null_if_empty(text: pl.Expr) -> pl.Expr:
    return pl.when(text != "").then(text)

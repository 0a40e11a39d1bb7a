"""A file's rows on their way to a clean frame, with an account of all that was dropped or assumed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from offline.reading.columns import listed
from offline.reading.source import Source
from offline.reading.table import Table

MAX_DAMAGED_SHARE = 0.1
"""A fault that is commoner than this is a misunderstanding of the file, not dirt in it."""

ALWAYS_TOLERATED = 2
"""Damaged rows that even a tiny file may have, such as a row of units under the header."""


@dataclass(frozen=True)
class Reading:
    frame: pl.DataFrame
    lines: tuple[str, ...]

    def summary(self) -> list[str]:
        """What was read, which column was taken for what, and what was dropped and why."""
        return list(self.lines)


class Rows:
    """The cells of the chosen columns, each under its role, beside `row`: the place in the file."""

    def __init__(
        self,
        source: Source,
        table: Table,
        columns: Mapping[str, str],
        attributes: Sequence[str] | None = None,
    ) -> None:
        self.source = source
        self.columns = dict(columns)
        self._names = [name for name in table.names if name not in (attributes or ())]
        self._description = table.description
        self._notes: list[str] = []
        self.frame = pl.concat(table.blocks(columns, attributes), rechunk=False)
        if self.frame.is_empty():
            raise source.error("there are no rows below the header. Check the export that made it.")
        self.drop(
            pl.col("fault") == "not a record",
            "only a remark, a total or the header again",
            "Check that the rows use the same separator as the header.",
            damage=True,
        )
        self.drop(
            pl.col("fault") == "ragged",
            f"more than {len(table.names)} cells",
            "Put quotes around cells that contain the separator, and name every column in the header.",
            damage=True,
        )

    def note(self, line: str) -> None:
        self._notes.append(line)

    def drop(self, condition: pl.Expr | pl.Series, reason: str, fix: str, *, damage: bool = False) -> None:
        """Drops the rows that have `reason`. Refuses the file if none is left, or if `damage` is common."""
        mask = self.frame.select(condition.fill_null(False)).to_series()
        dropped = self.frame["row"].filter(mask)
        if dropped.is_empty():
            return
        total = self.frame.height
        tolerated = max(ALWAYS_TOLERATED, MAX_DAMAGED_SHARE * total) if damage else total
        if len(dropped) > tolerated or len(dropped) == total:
            raise self.source.error(
                f"{reason}, in {len(dropped):,} of {counted(total, 'row')}. {fix}", dropped[0]
            )
        first = ", ".join(map(str, dropped.head(3))) + (", ..." if len(dropped) > 3 else "")
        places = f"row {first}" if len(dropped) == 1 else f"rows {first}"
        self.note(f"Dropped {counted(len(dropped), 'row')} with {reason} ({places}).")
        self.frame = self.frame.filter(~mask)

    def reading(self, frame: pl.DataFrame, noun: str) -> Reading:
        taken = ", ".join(f"{listed([name])} as {role}" for role, name in self.columns.items())
        opening = f"Read {counted(frame.height, noun)} from {self.source.path} ({self._description})."
        lines = [opening, f"Took {taken}."]
        if ignored := [name for name in self._names if name not in self.columns.values()]:
            lines.append(f"Ignored {listed(ignored)}.")
        return Reading(frame, (*lines, *self._notes))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

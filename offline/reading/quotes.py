"""Splits delimited text in which cells may be quoted. A quote that does not enclose a whole cell is text."""

import re
from collections.abc import Iterator

import polars as pl

from offline.reading.source import MAX_LINE

UNIT = "\x1f"
"""ASCII's unit separator, which stands between cells once their quotes are gone."""


class Quoting:
    """Neither polars's CSV parser nor Python's keeps the quotes of `"Great Performances" Cats`."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        # Tab files are often written with no quoting. Two stray quotes there must not join their rows.
        inside = _without("\t") + "|" + _without("\n") if separator == "\t" else _without("")
        self._opened = f' *"(?:{inside})'
        self._quoted = f'{self._opened}" *'
        self._end = f"[{separator}\n]"
        self._bare = f"[^{separator}\n]*"

    def cells(self, line: str) -> list[str]:
        found = re.findall(f"(?:({self._quoted})|({self._bare})){self._end}", f"{line}\n")
        return [quoted.strip(" ")[1:-1].replace('""', '"') or bare for quoted, bare in found]

    def records(self, blocks: Iterator[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, str]]:
        """Blocks with one record in each `line`, and the separator at which it can simply be split."""
        held: list[pl.DataFrame] = []
        for block in blocks:
            lines, held = pl.concat([*held, block]), []
            if not lines["line"].str.contains('"', literal=True).any():
                yield lines, self._separator
                continue
            cells = self._split(lines, may_go_on=True)
            records = self._join(cells, lines)
            if not re.fullmatch(self._opened, cells[-1]):
                yield records, UNIT
            elif len(cells[-1]) <= MAX_LINE:
                # The block may end inside a quoted cell, so its last record waits for the next.
                held = [lines.filter(pl.col("row") >= records["row"][-1])]
                yield records.head(-1), UNIT
            else:
                yield self._join(self._split(lines), lines), UNIT
        for lines in held:
            yield self._join(self._split(lines), lines), UNIT

    def _split(self, lines: pl.DataFrame, *, may_go_on: bool = False) -> pl.Series:
        """Every cell as it was written, with the separator or line break that ends it."""
        unfinished = f"{self._opened}$|" if may_go_on else ""
        pattern = f"{self._quoted}{self._end}|{unfinished}{self._bare}{self._end}"
        return (lines["line"].str.join("\n") + "\n").str.extract_all(pattern).item()

    def _join(self, cells: pl.Series, lines: pl.DataFrame) -> pl.DataFrame:
        written = pl.col("line")
        text = written.str.head(-1)
        unquoted = text.str.strip_chars(" ").str.slice(1).str.head(-1)
        breaks = written.str.count_matches("\n", literal=True)
        return (
            pl.LazyFrame({"line": cells})
            .select(
                record=written.str.ends_with("\n").shift(fill_value=False).cum_sum(),
                row=lines["row"][0] + breaks.cum_sum() - breaks,
                line=pl.when(text.str.contains(f"^{self._quoted}$"))
                .then(unquoted.str.replace_all('""', '"', literal=True))
                .otherwise(text),
            )
            .group_by("record", maintain_order=True)
            .agg(pl.first("row"), "line")
            .select("row", pl.col("line").list.join(UNIT))
            .collect()
        )


def _without(characters: str) -> str:
    """A pattern for text that has none of these characters, and quotes only in pairs."""
    return f'[^"{characters}]*(?:""[^"{characters}]*)*'

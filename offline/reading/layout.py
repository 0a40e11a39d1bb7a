"""Works out from its first lines how a delimited file is laid out: separator, header, first record."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from offline.reading.columns import plain

SEPARATORS = {"::": "'::'", "\t": "tabs", ";": "semicolons", ",": "commas", "|": "pipes"}
"""In order of preference where two fit equally: titles hold commas, and genres hold pipes."""

SAMPLE_LINES = 100

MOVIELENS = {
    r"\d+ \d+ \d\d?(\.\d)? \d{9,10}": ("user_id", "item_id", "rating", "timestamp"),
    r"\d+ \S*\(\d{4}\)\S* \S*": ("item_id", "title", "genres"),
    r"\d+ \S+ \S* \S* \S*( [01]){19}": ("item_id", "title", "release_date", "video_release_date", "url"),
}
"""The names of headerless columns, by the look of a record with one space between its cells."""


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    has_header: bool
    top: int
    """The row of the header, or of the first record where there is none."""

    @property
    def description(self) -> str:
        header = "" if self.has_header else ", no header"
        skipped = f", starting at row {self.top}" if self.top > 1 else ""
        return f"separated by {SEPARATORS[self.separator]}{header}{skipped}"


def find_layout(lines: Sequence[str], known: Collection[str]) -> Layout:
    """The header is the line with the most `known` names; failing that, the table's shape decides."""
    splits = {separator: [_cells(line, separator) for line in lines] for separator in SEPARATORS}
    scores = {
        (separator, index): _header_score(cells, known)
        for separator, rows in splits.items()
        for index, cells in enumerate(rows)
    }
    separator, top = max(scores, key=scores.__getitem__)
    shaped = max(splits, key=lambda separator: _regularity(splits[separator]))
    # One familiar word is weak evidence: it may be a title above the table, or a value in it.
    if scores[separator, top] > 1:
        return Layout(separator, _distinct(splits[separator][top]), True, top + 1)

    rows = splits[shaped]
    width = _usual_width(rows)
    table = [index for index, cells in enumerate(rows) if len(cells) == width and any(cells)] or [0]
    # A spreadsheet pads its title with separators, and a header may be wider than the rows below it.
    familiar = [
        i for i, cells in enumerate(rows) if scores[shaped, i] and sum(map(bool, cells)) >= min(width, 2)
    ]
    if familiar and not any(
        _has_number(rows[index]) and all(rows[index]) for index in table if index < familiar[0]
    ):
        return Layout(shaped, _distinct(rows[familiar[0]]), True, familiar[0] + 1)
    top = table[0]
    if not _has_digit(rows[top]) and any(_has_digit(rows[index]) for index in table):
        return Layout(shaped, _distinct(rows[top]), True, top + 1)
    return Layout(shaped, _distinct(_movielens_names(rows[top])), False, top + 1)


def _cells(line: str, separator: str) -> list[str]:
    if separator == "::":
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _header_score(cells: list[str], known: Collection[str]) -> int:
    return len({plain(cell) for cell in cells if len(cell) < 200}.intersection(known))


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(cells) for cells in rows if any(cells))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _regularity(rows: list[list[str]]) -> int:
    width = _usual_width(rows)
    return sum(len(cells) == width for cells in rows) if width > 1 else 0


def _has_digit(cells: list[str]) -> bool:
    return any(re.search(r"\d", cell) for cell in cells)


def _has_number(cells: list[str]) -> bool:
    return any(cell.isdigit() for cell in cells)


def _movielens_names(cells: list[str]) -> list[str]:
    look = " ".join(re.sub(r"\s", "", cell[-200:]) for cell in cells)
    names = next((names for pattern, names in MOVIELENS.items() if re.fullmatch(pattern, look)), ())
    return [*names, *[""] * (len(cells) - len(names))]


def _distinct(cells: list[str]) -> list[str]:
    """Unnamed columns go by their position. A repeated name keeps its plain form, so a clash is seen."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        names[f"{cell}:{position}" if cell in names else cell or unnamed(position)] = None
    return list(names)


def unnamed(position: int) -> str:
    return f"column {position}"

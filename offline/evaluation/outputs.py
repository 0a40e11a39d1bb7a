"""A report in the terminal, and in files."""

from pathlib import Path

import orjson
import rich
from rich import box
from rich.table import Column, Table

from offline.destinations import unwritable
from offline.evaluation.report import Report
from offline.evaluation.statistics import Estimate
from offline.progress import say

METRICS_A_TABLE = 4
"""As many as fit in 80 columns."""


def show(report: Report) -> None:
    say(f"\n{report.protocol}\n{report.counts.summary()}")
    names = list(report.comparisons)
    for start in range(0, len(names), METRICS_A_TABLE):
        shown = names[start : start + METRICS_A_TABLE]
        _table(
            [f"{name}@{report.top}" for name in shown],
            {model: [_spread(f.accuracy[name]) for name in shown] for model, f in report.models.items()},
        )
    _table(
        ["coverage", "popularity bias", "fallbacks"],
        {
            model: [f"{f.coverage:.1%}", f"{f.popularity_bias.mean:.1%}", f"{f.fallbacks:,}"]
            for model, f in report.models.items()
        },
    )
    say(f"{report.verdict.headline}\n{report.verdict.reason}")


def as_json(report: Report) -> bytes:
    return orjson.dumps(report, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def save(content: bytes, path: Path) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise unwritable(path, error) from error
    say(f"Wrote {path}.")


def _table(headings: list[str], rows: dict[str, list[str]]) -> None:
    columns = (Column(heading, justify="right") for heading in headings)
    table = Table("model", *columns, box=box.SIMPLE_HEAD, collapse_padding=True)
    for model, cells in rows.items():
        table.add_row(model, *cells)
    rich.print(table)


def _spread(figure: Estimate) -> str:
    return f"{figure.mean:.4f} ±{max(figure.high - figure.mean, figure.mean - figure.low):.4f}"

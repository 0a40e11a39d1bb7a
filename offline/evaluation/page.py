"""A report as one web page, which needs no network and runs no script."""

import math
from collections.abc import Sequence

import jinja2

from offline.evaluation.report import Group, Report
from offline.evaluation.statistics import ALPHA
from offline.evaluation.verdict import p_text

MOST_STEPS = 5


def as_html(report: Report) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("offline.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"count": "{:,}".format, "share": "{:.1%}".format, "p_text": p_text, "axis": _axis}
    return templates.get_template("report.html").render(report=report, alpha=ALPHA).lstrip().encode()


def _axis(groups: Sequence[Group], metric: str) -> list[float]:
    """Round ticks from 0. A tiny group's wide interval is cut short, rather than let flatten the others."""
    figures = [models[metric] for group in groups for models in group.models.values()]
    most = max(min(figure.high, 1.5 * figure.mean) for figure in figures) or 1.0
    unit = 10 ** math.floor(math.log10(most / MOST_STEPS))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * MOST_STEPS >= most)
    return [step * tick for tick in range(math.ceil(most / step) + 1)]

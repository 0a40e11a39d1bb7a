"""The figures, as Markdown tables and as a plot."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benchmarks.serving.contender import CONNECTIONS, PERCENTILES, Contender
from benchmarks.serving.rivals import WORKERS
from benchmarks.serving.rows import ROWS
from benchmarks.serving.shop import Shop

SEGUE_COLOUR, RIVAL_COLOUR = "#2a6fdb", "#9aa0a6"


def print_tables(contenders: Sequence[Contender], rates: Sequence[int]) -> None:
    loaded = f"{CONNECTIONS} connections"
    headings = ["p50, 1 connection", f"p99, {loaded}", f"Requests a second, {loaded}", "CPU a request"]
    _print(
        [*headings, "To PyTorch", f"To itself at {contenders[0].items:,} items"],
        {contender: _speed(contender, contenders) for contender in contenders},
    )
    if paced := [contender for contender in contenders if rates and contender.row.is_paced]:
        print(f"\nMilliseconds at fixed arrival rates: p{', p'.join(map(str, PERCENTILES))}.")
        _print([f"{rate:,} a second" for rate in rates], {each: _paced(each, rates) for each in paced})
    _print(
        ["Memory in all", "A worker's own"],
        {each: [f"{size:,.0f} MB" for size in each.service.memory] for each in _one_a_service(contenders)},
    )
    print("\nNo history was sent twice to the same model of a service.")
    for contender in contenders:
        if contender.row.by_session and isinstance(shop := contender.service.server, Shop):
            again = max(0, contender.service.sessions_sent - shop.sessions)
            print(f"{contender.row.title}: {again:,} requests repeated one of {shop.sessions:,} sessions.")


def plot(contenders: Sequence[Contender], path: Path) -> None:
    first = contenders[0].items
    labels = {each: each.row.title + f", {each.items:,} items" * (each.items != first) for each in contenders}
    figure = Figure((12, 7), layout="constrained")
    grid = figure.add_gridspec(2, 2, height_ratios=(5, 2))
    left, upper, lower = map(figure.add_subfigure, (grid[:, 0], grid[0, 1], grid[1, 1]))
    left.suptitle(f"Requests a second, {CONNECTIONS} connections, {first:,} items")
    _bars(left.subplots(), {each: each.figure("rate") for each in contenders}, labels)
    if paced := {each: labels[each] for each in contenders if each.paced}:
        upper.suptitle(f"p{PERCENTILES[-1]} at fixed arrival rates, ms")
        _curves(upper.subplots(), paced)
    lower.suptitle(f"Memory with {WORKERS} workers, MB")
    _bars(lower.subplots(), {each: each.service.memory.in_all for each in _one_a_service(contenders)}, labels)
    figure.savefig(path, dpi=100)


def _speed(contender: Contender, contenders: Sequence[Contender]) -> list[str]:
    entered, first = {(each.row, each.items): each for each in contenders}, contenders[0].items
    others = [
        (ROWS["pytorch"], contender.items),
        (contender.row, first) if contender.items != first else None,
    ]
    return [
        f"{contender.figure('p50'):.2f} ms",
        f"{contender.figure('p99'):.1f} ms",
        f"{contender.figure('rate'):,.0f}",
        f"{contender.figure('cpu'):.2f} ms",
        *(_spread(contender.ratios_to(entered[other])) if other in entered else "" for other in others),
    ]


def _spread(ratios: list[float]) -> str:
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def _paced(contender: Contender, rates: Sequence[int]) -> list[str]:
    cells = {rate: ", ".join(f"{time:.1f}" for time in times) for rate, times in contender.paced.items()}
    return [cells.get(rate, "cannot keep up") for rate in rates]


def _one_a_service(contenders: Sequence[Contender]) -> Iterable[Contender]:
    """The first row of each service that was weighed."""
    firsts = {each.service: each for each in reversed(contenders) if each.service.memory.in_all}
    return [each for each in contenders if each in firsts.values()]


def _print(headings: list[str], rows: dict[Contender, list[str]]) -> None:
    print("\n| | Items |", " | ".join(headings), "|\n" + "|---" * (len(headings) + 2) + "|")
    for contender, cells in rows.items():
        print(f"| {contender.row.title} | {contender.items:,} |", " | ".join(cells), "|")


def _bars(axes: Axes, values: dict[Contender, float], labels: dict[Contender, str]) -> None:
    colours = [SEGUE_COLOUR if isinstance(each.service.server, Shop) else RIVAL_COLOUR for each in values]
    bars = axes.barh([labels[each] for each in values], list(values.values()), color=colours)
    axes.bar_label(bars, fmt="{:,.0f}", padding=3)
    axes.invert_yaxis()
    axes.set_xticks([])
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _curves(axes: Axes, labels: dict[Contender, str]) -> None:
    for each, label in labels.items():
        style = "o-" if isinstance(each.service.server, Shop) else "s--"
        axes.loglog(list(each.paced), [times[-1] for times in each.paced.values()], style, label=label)
    axes.set_xticks(sorted({rate for each in labels for rate in each.paced}))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
    axes.set_xlabel("Requests a second")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize="small", frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))

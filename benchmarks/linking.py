"""Fits and measures the rankers of `segue link`: `python -m benchmarks.linking --help`.

DATA is a folder with `movietweetings`, `ml-latest-small` and `ml-1m` as they are published.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cyclopts
import numpy as np
import orjson
import polars as pl
from scipy import optimize

from benchmarks import linking_cases as made
from benchmarks.linking_cases import Cases, Half
from offline.linking.cross_encoder import INPUTS, CrossEncoder, CrossEncoderRanker
from offline.linking.evidence import Evidence
from offline.linking.linker import Linker
from offline.linking.ranker import WEIGHTS, LinearRanker, Ranker, Shortlists, probabilities
from offline.linking.settings import LinkSettings

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
PENALTY = 0.02
"""On the squared weights: only enough to keep finite those that the cases never contradict."""
CROSS_ENCODER_PAGES = 1_200
"""Of each kind, since the model is slow."""
AGAINST = {
    *("added", "missing_number", "added_number", "short_name", "outdone"),
    *("subtitle", "lead_in", "bracketed", "unconfirmed_difference"),
}
EITHER = {"bias", "year_is_near"}
"""All other evidence counts for a link. A weight of the wrong sign would fit a quirk of these films."""
SCORE_BANDS = (0.1, 0.5, 0.9, 0.97, 0.99)
SMALL_LOGS, SMALL_LOG = 70, 30
"""How many small logs are tried, and the pages in each."""

cli = cyclopts.App(help=__doc__)


@cli.command
def fit(data: Path, *, cross_encoder: bool = True) -> None:
    """Fit the rankers by maximum likelihood on the fitting half, and rewrite their weights."""
    films = made.by_popularity(made.films(data, "fit"), data)
    kinds = [
        films,
        made.dressed(films, made.FIT_DRESS) + made.unrelated(films, made.FIT_OTHER),
        made.dressed(films, ("{name}", *made.FIT_DRESS), years=False) + made.kin(films),
        made.shop("fit"),
    ]
    weights = orjson.loads(WEIGHTS.read_bytes()) if WEIGHTS.exists() else {}
    linear = _most_likely(
        [_examples(cases, lambda found: found.evidence) for cases in kinds], Evidence._fields
    )
    weights["linear"] = dict(zip(Evidence._fields, linear.tolist(), strict=True))
    if cross_encoder:
        model, examples = CrossEncoder(MODEL), []
        for cases in kinds:
            ranker = CrossEncoderRanker(model, cases.items, np.zeros(len(INPUTS)))
            examples.append(_examples(cases.sample(CROSS_ENCODER_PAGES), ranker.inputs))
        weights["cross-encoder"] = dict(zip(INPUTS, _most_likely(examples, INPUTS).tolist(), strict=True))
    WEIGHTS.write_bytes(orjson.dumps(weights, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


@cli.command
def report(
    data: Path, *, half: Half = "held-out", cross_encoder: str | None = None, pages: int = 10**9
) -> None:
    """Print precision, recall and calibration, on at most PAGES of each kind."""
    films = made.films(data, half)
    dressed = made.dressed(films, made.REPORT_DRESS) + made.unrelated(films, made.REPORT_OTHER)
    kinds = {
        "titles": films,
        "page titles": dressed,
        "page titles, sites not learned": dressed,
        "page titles with no year": made.dressed(films, made.REPORT_DRESS, years=False),
        "made-up shop": made.shop(half),
    }
    model = CrossEncoder(cross_encoder) if cross_encoder else None
    results = []
    for kind, whole in kinds.items():
        cases = whole.sample(pages)
        linker = Linker(cases.items, [] if "not learned" in kind else {page.title for page in cases.pages})
        ranker: Ranker = CrossEncoderRanker(model, cases.items) if model else LinearRanker()
        started = time.process_time()
        result = judged(cases, linker, ranker)
        speed = len(result) / (time.process_time() - started)
        precision, recall = precision_and_recall(result)
        error = _bands(result).select(
            ((pl.col("score") - pl.col("right")).abs() * pl.col("pages")).sum() / pl.sum("pages")
        )
        print(
            f"{kind:31} {len(result):6,} pages  precision {precision:.4f}  recall {recall:.4f}  "
            f"calibration error {error.item():.3f}  {speed:,.0f} pages/s"
        )
        results.append(result)
    print(_bands(pl.concat(results)))


@cli.command
def others(data: Path) -> None:
    """Print precision and recall on catalogues that no weight is fitted to."""
    films = made.films(data, "held-out", "ml-1m/movies.dat")
    kinds = {
        "ML-1M, titles": films,
        "ML-1M, page titles": made.dressed(films, made.LOOSE_DRESS),
        "Billboard, page titles": made.songs(),
    }
    for kind, cases in kinds.items():
        whole = judged(cases, Linker(cases.items, {page.title for page in cases.pages}), LinearRanker())
        mixed = cases.sample(SMALL_LOGS * SMALL_LOG)
        logs = (mixed.take(range(start, len(mixed.pages), SMALL_LOGS)) for start in range(SMALL_LOGS))
        small = pl.concat(
            judged(log, Linker(log.items, {page.title for page in log.pages}), LinearRanker()) for log in logs
        )
        for size, result in (("one log", whole), (f"logs of {SMALL_LOG}", small)):
            precision, recall = precision_and_recall(result)
            print(
                f"{kind:23} {size:11} {len(cases.items):6,} items {len(result):6,} pages  "
                f"precision {precision:.4f}  recall {recall:.4f}"
            )


@cli.command
def log(data: Path, out: Path) -> None:
    """Write MovieTweetings' ratings as a log of page views."""
    made.film_views(data).write_csv(out)


def judged(cases: Cases, linker: Linker, ranker: Ranker) -> pl.DataFrame:
    links = linker.link(cases.pages, ranker).with_columns(truth=pl.Series(cases.truth, dtype=pl.UInt32))
    return links.with_columns(right=(pl.col("item") == pl.col("truth")).fill_null(False))


def precision_and_recall(result: pl.DataFrame) -> tuple[float, float]:
    linked = result.filter(pl.col("score") >= LinkSettings().threshold)["right"]
    return int(linked.sum()) / len(linked), int(linked.sum()) / result["truth"].count()


def _bands(result: pl.DataFrame) -> pl.DataFrame:
    """The mean score beside the share that is right, among the pages that have a candidate."""
    band = pl.max_horizontal(edge * (pl.col("score") >= edge) for edge in SCORE_BANDS).alias("from")
    bands = result.drop_nulls("item").group_by(band)
    return bands.agg(pl.len().alias("pages"), pl.mean("score", "right")).sort("from")


Examples = tuple[np.ndarray, np.ndarray, np.ndarray]
"""For each candidate: its inputs, its page, and whether it is that page's item."""


def _examples(cases: Cases, inputs: Callable[[Shortlists], np.ndarray]) -> Examples:
    found = Linker(cases.items, {page.title for page in cases.pages}).shortlists(cases.pages)
    right = [cases.truth[page] == item for page, item in zip(found.page, found.item, strict=True)]
    return inputs(found), found.page, np.array(right)


def _most_likely(kinds: Sequence[Examples], names: Sequence[str]) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = PENALTY * weights @ weights, 2 * PENALTY * weights
        for inputs, page, right in kinds:
            logits = inputs @ weights
            value += np.log1p(np.bincount(page, np.exp(logits))).sum() - logits[right].sum()
            gradient += (probabilities(logits, page) - right) @ inputs
        return value, gradient

    bounds = [(None, 0) if name in AGAINST else (None if name in EITHER else 0, None) for name in names]
    best = optimize.minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds, tol=1e-12)
    return best.x.round(2)


if __name__ == "__main__":
    cli()

"""Time and peak memory of `segue link` on a made-up log: `python -m benchmarks.linking_scale CATALOGUE`."""

import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
import polars as pl

from benchmarks.linking_cases import REPORT_DRESS, made_up
from offline.reading.catalogue import read_catalogue

ROWS_A_PAGE, ROWS_A_VISIT, VISITS_A_VISITOR = 20, 10, 3
ROWS_A_PART = 500_000
START, MONTH = 1_700_000_000, 30 * 86_400

MEASURED = """
from app.cli import main
try:
    main()
finally:
    print("Peak memory:", open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], "KiB")
"""
"""A child's `ru_maxrss` starts from its parent's, which has just made the log."""


def main(catalogue: Path, *, rows: int = 20_000_000, parquet: bool = False, seed: int = 0) -> None:
    """Write a shuffled log with a distinct page for every 20 rows, link it, and delete it.

    Parameters
    ----------
    catalogue
        MovieLens's movies.csv. Half of the pages are about its films; the rest borrow words from them.
    parquet
        Write the log as Parquet, not CSV.
    """
    with TemporaryDirectory() as name:
        log, out = Path(name, "log.csv"), Path(name, "sessions.csv")
        write_log(log, read_catalogue(catalogue).frame["title"].to_list(), rows, seed)
        if parquet:
            pl.scan_csv(log).sink_parquet(log := log.with_suffix(".parquet"))
        print(f"The log has {log.stat().st_size / 1e6:,.0f} MB.", flush=True)
        started = time.perf_counter()
        command = [
            "link",
            str(log),
            "--items",
            str(catalogue),
            "--out",
            str(out),
            "--links",
            f"{name}/links.csv",
        ]
        subprocess.run([sys.executable, "-c", MEASURED, *command], check=True)
        print(f"In all: {time.perf_counter() - started:.0f} s")


def write_log(path: Path, titles: list[str], rows: int, seed: int) -> None:
    pages = _pages(titles, rows // ROWS_A_PAGE, random.Random(seed))
    generator = np.random.default_rng(seed)
    starts = generator.integers(START, START + MONTH, rows // ROWS_A_VISIT)
    with path.open("wb") as file:
        for written in range(0, rows, ROWS_A_PART):
            size = min(ROWS_A_PART, rows - written)
            visit = generator.integers(len(starts), size=size)
            page = (generator.random(size) ** 3 * len(pages)).astype(np.int64)
            views = pl.DataFrame(
                {
                    "visitor": visit // VISITS_A_VISITOR,
                    "second": starts[visit] + generator.integers(1_800, size=size),
                }
            )
            views.hstack(pages[page]).select(
                visitor_id=pl.format("visitor-{}", "visitor"),
                timestamp=pl.from_epoch("second").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
                title="title",
                url=pl.format("{}?click={}", "url", pl.row_index() + written),
            ).write_csv(file, include_header=not written)


def _pages(titles: list[str], count: int, random_: random.Random) -> pl.DataFrame:
    """Films come first, and so get most of the views: the more that is linked, the more memory it takes."""
    vocabulary = [word for title in titles for word in title[:-7].split()]
    sites = [made_up(random_) for _ in range(200)]
    pages = []
    for number in range(count):
        if number < count // 2:
            film = random_.choice(titles)
            title = random_.choice(REPORT_DRESS).format(name=film[:-7], year=film[-5:-1])
        else:
            title = " ".join(random_.choices(vocabulary, k=random_.randint(2, 8)))
        site = random_.choice(sites)
        pages.append((f"{title} | {site}", f"https://{site.lower()}.example/page-{number}"))
    return pl.DataFrame(pages, ["title", "url"], orient="row")


if __name__ == "__main__":
    cyclopts.run(main)

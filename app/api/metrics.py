"""Prometheus counts. Those of several workers add up through files in PROMETHEUS_MULTIPROC_DIR."""

import os
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import orjson
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from app.api.gauges import gauges
from app.api.tallies import Tallies
from app.service import Outcome, Service

COUNTERS = {
    "requests": ("Requests answered", "route", "status"),
    "recommendations": ("Lists served", "model", "fallback"),
    "history_items": ("Items in histories", "outcome"),
    "events": ("Events posted", "outcome"),
}
HISTOGRAMS = {
    "request_seconds": ("Time to answer", "route"),
    "stage_seconds": ("Time in one stage of an answer", "stage"),
}
"""Each has its meaning, and then its labels. No label's value is ever chosen by a caller."""

BUCKETS = (0.00025, 0.0005, 0.00075, 0.001, 0.0015, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
STAGES = ("history", "queue", "rank", "append")


class Metrics:
    """A counter uses the first cell of its row. A histogram has one for each bucket, and then the sum."""

    def __init__(self) -> None:
        folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
        self._tallies = Tallies(Path(folder) if folder else None)
        self._series = cache(lambda *name_and_labels: self._tallies.add_row(orjson.dumps(name_and_labels)))
        # A series that starts at 0 gives a rate of 0, where a missing one gives none.
        for stage in STAGES:
            self._series("stage_seconds", stage)
        self._known, self._unknown = (self._series("history_items", each) for each in ("known", "unknown"))

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._series("requests", route, status)[0] += 1
        _observe(self._series("request_seconds", route), seconds)

    def time_stage(self, stage: str, seconds: float) -> None:
        _observe(self._series("stage_seconds", stage), seconds)

    def count_list(self, outcome: Outcome) -> None:
        query, ranking, fallback = outcome
        unknown = len(ranking.unknown_items)
        self._series("recommendations", ranking.model, fallback or "none")[0] += 1
        self._unknown[0] += unknown
        self._known[0] += len(set(query.history)) - unknown

    def count_events(self, **by_outcome: int) -> None:
        for outcome, count in by_outcome.items():
            self._series("events", outcome)[0] += count

    def collect(self) -> Iterable[Metric]:
        """The counts of all workers."""
        counters = {
            name: CounterMetricFamily(f"segue_{name}", meaning, labels=labels)
            for name, (meaning, *labels) in COUNTERS.items()
        }
        histograms = {
            name: HistogramMetricFamily(f"segue_{name}", meaning, labels=labels)
            for name, (meaning, *labels) in HISTOGRAMS.items()
        }
        bounds = [*map(floatToGoString, BUCKETS), "+Inf"]
        for series, cells in sorted(self._tallies.totals().items()):
            name, *labels = map(str, orjson.loads(series))
            if name in counters:
                counters[name].add_metric(labels, cells[0])
            else:
                buckets = list(zip(bounds, cells[:-1].cumsum(), strict=True))
                histograms[name].add_metric(labels, buckets, cells[-1])
        return [*counters.values(), *histograms.values()]

    def render(self, service: Service) -> bytes:
        return generate_latest(_Scrape([*self.collect(), *gauges(service)]))


def _observe(cells: "memoryview[float]", seconds: float) -> None:
    cells[bisect_left(BUCKETS, seconds)] += 1
    cells[-1] += seconds


@dataclass
class _Scrape:
    metrics: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics

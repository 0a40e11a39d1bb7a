"""Prometheus metrics that add up across workers.

Counts live in the files of PROMETHEUS_MULTIPROC_DIR, which outlast a worker. Gauges there would outlast it
too, so the worker that answers a scrape reports those itself.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.service import Service

BUCKETS = (0.00025, 0.0005, 0.00075, 0.001, 0.0015, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    """Each attribute finds a series by its labels. No label's value is ever chosen by a caller."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"segue_{name}", meaning, labels, registry=registry)

        seconds = Histogram(
            "segue_request_seconds", "Time to answer", ["route"], buckets=BUCKETS, registry=registry
        )
        self.seconds = cache(seconds.labels)
        self.requests = cache(counter("requests", "Requests answered", "route", "status").labels)
        self.recommendations = cache(counter("recommendations", "Lists served", "model", "fallback").labels)
        self.events = cache(counter("events", "Events posted", "outcome").labels)

    def render(self, service: Service) -> bytes:
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        counts = MultiProcessCollector(None) if shared else self._registry
        return generate_latest(_Scrape(counts, service))


@dataclass
class _Scrape:
    counts: Collector
    service: Service

    def collect(self) -> Iterator[Metric]:
        yield from self.counts.collect()
        release = self.service.release
        yield InfoMetricFamily("segue_model", "The version being served", {"version": release.version})
        if live := release.follower:
            yield GaugeMetricFamily(
                "segue_live_events", "Events in live memory", live.memory.ring.is_alive.sum()
            )
            yield GaugeMetricFamily("segue_live_waiting_events", "Those not yet encoded", live.waiting)
            yield GaugeMetricFamily("segue_live_lag_seconds", "How far live memory is behind", live.lag)
            yield GaugeMetricFamily("segue_live_floods", "Senders that it ignores", len(live.memory.flooders))
        yield GaugeMetricFamily("segue_store_up", "Whether the store answers", not self.service.upkeep.fault)


@dataclass
class RequestTimer:
    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        def record(status: int) -> None:
            route = getattr(scope.get("route"), "path", "other")
            self.metrics.requests(route, status).inc()
            self.metrics.seconds(route).observe(time.perf_counter() - started)

        async def record_and_send(message: Message) -> None:
            # Counted before it is sent, so that no scrape misses an answer that a caller already has.
            if message["type"] == "http.response.start":
                record(message["status"])
            await send(message)

        try:
            await self.app(scope, receive, record_and_send)
        except Exception:
            if scope["type"] == "http":
                record(500)
            raise

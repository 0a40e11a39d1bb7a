"""One row on one model store: the loads that it is put under, and its figures."""

import math
import time
from statistics import median

import httpx
import numpy as np

from benchmarks import wrk
from benchmarks.serving import arrivals
from benchmarks.serving.rows import Body, Row
from benchmarks.serving.service import Service
from benchmarks.serving.shop import Shop
from tests.servers import PATIENCE_SECONDS, SERVER_KEY, bearer

CONNECTIONS = 16
PERCENTILES = (50, 90, 99)

HEADROOM = 4
"""wrk is given this many times the requests that the best rate so far would take."""

FIRST_GUESS = 10_000
"""Of that rate."""

FEWEST_ANSWERS = 100
"""A load lasts a second, or until a slow service has given about so many."""

LEAST_SHARE = 0.3
TRIES = 3
"""uvicorn may hand all connections to one worker. A rival is loaded again if one did less than that share."""

MOST_USE = 0.9
"""An arrival rate above this share of the throughput would only time a queue that grows."""


class Contender:
    def __init__(self, row: Row, service: Service) -> None:
        self.row, self.service, self.items = row, service, service.items
        server = service.server
        self._url = server.url + row.path
        self._fields = row.fields(server) if row.fields and isinstance(server, Shop) else {}
        self._best_rate = 0.0
        self.rounds: dict[int, dict[str, float]] = {}
        """The `rate`, `p50`, `p99` and `cpu` in each round that it took part in."""
        self.paced: dict[int, np.ndarray] = {}
        """By arrival rate, the PERCENTILES in milliseconds."""

    def figure(self, name: str) -> float:
        return median(figures[name] for figures in self.rounds.values())

    def ratios_to(self, other: "Contender") -> list[float]:
        """Of their rates, round by round, so that the machine's drift cancels."""
        shared = sorted(self.rounds.keys() & other.rounds.keys())
        return [self.rounds[number]["rate"] / other.rounds[number]["rate"] for number in shared]

    def warm_up(self) -> None:
        """The first answer must be a whole list, and in the experiment if it was meant to be."""
        (body,) = self._bodies(1)
        self.service.spend(self.row, 1)
        response = httpx.post(
            self._url, json=body, headers=bearer(SERVER_KEY), timeout=PATIENCE_SECONDS, trust_env=False
        )
        answer = response.json()
        if len(answer.get("items", ())) != 10 or bool(answer.get("variant")) != ("scenario" in body):
            raise SystemExit(f"{self.row.title} answered {response.text}")
        self._load(CONNECTIONS, 1)

    def run_round(self, number: int) -> None:
        alone, seconds = self._load(1, 1), math.ceil(FEWEST_ANSWERS / (self._best_rate or FIRST_GUESS))
        for _ in range(TRIES):
            figures = self._load(CONNECTIONS, seconds)
            if figures["least_share"] >= LEAST_SHARE or isinstance(self.service.server, Shop):
                break
        self.rounds[number] = figures | {"p50": alone["p50"]}

    def pace(self, rate: int, seconds: int) -> None:
        if rate <= MOST_USE * self.figure("rate"):
            bodies = self._bodies(rate * seconds)
            self.service.spend(self.row, rate * seconds)
            self.paced[rate] = np.percentile(arrivals.post(self._url, bodies, rate), PERCENTILES)

    def _load(self, connections: int, seconds: int) -> dict[str, float]:
        bodies = self._bodies(round(HEADROOM * (self._best_rate or FIRST_GUESS) * seconds) + 2 * connections)
        before = self.service.cpu_seconds()
        figures = wrk.post(self._url, bodies, connections, seconds)
        time.sleep(figures["p99"] / 1_000)  # For the requests that wrk leaves behind.
        used = self.service.cpu_seconds() - before
        if failed := figures["refused"] + figures["broken"]:
            raise SystemExit(f"{self.row.title}: {failed} requests failed.")
        # wrk also builds one request that it never sends.
        if (sent := int(figures["answers"]) + connections + 1) > len(bodies):
            raise SystemExit(f"{self.row.title}: wrk ran out of new requests. Try fewer rounds.")
        self.service.spend(self.row, sent)
        self._best_rate = max(self._best_rate, figures["rate"])
        return figures | {"cpu": 1_000 * used.sum() / sent, "least_share": used.min() / used.sum()}

    def _bodies(self, count: int) -> list[Body]:
        return [body | self._fields for body in self.service.bodies(self.row, count)]

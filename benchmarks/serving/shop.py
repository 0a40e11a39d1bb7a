"""Segue as a site would run it: with visitors, posted events, a catalogue, a deletion and an experiment."""

import asyncio
import math
import re
import time
from collections.abc import Iterator
from contextlib import aclosing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from app.api.schemas.events import MAX_EVENTS
from app.bundle.versions import ModelStore
from app.settings import Settings
from app.store.backends import open_store
from app.store.events import Event, now
from benchmarks.serving.histories import Histories
from benchmarks.serving.rivals import WORKERS
from benchmarks.stores import linked_copy
from tests.servers import SegueServer, eventually

SCENARIO = "tested"
UNAVAILABLE = 200

SAMPLE = 100_000
"""Of the catalogue's items, to find the prices that filters compare with."""

SCRAPES = 12
"""So many in a row, each on a new connection, reach both workers."""


class Shop(SegueServer):
    patience = 600

    def __init__(self, store: Path, folder: Path, histories: Histories, redis_url: str | None) -> None:
        super().__init__(linked_copy(store, folder), folder, workers=WORKERS, redis_url=redis_url)
        self._settings = Settings(data_dir=folder / "segue_data", redis_url=redis_url)
        self._histories, self.items = histories, len(histories.ids)
        self._prices = _prices(store)
        self.sessions = 0

    def store_sessions(self, count: int) -> None:
        """Before the start, and with the log trimmed, as of visitors whose events the version has."""

        async def append() -> None:
            sessions = enumerate(self._histories.latest(count))
            events = (
                Event(item_id=item, timestamp=now(), session_id=session_id(number), trusted=True)
                for number, items in sessions
                for item in items
            )
            async with aclosing(open_store(self._settings)) as store:
                await store.check()
                for batch in _batches(events, 10 * MAX_EVENTS):
                    await store.append(batch)
                    await store.trim_log(2**62)

        self._settings.data_dir.mkdir()
        asyncio.run(append())
        self.sessions = min(count, len(self._histories))

    def stock(self, live_events: int) -> None:
        self.workers(started=WORKERS)
        self._list_items()
        design = {"scenario": SCENARIO, "arms": [{"name": name, "weight": 1} for name in "ab"]}
        self.admin.put(f"/scenarios/{SCENARIO}", json={}).raise_for_status()
        self.admin.put("/experiments/arms", json=design).raise_for_status()
        events = (
            {"session_id": f"live-{number}", "item_id": item}
            for number, items in enumerate(self._histories.latest(live_events))
            for item in items
        )
        for batch in _batches(islice(events, live_events), MAX_EVENTS):
            self.post_events(*batch)
        self.admin.delete("/sessions/live-0").raise_for_status()
        self._stocked = time.monotonic()

    def settle(self) -> None:
        """Returns once the deletion has been purged, and each worker has encoded all the posted events."""

        def is_idle() -> bool:
            is_read = self.gauge("live_lag_seconds") < time.monotonic() - self._stocked
            return is_read and not self.gauge("live_waiting_events")

        eventually(lambda: "Purged versions" in self.output, self.patience)
        while not all(is_idle() for _ in range(SCRAPES)):
            time.sleep(1)

    def cheapest(self, share: float) -> dict[str, Any]:
        """A filter that passes this share of the items."""
        return {"price": {"lte": float(np.quantile(self._prices, share))}}

    def require_no_fallback(self) -> None:
        if found := re.search(r'fallback="(?!none)(\w+)', self.client.get("/metrics").text):
            raise SystemExit(f"Some answers were fallbacks ({found[1]}), so the figures do not count.")

    def _list_items(self) -> None:
        """A version with no prices is given some, and brands."""
        ids, generator = self._histories.ids, np.random.default_rng(0)
        items = [{"item_id": id, "available": False} for id in generator.choice(ids, UNAVAILABLE)]
        if not self._prices:
            self._prices = generator.lognormal(3, 1, len(ids)).round(2).tolist()
            items += [
                {"item_id": id, "attributes": {"price": price, "brand": f"brand-{row % 23}"}}
                for row, (id, price) in enumerate(zip(ids, self._prices, strict=True))
            ]
        for batch in _batches(iter(items), 10_000):
            self.admin.put("/items", json={"items": batch}).raise_for_status()


def session_id(number: int) -> str:
    return f"{number:036}"


def _prices(store: Path) -> list[float]:
    attributes = ModelStore(store).current().catalogue.attributes
    rows = range(0, len(attributes), math.ceil(len(attributes) / SAMPLE) or 1)
    prices = (orjson.loads(attributes[row] or "{}").get("price") for row in rows)
    return [float(price) for price in prices if price is not None]


def _batches(things: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(things, size)), [])

"""Times the yardstick, and then floods a service on each store."""

import asyncio
from contextlib import ExitStack, aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import cyclopts
import numpy as np
import rich
from rich.table import Table

from app.settings import Settings
from app.store.archive import LINGER_SECONDS
from app.store.backends import open_store
from app.store.events import SECOND, now
from benchmarks.intake.flood import flood
from benchmarks.intake.visits import SESSION_EVENTS, batches
from benchmarks.serving.contender import Contender
from benchmarks.serving.histories import Histories
from benchmarks.serving.rivals import WORKERS, TorchServer
from benchmarks.serving.rows import ROWS
from benchmarks.serving.service import Service
from tests.servers import RedisServer, SegueServer

HISTORY_ITEMS = 50

ARCHIVE_SECONDS = 10
"""The default would leave archiving out of a minute."""


def main(
    store: Path,
    *,
    on: Annotated[tuple[Literal["sqlite", "redis"], ...], cyclopts.Parameter(consume_multiple=True)] = (
        "sqlite",
        "redis",
    ),
    lead_in: int = LINGER_SECONDS,
    seconds: int = 60,
    rounds: int = 5,
) -> None:
    """Post batches as fast as they are acknowledged. One that is not taken whole ends the run.

    Parameters
    ----------
    store
        A model store with training users, whose histories make the sessions and the requests.
    on
        The stores to time. Their files go in TMPDIR.
    lead_in
        Seconds of posting before any figure is taken. The log is first trimmed after a minute.
    seconds
        How long the figures are taken for.
    rounds
        Of the yardstick, before each flood and again after it. Their median rate counts.
    """
    histories, sessions = Histories(store, HISTORY_ITEMS), Histories(store, SESSION_EVENTS)
    table = Table(
        *(
            "",
            "events/s",
            "PyTorch's requests/s",
            "ratio",
            "lag s, median",
            "lag s, most",
            "list ms, p50",
            "list ms, p99",
        ),
        *("a worker's MB", "log's age, s"),
    )
    for kind in on:
        before = _yardstick(histories, rounds)
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            url = stack.enter_context(RedisServer(folder)).url if kind == "redis" else None
            server = SegueServer(
                store.resolve(), folder, workers=WORKERS, redis_url=url, archive_seconds=ARCHIVE_SECONDS
            )
            rate, lags, latencies, megabytes = flood(
                stack.enter_context(server), batches(sessions), histories, lead_in, seconds
            )
            age = asyncio.run(_age_of_log(Settings(data_dir=folder / "segue_data", redis_url=url)))
        yardstick = np.median(before + _yardstick(histories, rounds))
        tenths = rate / yardstick, np.median(lags), max(lags), *np.percentile(latencies, (50, 99))
        rates = (f"{n:,.0f}" for n in (rate, yardstick))
        table.add_row(kind, *rates, *(f"{n:.1f}" for n in tenths), f"{megabytes:.0f}", f"{age:.0f}")
    rich.print(table)


def _yardstick(histories: Histories, rounds: int) -> list[float]:
    with TemporaryDirectory() as folder, TorchServer(Path(folder), len(histories.ids)) as server:
        contender = Contender(ROWS["pytorch"], Service(server, histories))
        contender.warm_up()
        for number in range(rounds):
            contender.run_round(number)
        return [figures["rate"] for figures in contender.rounds.values()]


async def _age_of_log(settings: Settings) -> float:
    """If it is less than the flood's, the log has been archived and trimmed."""
    async with aclosing(open_store(settings)) as store:
        [oldest] = await store.read_log(0, 1)
        return (now() - oldest.position) / SECOND


if __name__ == "__main__":
    cyclopts.run(main)

"""Times Segue beside other services: `python -m benchmarks.serving STORE`. It needs Linux, Redis and wrk."""

import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import cyclopts

from benchmarks.serving import report
from benchmarks.serving.contender import Contender
from benchmarks.serving.field import Field
from benchmarks.serving.rows import ROWS, Name

Several = cyclopts.Parameter(consume_multiple=True)

ROUNDS_APART = 4
"""For rows that are no headline."""


def main(
    store: Path,
    large_store: Path | None = None,
    *,
    rows: Annotated[tuple[Name, ...], Several] = tuple(ROWS),
    large_rows: Annotated[tuple[Name, ...], Several] = ("pytorch", "blend", "rules", "selective"),
    rectools: Path | None = None,
    length: int = 50,
    sessions: int = 60_000,
    live_events: int = 20_000,
    rounds: int = 12,
    seconds: int = 2,
    rates: Annotated[tuple[int, ...], Several] = (30, 300, 1_000, 2_000),
    plot: Path = Path("serving.png"),
) -> None:
    """Start all the services, and load each in turn for several rounds. Any error or fallback ends the run.

    Parameters
    ----------
    store
        A model store with training users, whose histories make the requests. It is not changed.
    large_store
        A second one, whose rates are also set against the first's.
    rows
        What to time on the first store.
    large_rows
        And on the second.
    rectools
        The Python of an environment with `rectools[torch]`, `fastapi` and `uvicorn[standard]`.
        Without it there is no row for RecTools.
    length
        The items in each history, up to 200.
    sessions
        How many to store, for requests by session.
    live_events
        How many to post, for live memory.
    rounds
        For PyTorch, `blend` and `blend` on Redis. The other rows take part in every fourth.
    seconds
        At each arrival rate.
    rates
        The arrival rates, in requests a second. `--empty-rates` leaves them out.
    """
    with ExitStack() as stack:
        _say("Starting the services.")
        field = Field(stack, rectools, length, sessions, live_events)
        field.enter([(store, rows), (large_store, large_rows)] if large_store else [(store, rows)])
        _say("Waiting for live memory.")
        for shop in field.shops:
            shop.settle()
        _time(field.contenders, rounds, seconds, rates)
        for shop in field.shops:
            shop.require_no_fallback()
        _weigh(field.contenders)
    report.print_tables(field.contenders, rates)
    report.plot(field.contenders, plot)


def _time(contenders: Sequence[Contender], rounds: int, seconds: int, rates: Sequence[int]) -> None:
    _say("Warming up.")
    for contender in contenders:
        contender.warm_up()
    for number in range(rounds):
        _say(f"Round {number + 1} of {rounds}.")
        for contender in sorted(contenders, key=lambda each: not each.row.is_headline):
            if contender.row.is_headline or number % ROUNDS_APART == 0:
                contender.run_round(number)
    for rate in rates:
        _say(f"{rate:,} requests a second.")
        for contender in contenders:
            if contender.row.is_paced:
                contender.pace(rate, seconds)


def _weigh(contenders: Sequence[Contender]) -> None:
    """Segue on Redis goes first, unweighed, or it would bear half of the version's mapped files."""
    services = {contender.service: contender.row.service for contender in contenders}
    twins = [
        each for each, name in services.items() if name == "segue on Redis" and "segue" in services.values()
    ]
    for twin in twins:
        twin.server.kill()
    for service in services.keys() - twins:
        service.weigh()


def _say(stage: str) -> None:
    print(time.strftime("%X"), stage, file=sys.stderr)


if __name__ == "__main__":
    cyclopts.run(main)

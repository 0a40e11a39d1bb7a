"""Strikes with each fault in turn, under steady load, and yields the promises that were broken."""

import time
from collections import Counter
from collections.abc import Iterator

from benchmarks.faults.audit import audit
from benchmarks.faults.caller import Call
from benchmarks.faults.load import Load
from benchmarks.faults.rig import Rig
from benchmarks.faults.strikes import AWAY, Fault
from benchmarks.tables import print_headings, print_row
from tests.servers import eventually

HOLD_SECONDS = 1.5
"""More than a turn of a worker's upkeep. A fault lasts this long once felt, and so must the calm after it."""

PROMISED_MILLISECONDS = 100


def try_faults(rig: Rig, load: Load, faults: list[Fault]) -> Iterator[str]:
    print_headings("Fault", "Calls", "Not as usual", "Slowest list", "Recovery")
    with load.running("history", "session", "events"):
        for fault in faults:
            yield from (f"{fault.name}: {breach}" for breach in _try(fault, rig, load))
    yield from audit(rig, load)


def _try(fault: Fault, rig: Rig, load: Load) -> Iterator[str]:
    rig.withdraw_an_item()
    began = time.monotonic()
    with fault.strike(rig):
        struck = time.monotonic()
        eventually(lambda: fault.outcomes <= {call.outcome for call in load.since(began)})
        if fault.kills_workers:
            rig.kill_workers()
        time.sleep(HOLD_SECONDS)
        lifted = time.monotonic()
    mended = time.monotonic()
    eventually(lambda: time.monotonic() > _last_trouble(load, mended) + HOLD_SECONDS)

    calls = load.since(began)
    troubles = Counter(call.outcome for call in calls if call.outcome != "ok")
    slowest = max(call.milliseconds for call in calls if call.kind != "events" and call.began < lifted)
    print_row(
        fault.name,
        f"{len(calls):,}",
        _listed(troubles) or "none",
        f"{slowest:,.0f} ms",
        f"{_last_trouble(load, mended) - mended:.1f} s",
    )
    allowed = fault.outcomes | fault.chances | ({"broken"} if fault.kills_workers else set())
    if unexpected := Counter({outcome: troubles[outcome] for outcome in troubles.keys() - allowed}):
        yield f"calls ended as {_listed(unexpected)}."
    if any(call.kind != "events" and call.outcome == "store_unavailable" for call in calls):
        yield "a list was refused, where a fallback was due."
    if fault.outcomes == AWAY:
        if slowest > PROMISED_MILLISECONDS and not fault.kills_workers:
            yield f"a list took {slowest:,.0f} ms."
        yield from _mislabelled([call for call in calls if struck < call.began and call.ended < lifted])


def _mislabelled(during: list[Call]) -> Iterator[str]:
    for kind, wrong in {"session": "ok", "history": "degraded", "events": "ok"}.items():
        if count := sum((call.kind, call.outcome) == (kind, wrong) for call in during):
            yield f"{count} {kind} calls ended as {wrong} while Redis was away."


def _last_trouble(load: Load, since: float) -> float:
    return max((call.ended for call in load.since(since) if call.outcome != "ok"), default=since)


def _listed(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))

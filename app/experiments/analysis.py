"""Turns an experiment's exposures and outcomes into its report."""

from collections.abc import Iterable
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from app.experiments import statistics
from app.experiments.attribution import Attribution, attribute
from app.experiments.definition import Arm, Experiment
from app.experiments.measures import Ledger
from app.experiments.report import ArmReport, Comparison, Estimate, Moment, Report, SampleRatio
from app.experiments.standing import NOBODY, Standing
from app.experiments.statistics import Interval, Sample
from app.experiments.totals import DAY, Totals
from app.experiments.verdict import state_of, verdict_of
from app.store.events import datetime_of, microseconds

MOMENTS = 30


class _Count(NamedTuple):
    """Of some of the visitors."""

    arms: list[Totals]
    votes: Sample | None
    days: set[int]
    left_out: int


def analyse(
    experiment: Experiment,
    exposures: Iterable[pl.LazyFrame],
    outcomes: Iterable[pl.LazyFrame],
    now: int,
    scratch: Path | None = None,
) -> Report:
    """`now` is in microseconds since 1970. The other arguments are those of `attribute`."""
    times = _times(experiment, now)
    attributions = attribute(experiment, exposures, outcomes, scratch)
    totals, votes, days, left_out = reduce(_added, (_count(experiment, each, times) for each in attributions))
    arms = list(map(partial(_arm_report, days=len(days)), experiment.arms, experiment.shares, totals))

    if votes:
        value, low, high = statistics.preference(votes)
        arms[0].preference = _estimate(Interval(1 - value, 1 - high, 1 - low), 0, 1)
        arms[1].preference = _estimate(Interval(value, low, high), 0, 1)
        standing, sample_ratio = Standing.of_votes(votes), None
    else:
        standing = Standing.of_split([each.samples[experiment.metric] for each in totals], experiment.shares)
        sample_ratio = SampleRatio(p_value=standing.split_p_value[-1], mismatch=bool(standing.mismatch[-1]))

    timeline = [_moment(experiment, standing, moment, time) for moment, time in enumerate(times.tolist())]
    return Report(
        **experiment.model_dump(exclude={"arms"}),
        arms=arms,
        state=state_of(experiment, standing),
        winner=None if standing.winner[-1] == NOBODY else arms[standing.winner[-1]].name,
        verdict=verdict_of(experiment, standing, [arm.visitors for arm in arms]),
        visitors=timeline[-1].visitors,
        visitors_needed=standing.visitors_needed(),
        visitors_left_out=left_out,
        sample_ratio=sample_ratio,
        comparisons=timeline[-1].comparisons,
        timeline=timeline,
    )


def _times(experiment: Experiment, now: int) -> np.ndarray:
    start = microseconds(experiment.started)
    end = microseconds(experiment.ended) if experiment.ended else now
    return np.unique(start + max(end - start, 0) * np.arange(1, MOMENTS + 1) // MOMENTS)


def _count(experiment: Experiment, attribution: Attribution, times: np.ndarray) -> _Count:
    totals, credits = [], []
    for place in range(len(experiment.arms)):
        lists = attribution.of_arm(place)
        # Leaving out the last time puts a list from a clock that is ahead in the last moment.
        moment = np.searchsorted(times[:-1], lists["time"].to_numpy())
        ledger = Ledger(lists["visitor"].to_numpy(), moment, len(times))
        totals.append(Totals.of(lists, ledger))
        credits.append(lists[experiment.metric].to_numpy())
    # Interleaved arms have the same lists, and so the same ledger.
    votes = ledger.votes(*credits) if experiment.interleave else None
    return _Count(totals, votes, set((attribution.lists["time"] // DAY).unique()), attribution.left_out)


def _added(a: _Count, b: _Count) -> _Count:
    votes = a.votes and b.votes and a.votes + b.votes
    return _Count(list(map(add, a.arms, b.arms)), votes, a.days | b.days, a.left_out + b.left_out)


def _arm_report(arm: Arm, share: float, totals: Totals, days: int) -> ArmReport:
    sums, (p50, p95) = totals.sums, totals.latencies(0.5, 0.95)
    intervals = {metric: statistics.estimate(sample) for metric, sample in totals.samples.items()}
    least_revenue = -np.inf if sums["refunds"] else 0
    return ArmReport(
        **arm.model_dump(),
        **{
            name: sums[name] for name in ("visitors", "exposures", "clicks", "hovers", "purchases", "revenue")
        },
        daily_active_visitors=sums["visitor_days"] / days if days else None,
        latency_p50_ms=p50,
        latency_p95_ms=p95,
        fallback_rate=sums["fallbacks"] / sums["exposures"] if sums["exposures"] else None,
        share=share,
        click_through=_estimate(intervals["click_through"], 0, 1),
        hover_rate=_estimate(intervals["hover_rate"], 0, 1),
        conversion=_estimate(intervals["conversion"], 0, 1),
        revenue_per_visitor=_estimate(intervals["revenue"], least_revenue),
    )


def _moment(experiment: Experiment, standing: Standing, moment: int, time: int) -> Moment:
    names, beats = [arm.name for arm in experiment.arms], standing.beats[moment]
    widest = np.inf if experiment.metric == "revenue" and not experiment.interleave else 1
    comparisons = [
        Comparison(
            baseline=names[baseline],
            arm=names[arm],
            absolute=_estimate(contrast.absolute, -widest, widest, moment),
            relative=_estimate(contrast.relative, moment=moment),
            ahead=names[arm] if beats[arm, baseline] else names[baseline] if beats[baseline, arm] else None,
        )
        for (baseline, arm), contrast in standing.contrasts.items()
    ]
    visitors = int(standing.visitors[moment])
    return Moment(time=datetime_of(time), visitors=visitors, comparisons=comparisons)


def _estimate(interval: Interval, least: float = -np.inf, most: float = np.inf, moment: int = -1) -> Estimate:
    value, low, high = np.clip([bound[moment] for bound in interval], least, most).tolist()
    return Estimate(value=value, low=low, high=high)

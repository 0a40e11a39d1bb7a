"""Small versions of `benchmarks.experiments`, on other seeds than its figures."""

import numpy as np
import polars as pl
import pytest

from app.experiments.analysis import DAY, MOMENTS, analyse
from app.experiments.definition import Arm, Experiment
from app.store.events import EPOCH
from benchmarks import experiments as simulate
from benchmarks.experiments_traffic import SHOWN, Rankers, Traffic

EXPERIMENT = Experiment(
    name="test", id="1", started=EPOCH, arms=[Arm(name="a", weight=1), Arm(name="b", weight=1)]
)
NOW = MOMENTS * DAY


def as_logged(arms, clicks):
    """The exposures and outcomes of `EXPERIMENT`, shuffled, with a day for each look."""
    lists = pl.concat(
        pl.DataFrame({"arm": arm.name, "visitor": traffic.visitor, "day": traffic.look, "clicked": clicked})
        for arm, traffic, clicked in zip(EXPERIMENT.arms, arms, clicks, strict=True)
    )
    exposures = lists.sample(fraction=1, shuffle=True, seed=0).select(
        "arm",
        "clicked",
        recommendation_id=pl.int_range(pl.len()).cast(pl.String).str.zfill(32),
        timestamp=((pl.col("day") + 1) * DAY).cast(pl.Datetime("us", "UTC")),
        unit=pl.col("arm") + pl.col("visitor").cast(pl.String).str.zfill(43),
        items=pl.lit([str(item) for item in range(SHOWN)]),
        teams=pl.lit(None, pl.List(pl.Int8)),
        fallback=pl.lit(None, pl.String),
        milliseconds=pl.int_range(pl.len()).hash() % 1_000 / 100,
    )
    outcomes = exposures.filter("clicked").select(
        "recommendation_id",
        "timestamp",
        item_id=pl.lit("3"),
        type=pl.lit("click"),
        value=pl.lit(None, pl.Float64),
    )
    return exposures.drop("clicked").rechunk(), outcomes


def repeat(run, runs, *arguments):
    return simulate.repeat(lambda random: run(random, *arguments), runs, np.random.default_rng(0))


def test_peeking_at_equal_arms_misleads_a_z_test_and_not_the_verdict():
    figures = repeat(simulate.equal_arms, 200, 5_000)
    assert figures["names a winner"].mean() <= 0.05
    assert figures["z-test on lists, at any look"].mean() > 0.4


def test_a_small_arm_that_has_met_no_large_order_does_not_lose():
    figures = repeat(simulate.equal_arms, 100, 10_000, (0.95, 0.05), "revenue")
    assert figures["names a winner"].mean() <= 0.05


def test_a_lift_is_found_and_its_interval_covers_it():
    figures = repeat(simulate.better_arm, 100, 10_000, 0.4)
    assert figures["names the second arm"].mean() >= 0.9
    assert figures["covers the lift at every look"].mean() >= 0.95


def test_only_a_lossy_split_raises_the_alarm():
    assert repeat(simulate.lossy_split, 200, 20_000, 0)["raises the alarm"].mean() <= 0.005
    assert repeat(simulate.lossy_split, 200, 20_000, 0.1)["raises the alarm"].mean() >= 0.95


def test_interleaving_takes_less_traffic():
    rankers = Rankers.draw(np.random.default_rng(0), 0.15)
    mixed, split = (
        np.median(repeat(run, 30, 25_000, rankers)["visitors to name the second"])
        for run in (simulate.rankers_interleaved, simulate.rankers_split)
    )
    assert mixed < split


def test_raw_frames_give_what_the_simulation_sees():
    random = np.random.default_rng(0)
    arms = [Traffic.draw(random, 2_000, MOMENTS) for _ in range(2)]
    clicks = [arms[0].clicks(random), arms[1].clicks(random, 1.2)]
    standing = simulate.judge(arms, clicks, "click_through", simulate.EVEN)

    report = analyse(EXPERIMENT, *([table.lazy()] for table in as_logged(arms, clicks)), NOW)
    lifts = [list(moment.comparisons[0].absolute.model_dump().values()) for moment in report.timeline]
    expected = np.column_stack(standing.contrasts[0, 1].absolute)
    assert np.array(lifts, dtype=float) == pytest.approx(expected, nan_ok=True)
    assert [moment.visitors for moment in report.timeline] == standing.visitors.tolist()
    assert report.visitors_needed == standing.visitors_needed() > 0

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from app.experiments import attribution
from app.experiments.analysis import analyse
from app.experiments.definition import Experiment
from app.store.events import microseconds

pytestmark = pytest.mark.filterwarnings("error")

START = datetime(2026, 3, 1, tzinfo=UTC)
TIME = pl.Datetime("us", "UTC")
EXPOSURES = {
    "recommendation_id": pl.String,
    "timestamp": TIME,
    "arm": pl.String,
    "unit": pl.String,
    "items": pl.List(pl.String),
    "teams": pl.List(pl.Int8),
    "fallback": pl.String,
    "milliseconds": pl.Float64,
}
OUTCOMES = {
    "recommendation_id": pl.String,
    "item_id": pl.String,
    "type": pl.String,
    "value": pl.Float64,
    "timestamp": TIME,
}


def in_parts(rows, schema, parts):
    return [pl.LazyFrame(rows[start::parts], schema, orient="row") for start in range(parts)]


class Log:
    def __init__(self):
        self.exposures, self.outcomes = [], []

    def serve(self, arm, unit=None, *, after=timedelta(0), items="xyz", teams=None, fallback=None, ms=1.0):
        id = f"list {len(self.exposures)}"
        self.exposures.append((id, START + after, arm, unit or id, list(items), teams, fallback, ms))
        return id

    def post(self, id, type="click", item="x", value=None):
        self.outcomes.append((id, item, type, value, START))

    def crowd(self, arm, visitors, acting, *, teams=None, **event):
        for number in range(visitors):
            id = self.serve(arm, teams=teams)
            if number < acting:
                self.post(id, **event)
        return self

    def report(self, arms="ab", *, after=timedelta(hours=1), weights=None, parts=1, **design):
        arms = [{"name": name, "weight": (weights or {}).get(name, 1)} for name in arms]
        report = analyse(
            Experiment(name="test", id="1", started=START, arms=arms, **design),
            in_parts(self.exposures, EXPOSURES, parts),
            in_parts(self.outcomes, OUTCOMES, parts),
            microseconds(START + after),
        )
        json.dumps(report.model_dump(), allow_nan=False, default=str)
        assert not {"nan", "nan%", "inf", "inf%"} & set(report.verdict.split())
        return report


@pytest.mark.parametrize("interleave", [False, True])
def test_an_experiment_with_no_visitors_waits(interleave):
    report = Log().report(interleave=interleave, after=timedelta(0))
    assert (report.state, report.winner, report.visitors_needed) == ("waiting", None, None)
    assert report.arms[0].click_through.value is report.arms[0].daily_active_visitors is None
    assert [moment.time for moment in report.timeline] == [START]


def test_counts_are_exact_and_rates_ignore_repeats():
    log = Log()
    first = log.serve("a", "ann", ms=10.0)
    second = log.serve("a", "ann", after=timedelta(days=1), fallback="timeout", ms=20.0)
    log.serve("a", "bob", ms=30.0)
    log.serve("a", "bob", ms=40.0, items="")
    log.exposures.append(log.exposures[0])
    for type in ("click", "Click", " CLICK", "view", "hover", "hover"):
        log.post(first, type, value=100.0)
    log.post(first, "hover", "z")
    log.post(first, "hover", "not shown")
    log.post(second, "purchase", "y", 12.5)
    log.post(second, "purchase", "y")
    log.post("never served")

    a, b = log.report(after=timedelta(days=2)).arms
    assert (a.visitors, a.exposures, a.clicks, a.hovers, a.purchases, a.revenue) == (2, 4, 3, 4, 2, 12.5)
    assert (a.click_through.value, a.conversion.value, a.revenue_per_visitor.value) == (0.25, 0.5, 6.25)
    assert a.hover_rate.value == pytest.approx((1 + 0.5) / (1 + 1 / np.log2(3) + 0.5) / 4)
    assert (a.daily_active_visitors, a.fallback_rate, a.latency_p50_ms) == (1.5, 0.25, 25)
    assert a.latency_p95_ms == pytest.approx(38.5)
    assert (b.visitors, b.exposures, b.clicks, b.daily_active_visitors) == (0, 0, 0, 0)


def test_an_item_that_a_list_has_twice_counts_at_its_first_place():
    log = Log()
    log.post(log.serve("a", items="xx"), "hover")
    a, _ = log.report().arms
    assert (a.hovers, a.hover_rate.value) == (1, pytest.approx(1 / (1 + 1 / np.log2(3))))


def test_a_visitor_in_two_arms_counts_in_neither():
    log = Log().crowd("a", 2, 1)
    for arm in "aaba":
        log.post(log.serve(arm, "both"))
    log.post(log.serve("no such arm"))
    report = log.report()
    assert (report.visitors, report.visitors_left_out) == (2, 1)
    assert [arm.clicks for arm in report.arms] == [1, 0]


@pytest.mark.parametrize("arms", ["ab", "ba"])
def test_a_blatant_difference_is_decided_whichever_arm_is_first(arms):
    report = Log().crowd("a", 200, 20).crowd("b", 200, 80).report(arms)
    assert (report.state, report.winner, report.visitors_needed) == ("decided", "b", 0)
    assert report.comparisons[0].ahead == "b"
    assert (
        report.verdict == "b wins: it beats a on click-through by 300% (at least 57%, with 95% confidence)."
    )


@pytest.mark.parametrize("arms", ["ab", "ba"])
def test_an_arm_with_no_clicks_can_lose(arms):
    report = Log().crowd("a", 200, 0).crowd("b", 200, 80).report(arms)
    assert report.verdict == "b wins: it beats a on click-through, with 0.4 against 0."


@pytest.mark.parametrize(
    ("metric", "type"), [("hover_rate", "hover"), ("conversion", "purchase"), ("revenue", "purchase")]
)
def test_the_chosen_metric_decides(metric, type):
    log = Log().crowd("a", 200, 200).crowd("b", 200, 120, type=type, value=9.99)
    assert (log.report().winner, log.report(metric=metric).winner) == ("a", "b")


@pytest.mark.parametrize(("visitors", "a", "b"), [(20, 0, 20), (5_000, 0, 9), (5_000, 0, 0)])
def test_too_little_data_gives_no_interval(visitors, a, b):
    report = Log().crowd("a", visitors, a).crowd("b", visitors, b).report()
    assert report.winner is report.visitors_needed is report.comparisons[0].absolute.low is None
    assert "30 visitors in each arm, at least 10 who click" in report.verdict


def test_rounding_is_no_difference():
    log = Log().crowd("a", 3_000, 3_000, type="hover").crowd("b", 3_001, 3_001, type="hover")
    assert log.report(metric="hover_rate").comparisons[0].absolute.low is None


def test_one_bot_barely_moves_a_rate():
    log = Log().crowd("a", 2_000, 200).crowd("b", 2_000, 200)
    for _ in range(5_000):
        log.post(log.serve("b", "bot"))
    report = log.report()
    assert (report.winner, report.arms[1].clicks) == (None, 5_200)
    assert report.arms[1].click_through.value == pytest.approx(220 / 2_020)


@pytest.mark.parametrize("value", [1e6, -1e6, 1e308])
def test_one_huge_order_decides_nothing(value):
    log = (
        Log()
        .crowd("a", 500, 50, type="purchase", value=10.0)
        .crowd("b", 500, 50, type="purchase", value=10.0)
    )
    log.post(log.serve("b"), "purchase", value=value)
    report = log.report(metric="revenue")
    assert (report.state, report.arms[0].revenue_per_visitor.value) == ("collecting", 1)


def test_a_broken_split_withholds_the_verdict():
    log = Log().crowd("a", 900, 90).crowd("b", 300, 150)
    report = log.report()
    assert (report.state, report.sample_ratio.mismatch) == ("mismatch", True)
    assert report.winner is report.comparisons[0].ahead is report.visitors_needed is None
    assert "a has 75.0% of the visitors, where its weight asks for 50.0%" in report.verdict
    assert log.report(weights={"a": 3}).winner == "b"


def test_a_winner_must_beat_every_arm():
    log = Log().crowd("a", 500, 25).crowd("b", 500, 200).crowd("c", 500, 220)
    report = log.report("abc")
    assert (report.winner, [pair.ahead for pair in report.comparisons]) == (None, ["b", "c", None])
    assert report.verdict.startswith(
        "No winner yet: a is clearly behind, and c leads b on click-through by 10"
    )
    assert log.crowd("d", 500, 400).report("abcd").verdict.startswith("d wins: it beats c, the next best, on")


def test_the_visitors_needed_are_about_enough():
    def report(size):
        return Log().crowd("a", size, size // 5).crowd("b", size, size // 4).report()

    early = report(200)
    size = 200 + early.visitors_needed // 2
    assert f"about {early.visitors_needed:,} more visitors" in early.verdict
    assert (report(int(size * 0.9)).winner, report(int(size * 1.1)).winner) == (None, "b")


def test_equal_arms_are_level_and_end_inconclusive():
    log = Log().crowd("a", 500, 50).crowd("b", 500, 50)
    assert log.report().verdict.endswith("more visitors would show a gap of 19%.")
    ended = log.report(status="ended", ended=START + timedelta(minutes=5))
    assert (ended.state, ended.timeline[-1].time) == ("inconclusive", START + timedelta(minutes=5))
    assert ended.verdict == "The experiment ended with no winner: a and b are level on click-through."


@pytest.mark.parametrize("span", [timedelta(minutes=2), timedelta(days=60)])
def test_the_timeline_spans_the_experiment(span):
    log = Log()
    for step in range(-1, 32):
        log.serve("ab"[step % 2], after=span * step / 30)
    timeline = log.report(after=span).timeline
    assert [moment.time for moment in timeline] == [START + span * step / 30 for step in range(1, 31)]
    assert [moment.visitors for moment in timeline] == [*range(3, 32), 33]


def test_interleaving_gives_each_visitor_one_vote():
    teams = [0, 1, -1]
    log = Log()
    for item, visitors in {"x": 19, "y": 180, "z": 50, "not shown": 5}.items():
        log.crowd(None, visitors, visitors, teams=teams, item=item)
    for _ in range(1_000):
        log.post(log.serve(None, "bot", teams=teams), item="x")
    tie = log.serve(None, teams=teams)
    for item in "xyy":
        log.post(tie, item=item)

    report = log.report(interleave=True)
    assert (report.winner, report.visitors, report.sample_ratio) == ("b", 256, None)
    assert [arm.clicks for arm in report.arms] == [1_020, 182]
    assert [arm.preference.value for arm in report.arms] == pytest.approx([0.1, 0.9])
    assert report.arms[0].preference.high == pytest.approx(1 - report.arms[1].preference.low)
    assert report.comparisons[0].relative.value == pytest.approx(8)


@pytest.mark.parametrize("interleave", [False, True])
def test_a_report_made_in_parts_on_disk_is_the_same(interleave, monkeypatch):
    log, random = Log(), np.random.default_rng(0)
    for visitor in random.integers(300, size=1_000).tolist():
        arm = None if interleave else "ab"[(visitor + (random.random() < 0.02)) % 2]
        id = log.serve(
            arm, str(visitor), after=timedelta(days=3 * random.random()), teams=[0, 1, -1], ms=visitor
        )
        for type in random.choice(["click", "hover", "purchase"], random.integers(3)).tolist():
            log.post(id, type, "wxyz"[random.integers(4)], float(visitor))

    def figures(**options):
        report = log.report(after=timedelta(days=3), interleave=interleave, **options)
        return json.loads(report.model_dump_json(), parse_float=lambda text: round(float(text), 6))

    whole = figures()
    log.exposures += log.exposures[:100]
    monkeypatch.setattr(attribution, "LISTS_A_PART", 400)
    monkeypatch.setattr(attribution, "SPILL_BYTES", 1_000)
    assert figures(parts=3) == whole
    assert whole["arms"][0]["hover_rate"]["value"] > 0 and (interleave or whole["visitors_left_out"])

import numpy as np
import pytest

from offline.evaluation.statistics import compare, estimate, holm, paired_p
from offline.evaluation.verdict import judge


def test_intervals_hold_the_truth_and_tests_cry_wolf_as_often_as_stated():
    ours, theirs = (np.random.default_rng(0).random((2, 400, 300)) < 0.2).astype(float)
    assert 0.92 < np.mean([e.low < 0.2 < e.high for e in map(estimate, ours)]) < 0.98
    assert 0.02 < np.mean([paired_p(difference) < 0.05 for difference in ours - theirs]) < 0.08


def test_a_few_lucky_visitors_prove_nothing():
    assert paired_p(np.r_[np.ones(4), np.zeros(1000)]) == 1 / 8
    assert paired_p(np.ones(1)) == paired_p(np.zeros(50)) == 1
    assert estimate(np.zeros(100)).high == pytest.approx(0.0362, abs=1e-4)  # Clopper and Pearson's bound.


def test_holm_steps_down_and_keeps_the_order():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize(
    ("gains", "serve", "certainty"),
    [
        ({"ruel": 0.05, "blend": 0.02}, "ruel", "clear"),
        ({"transformer": 0.1, "blend": 0.05}, "blend", "clear"),
        ({"ruel": 0.0501, "blend": 0.05}, "ruel", "close"),
        ({"blend": 0.0001}, "popular", "unproven"),
        ({"popular": 0.05}, "popular", "unproven"),
    ],
)
def test_the_verdict_is_as_sure_as_the_pairs_allow(gains, serve, certainty):
    """Visitors differ far more than models do, so only a paired test can see these gains."""
    generator = np.random.default_rng(0)
    ease, values = generator.uniform(0.1, 0.8, 50), {}
    for model in ("blend", "ruel", "transformer", "popular"):
        noise = generator.normal(0, 0.01, 50)
        values[model] = ease + gains.get(model, 0) + noise - noise.mean()
    verdict = judge(compare(values), "NDCG@10", 50)
    assert (verdict.serve, verdict.certainty) == (serve, certainty)

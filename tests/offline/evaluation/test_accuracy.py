import pytest

from offline.evaluation.accuracy import accuracy


def test_ranks_one_and_three_and_two_misses():
    figures = accuracy([["a", "b"], ["c", "b", "a"], ["b"], []], ["a"] * 4)
    assert (figures.hit_rate, figures.ndcg) == pytest.approx((2 / 4, (1 + 1 / 2) / 4))

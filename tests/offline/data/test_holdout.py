import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.learning.edges import ranges
from offline.data.holdout import MOST_SHARE, hold_out
from tests.walks import sequences_of


@given(st.lists(st.integers(1, 80), min_size=1, max_size=40), st.integers(0, 3))
def test_each_event_is_trained_on_fitted_to_or_reported_on(lengths, browsing):
    sequences = sequences_of(*(range(length) for length in lengths + [9] * browsing))
    holdout = hold_out(sequences, len(lengths), np.random.default_rng(0))
    trained = ranges(sequences.starts, holdout.training.lengths)
    cases = np.r_[holdout.fitting, holdout.reporting]

    assert sorted([*trained, *cases]) == list(range(len(sequences.items)))
    assert (holdout.training.items == sequences.items[trained]).all()
    assert holdout.training.lengths.min() >= 1
    assert len(cases) <= MOST_SHARE * sum(lengths)
    assert (sequences.sequence_of[cases] < len(lengths)).all()
    assert set(sequences.sequence_of[holdout.fitting]).isdisjoint(sequences.sequence_of[holdout.reporting])


def test_short_sessions_give_their_last_event_and_the_latest_go_first():
    sequences = sequences_of(*[[0, 1, 2]] * 100)
    holdout = hold_out(sequences, 100, np.random.default_rng(0))
    assert holdout.training.lengths.tolist() == [3] * 84 + [2] * 16
    assert (len(holdout.fitting), len(holdout.reporting)) == (12, 4)


def test_given_tails_all_leave_training_but_only_so_many_are_cases(monkeypatch):
    monkeypatch.setattr("offline.data.holdout.MOST_CASES", 50)
    sequences = sequences_of(*[[0, 1, 2]] * 100)
    holdout = hold_out(sequences, 100, np.random.default_rng(0), np.repeat([0, 3], [20, 80]))
    assert holdout.training.lengths.tolist() == [3] * 20 + [0] * 80
    assert (len(set(holdout.fitting)), len(holdout.reporting)) == (50, 40)
    cases = np.r_[holdout.fitting, holdout.reporting]
    assert cases.min() > 60 and (cases % 3).all()

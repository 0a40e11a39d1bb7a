import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.learning.edges import ranges
from offline.training.windows import cut, epochs, sliding
from tests.walks import sequences_of


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(1, 12), st.integers(1, 60))
def test_an_epoch_meets_each_step_once(lengths, window, positions):
    sequences = sequences_of(*map(range, lengths))
    batches = list(cut(sequences, window, np.random.default_rng(0)).batches(positions))
    assert sorted(p for batch in batches for p in ranges(*batch)) == sequences.followed(1).tolist()
    assert all(1 <= length <= window for batch in batches for length in batch.lengths)


def test_windows_with_nothing_to_teach_are_not_batched():
    sequences = sequences_of([0, 1] * 500)
    batches = epochs(sequences, sequences.is_new_step, 10, 10, np.random.default_rng(0))
    assert max(next(batches).starts.max() for _ in range(20)) <= 1


def test_a_sliding_window_ends_at_each_step_and_stays_in_its_sequence():
    sequences = sequences_of([0, 1, 2, 3, 4], [5], [6, 7, 6, 7])
    batch = next(sliding(sequences, 3, 99, np.random.default_rng(0)))
    windows = sorted(list(range(start, start + length)) for start, length in zip(*batch, strict=True))
    assert windows == [
        [0],
        [0, 1],
        [0, 1, 2],
        [1, 2, 3],
        [6],
        [6, 7],
    ]  # The second step from 6 to 7 is not new.

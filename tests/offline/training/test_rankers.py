import numpy as np
import pytest

from offline.training.rankers import rivals_of


@pytest.mark.parametrize(("item_count", "most"), [(300, 300), (1_000_000, 5_000)])
def test_the_selectors_rivals_hold_what_is_needed_and_stand_for_the_whole_catalogue(item_count, most):
    rivals, stands_for = rivals_of(item_count, np.array([7, 250, 7, 0]))
    assert (rivals[:3].tolist(), stands_for[:3].tolist()) == ([7, 250, 0], [1, 1, 1])
    assert len(set(rivals)) == len(rivals) <= most
    assert stands_for.sum() == pytest.approx(item_count, rel=0.001)

import pytest
import torch

from app.bundle.manifest import Reach
from offline.models.selector import Selector
from offline.models.session_selector import SessionSelector

SHAPE = (1, 3, len(Reach().offsets))


@pytest.fixture
def select():
    torch.manual_seed(0)
    selector, retrieved = Selector(8, Reach()), torch.randint(-40, 40, (*SHAPE, 8), dtype=torch.int8)
    torch.nn.init.normal_(selector.attend.weight)
    seen, similarity = torch.zeros(SHAPE, dtype=torch.bool), torch.tensor([[0.9, 0.5, 0.0]])
    return lambda present: selector(torch.randn(1, 8), retrieved, present, seen, similarity)[1][0].detach()


def test_the_weights_are_shares_of_what_is_present_led_by_the_nearest_sequence(select):
    present = torch.ones(SHAPE, dtype=torch.bool)
    present[0, 2], present[0, 0, -2:] = False, False
    weights = select(present)
    assert (weights > 0).equal(present[0])
    assert weights.sum() == pytest.approx(1)
    assert weights[0].sum() > weights[1].sum()


def test_the_visitors_state_does_not_cancel_out(select):
    present = torch.ones(SHAPE, dtype=torch.bool)
    assert not select(present).allclose(select(present), atol=0.01)


def test_an_empty_retrieval_casts_no_vote(select):
    assert not select(torch.zeros(SHAPE, dtype=torch.bool)).any()


@pytest.mark.parametrize("attends", [True, False])
def test_the_papers_selector_weighs_a_session_by_its_inner_product_and_casts_no_vote(attends):
    torch.manual_seed(0)
    state, retrieved = torch.rand(1, 8), torch.randint(0, 60, (1, 2, 4, 8), dtype=torch.int8)
    present = torch.tensor([[[True] * 4, [False, False, True, True]]])
    _, weights, gains = SessionSelector(8, attends)(state, retrieved, present, present, torch.zeros(1, 2))
    torch.testing.assert_close(weights[0].sum(1), retrieved[0, :, -1] / 127 @ state[0])
    assert (weights > 0).equal(present)
    assert (weights[0, 0].std() > 0) == attends
    assert not gains.any()

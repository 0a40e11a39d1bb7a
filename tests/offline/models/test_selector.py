import pytest
import torch

from app.engine.retrieval import OFFSETS
from offline.models.selector import Selector

SHAPE = (1, 3, len(OFFSETS))


@pytest.fixture
def select():
    torch.manual_seed(0)
    selector, retrieved = Selector(8), torch.randint(-40, 40, (*SHAPE, 8), dtype=torch.int8)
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

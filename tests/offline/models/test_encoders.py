import numpy as np
import pytest
import torch

from offline.models.attentive_gru import AttentiveGru
from offline.models.dropout import PooledDropout
from offline.models.fusions import FUSIONS
from offline.models.graph_encoder import GraphEncoder
from offline.models.transformer import Transformer
from offline.settings import GraphSettings, GruSettings, TransformerSettings
from tests.walks import sequences_of


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=["transformer", "gru"])
def encoder(request):
    transformer = Transformer(TransformerSettings(dropout=0, width=16))
    return transformer if request.param == "transformer" else AttentiveGru(GruSettings(dropout=0, width=16))


def test_a_state_depends_on_every_earlier_item_and_no_later_one(encoder):
    vectors = torch.randn(2, 9, 16, requires_grad=True)
    (encoder(vectors)[0, 6] * torch.randn(16)).sum().backward()
    assert (vectors.grad.abs().sum(-1) > 0).tolist() == [[True] * 7 + [False] * 2, [False] * 9]


def test_the_state_that_is_served_is_the_one_that_was_trained(encoder):
    vectors, last = torch.randn(4, 12, 16), torch.tensor([0, 3, 7, 11])
    torch.testing.assert_close(encoder(vectors, last), encoder(vectors)[torch.arange(4), last])


@pytest.mark.parametrize(
    ("branch", "reached"),
    [("bipartite", [0, 1, 2, 3]), ("cooccurrence", [0, 1]), ("residual", [0])],
)
def test_each_branch_of_the_graph_encoder_reaches_its_own_neighbours(branch, reached):
    graph = GraphEncoder(sequences_of([0, 1, 2, 3], [3, 4], [5]), 16, GraphSettings((branch,))).eval()
    graph(torch.tensor([0])).sum().backward()
    assert graph.embedding.weight.grad.abs().sum(1).nonzero().flatten().tolist() == reached


@pytest.mark.parametrize("fusion", FUSIONS)
def test_every_fusion_heeds_every_branch(fusion):
    branches = [torch.randn(5, 16, requires_grad=True) for _ in range(3)]
    fused = FUSIONS[fusion](3, 16)(torch.randn(5, 16), branches)
    fused[2].sum().backward()
    assert fused.shape == (5, 16)
    assert all(branch.grad.any(1).tolist() == [False, False, True, False, False] for branch in branches)


def test_neighbours_are_sampled_by_the_weight_of_their_edge():
    graph = GraphEncoder(sequences_of([0, 1], [0, 1], [1, 0], [0, 2], [3]), 16, GraphSettings())
    neighbours, shares = graph.branches["cooccurrence"].items_of_item(torch.tensor([0] * 500 + [3]))
    assert np.bincount(neighbours[:-1].flatten()) / 5000 == pytest.approx([0, 0.75, 0.25], abs=0.03)
    assert shares.sum(1)[-2:].tolist() == pytest.approx([1, 0])


def test_dropout_keeps_the_mean_and_varies_its_mask():
    dropout, ones = PooledDropout(0.25), torch.ones(100, 100)
    first = dropout(ones)
    assert ((first == 0).float().mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.03)
    assert not first.equal(dropout(ones))
    assert dropout.eval()(ones).equal(ones)

import numpy as np
import pytest
import torch
from torch.nn.functional import softplus

from offline.settings import Binary, Softmax
from offline.training.binary_loss import BinaryLoss
from offline.training.softmax_loss import SoftmaxLoss, later_positions
from offline.training.windows import Windows
from tests.walks import sequences_of

SEQUENCES = sequences_of([0, 1, 2, 3, 1, 4, 5], [6, 7, 0])
BATCH = Windows(starts=np.array([2, 7]), lengths=np.array([4, 2]))


def window(start, length):
    return Windows(np.array([start]), np.array([length]))


@torch.no_grad()
def logits_after(model, items):
    return model.encoder(model.items(torch.tensor(items))[None])[0, -1] @ model.table().T


@pytest.mark.parametrize("skip_seen", [False, True])
def test_the_loss_is_cross_entropy_over_the_items_that_could_be_served(model, skip_seen):
    expected = 0
    for start, length in zip(*BATCH, strict=True):
        for position in range(start + 1, start + length + 1):
            logits, target = logits_after(model, SEQUENCES.items[start:position]), SEQUENCES.items[position]
            seen = SEQUENCES.before(position).tolist() if skip_seen else []
            if target not in seen:
                logits[seen] = -torch.inf
                expected -= logits.log_softmax(0)[target].item()
    assert SoftmaxLoss(model, SEQUENCES, Softmax(), skip_seen)(BATCH).item() == pytest.approx(expected, 1e-4)


def test_sampled_rivals_are_distinct_as_many_each_time_and_stand_for_the_whole_catalogue(model):
    loss, stood_for, counts = SoftmaxLoss(model, SEQUENCES, Softmax(negatives=4), True), np.zeros(8), set()
    for _ in range(2000):
        rivals, log_weights = loss._rivals()
        stood_for[rivals] += np.exp(log_weights) / 2000
        counts |= {len(rivals), len(set(rivals))}
    assert counts == {4}
    assert stood_for == pytest.approx(np.ones(8), abs=0.08)


def test_a_later_target_is_2_to_5_steps_on_and_never_in_another_sequence(model):
    sequences = sequences_of(range(8), [0, 1, 2], [3])
    loss = SoftmaxLoss(model, sequences, Softmax(later_share=1), False)
    later = later_positions(sequences, np.tile([0, 4, 8, 9], (200, 1)))
    assert [set(column) for column in later.T] == [{2, 3, 4, 5}, {6, 7}, {10}, {10}]
    chance = logits_after(model, [0]).softmax(0)[2]
    assert loss(window(8, 1)).item() == pytest.approx(-(chance / (1 + chance)).log().item(), 1e-4)


@pytest.mark.parametrize(("start", "length", "targets"), [(0, 2, [2, 3, 1]), (3, 2, [4, 5])])
def test_the_binary_loss_wants_the_next_three_items_and_shuns_only_those_never_had(
    model, start, length, targets
):
    logits, draws = logits_after(model, SEQUENCES.items[start : start + length]), 100_000
    wanted, shunned = softplus(-logits[targets]).sum(), softplus(logits[[6, 7]]).sum() * draws / 8
    alone, both = (
        BinaryLoss(model, SEQUENCES, Binary(negatives=n))(window(start, length)) for n in (0, draws)
    )
    assert alone.item() == pytest.approx(wanted.item(), 1e-4)
    assert (both - alone).item() == pytest.approx(shunned.item(), 0.02)

from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from offline.data.sequences import ranges
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.recipes import Schedule, TransformerSettings
from offline.training.losses import NextItemLoss
from offline.training.muon import orthogonalise
from offline.training.trainer import CHECKS, Trainer
from offline.training.windows import Windows, cut, epochs
from tests.walks import sequences_of

SEQUENCES = sequences_of([0, 1, 2, 3, 1, 4, 5], [6, 7, 0])
BATCH = Windows(starts=np.array([2, 7]), lengths=np.array([4, 2]))
SCHEDULE = Schedule(epochs=1, batch_positions=1, negatives=None, learning_rate=3e-3, weight_decay=0.1)


@pytest.fixture
def model():
    torch.manual_seed(0)
    items = embedding(8, 16)
    items.weight.data *= 10
    return SequenceModel(items, Transformer(TransformerSettings(dropout=0, width=16)), 8, 50)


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


@pytest.mark.parametrize("skip_seen", [False, True])
def test_the_loss_is_cross_entropy_over_the_items_that_could_be_served(model, skip_seen):
    expected = 0
    for start, length in zip(*BATCH, strict=True):
        for position in range(start + 1, start + length + 1):
            window, target = torch.tensor(SEQUENCES.items[start:position]), SEQUENCES.items[position]
            logits = model.encoder(model.items(window)[None])[0, -1] @ model.table().T
            seen = SEQUENCES.before(position).tolist() if skip_seen else []
            if target not in seen:
                logits[seen] = -torch.inf
                expected -= logits.log_softmax(0)[target].item()
    assert NextItemLoss(model, SEQUENCES, SCHEDULE, skip_seen)(BATCH).item() == pytest.approx(expected, 1e-4)


def test_the_sampled_loss_estimates_the_full_one(model):
    sampled = NextItemLoss(model, SEQUENCES, replace(SCHEDULE, negatives=20_000), True)(BATCH).item()
    assert sampled == pytest.approx(NextItemLoss(model, SEQUENCES, SCHEDULE, True)(BATCH).item(), 0.02)


def scripted_trainer(model, scores):
    """A trainer whose validation gives these scores, and the weights at each of its checks."""
    script, weights = iter(scores), []

    def validate():
        weights.append(model.items.weight.detach().clone())
        return next(script)

    return Trainer(model, SCHEDULE, repeat(BATCH), validate), weights


def test_training_stops_early_and_goes_back_to_its_best(model):
    trainer, weights = scripted_trainer(model, [0.1, 0.3, 0.2, 0.2, 0.9])
    trainer.hold_steady("", NextItemLoss(model, SEQUENCES, SCHEDULE, True), steps=2 * CHECKS)
    assert (len(weights), trainer.step) == (4, 4)
    assert model.items.weight.equal(weights[1])


def test_each_cool_down_starts_from_the_same_point_and_validation_chooses(model):
    trainer, weights = scripted_trainer(model, [0] * CHECKS + [0.1, 0.3, 0.2])
    loss = NextItemLoss(model, SEQUENCES, SCHEDULE, True)
    trainer.hold_steady("", loss, steps=CHECKS)
    assert trainer.cool_down("", [loss, lambda batch: -loss(batch), loss]) == 1
    assert weights[-3].equal(weights[-1])
    assert model.items.weight.equal(weights[-2])
    assert not weights[-2].equal(weights[-1])


@pytest.mark.parametrize("shape", [(2, 8, 24), (2, 24, 8)])
def test_muon_evens_out_the_singular_values(shape):
    gradients = 50 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalise(gradients))
    assert 0.6 < values.min() <= values.max() < 1.3

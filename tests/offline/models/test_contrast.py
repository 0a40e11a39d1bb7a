import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from offline.models.augmentations import MASK, augment, crop, mask, reorder
from offline.models.contrast import MomentumContrast
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.settings import ContrastSettings, TransformerSettings

SEQUENCES = list(np.arange(48).reshape(8, 6))
SOURCES = torch.arange(8, dtype=torch.int32)


@given(st.integers(1, 50), st.integers(0, 99))
def test_each_augmentation_changes_only_what_it_should(length, seed):
    items, generator = np.arange(length), np.random.default_rng(seed)
    masked, cropped = mask(items, generator), crop(items, generator)
    assert ((masked == items) | (masked == MASK)).all()
    assert cropped.tolist() == list(range(cropped[0], cropped[0] + max(1, round(0.6 * length))))
    assert sorted(reorder(items, generator)) == items.tolist() == list(range(length))


def test_all_three_augmentations_are_used():
    generator = np.random.default_rng(0)
    views = [augment(np.arange(30), generator) for _ in range(30)]
    kinds = {(MASK in view, len(view) < 30, (np.diff(view[view != MASK]) < 0).any()) for view in views}
    assert kinds == {(True, False, False), (False, True, False), (False, False, True)}


@pytest.fixture
def contrast():
    torch.manual_seed(0)
    model = SequenceModel(embedding(48, 16), Transformer(TransformerSettings(0, width=16)), 48, 50)
    return MomentumContrast(model, 16, ContrastSettings(momentum=0.9, bank_size=12), np.random.default_rng(0))


def test_the_key_encoder_follows_by_momentum(contrast):
    before = contrast.key_model.items.weight.clone()
    contrast.model.items.weight.data += 1
    contrast.remember(SEQUENCES, SOURCES)
    torch.testing.assert_close(contrast.key_model.items.weight, before + 0.1)


def test_the_bank_drops_its_oldest_keys_and_gives_negatives(contrast):
    def loss(sources=SOURCES):
        contrast.generator = np.random.default_rng(0)
        return contrast.loss(SEQUENCES, sources)

    without_bank = loss()
    contrast.remember(SEQUENCES, SOURCES)
    first = contrast.bank[:8].clone()
    contrast.remember(SEQUENCES, SOURCES)
    torch.testing.assert_close(contrast.bank, torch.cat([first[4:], first[4:], first[:4]]))
    assert loss(SOURCES + 8) > loss() > without_bank
    contrast.bank_sequences[:] = 0
    torch.testing.assert_close(loss(0 * SOURCES), without_bank)


def test_training_brings_two_views_together(contrast):
    optimiser = torch.optim.Adam(contrast.model.parameters(), 0.01)
    losses = []
    for _ in range(60):
        optimiser.zero_grad()
        (loss := contrast.loss(SEQUENCES, SOURCES)).backward()
        optimiser.step()
        losses.append(loss.item())
    assert np.mean(losses[-10:]) < np.mean(losses[:5]) / 2

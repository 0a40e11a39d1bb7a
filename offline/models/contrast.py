"""RUEL's momentum contrastive learning (section 5.2.2)."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from offline.models.augmentations import MASK, augment
from offline.models.sequence_model import HIDDEN, SequenceModel
from offline.settings import ContrastSettings


class MomentumContrast(nn.Module):
    """Tells two views of a window from the rest of the batch and from a bank of earlier batches.

    The paper's bank holds browsing alone. This one holds all that is trained on, so it must not set a window
    against keys of its own sequence.
    """

    bank: Tensor
    bank_sequences: Tensor
    pushed: Tensor

    def __init__(
        self, model: SequenceModel, width: int, settings: ContrastSettings, generator: np.random.Generator
    ) -> None:
        super().__init__()
        self.model, self.settings, self.generator = model, settings, generator
        self.key_model = deepcopy(model).requires_grad_(False)
        self.register_buffer("bank", torch.zeros(settings.bank_size, width))
        self.register_buffer("bank_sequences", torch.zeros(settings.bank_size, dtype=torch.int32))
        self.register_buffer("pushed", torch.tensor(0))

    def loss(self, windows: Sequence[np.ndarray], sequences: Tensor) -> Tensor:
        """Equation 2, averaged over both views of each window. `sequences` [N] says where each is from."""
        twice = [*windows, *windows]
        if self.settings.augments:
            twice = [augment(items, self.generator) for items in twice]
        views, filled = _encode(self.model, twice), slice(int(self.pushed))
        logits = views @ torch.cat([views, self.bank[filled]]).T / self.settings.temperature  # [2N, 2N + K]
        rows = torch.arange(len(views), device=views.device)
        own = torch.cat(
            [rows[:, None] == rows, sequences.repeat(2)[:, None] == self.bank_sequences[filled]], 1
        )
        return nn.functional.cross_entropy(logits.masked_fill(own, HIDDEN), rows.roll(len(windows)))

    @torch.no_grad()
    def remember(self, windows: Sequence[np.ndarray], sequences: Tensor) -> None:
        """Move the key encoder after the model (equation 1), and push its keys into the bank."""
        for key, query in zip(self.key_model.parameters(), self.model.parameters(), strict=True):
            key.lerp_(query, 1 - self.settings.momentum)
        if size := len(self.bank):
            keys = _encode(self.key_model.eval(), windows[:size])
            slots = (int(self.pushed) + torch.arange(len(keys))) % size
            self.bank[slots], self.bank_sequences[slots] = keys, sequences[:size]
            self.pushed += len(keys)


def _encode(model: SequenceModel, sequences: Sequence[np.ndarray]) -> Tensor:
    """[len(sequences), d] unit-length states. A masked item is a vector of zeros."""
    items, last = model.pad(sequences)
    vectors = model.vectors(items.clamp(min=0)) * (items != MASK)[..., None]
    return nn.functional.normalize(model.encoder(vectors, last).float(), dim=-1)

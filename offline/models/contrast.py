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
    """Tells two views of a sequence from the rest of the batch and from a bank of browsing."""

    bank: Tensor
    pushed: Tensor

    def __init__(
        self, model: SequenceModel, width: int, settings: ContrastSettings, generator: np.random.Generator
    ) -> None:
        super().__init__()
        self.model, self.settings, self.generator = model, settings, generator
        self.key_model = deepcopy(model).requires_grad_(False)
        self.register_buffer("bank", torch.zeros(settings.bank_size, width))
        self.register_buffer("pushed", torch.tensor(0))

    def loss(self, sequences: Sequence[np.ndarray]) -> Tensor:
        """Equation 2, averaged over both views of each sequence."""
        twice = [*sequences, *sequences]
        if self.settings.augments:
            twice = [augment(items, self.generator) for items in twice]
        views = encode_views(self.model, twice)
        keys = torch.cat([views, self.bank[: int(self.pushed)]])
        logits = views @ keys.T / self.settings.temperature  # [2N, 2N + K]
        rows = torch.arange(len(views), device=views.device)
        itself = rows[:, None] == torch.arange(len(keys), device=views.device)
        return nn.functional.cross_entropy(logits.masked_fill(itself, HIDDEN), rows.roll(len(sequences)))

    @torch.no_grad()
    def remember(self, sequences: Sequence[np.ndarray]) -> None:
        """Move the key encoder after the model (equation 1), and push its keys into the bank."""
        for key, query in zip(self.key_model.parameters(), self.model.parameters(), strict=True):
            key.lerp_(query, 1 - self.settings.momentum)
        if size := len(self.bank):
            keys = encode_views(self.key_model.eval(), sequences[:size])
            self.bank[(int(self.pushed) + torch.arange(len(keys))) % size] = keys
            self.pushed += len(keys)


def encode_views(model: SequenceModel, sequences: Sequence[np.ndarray]) -> Tensor:
    """[len(sequences), d] unit-length states. A masked item is a vector of zeros."""
    items, last = model.pad(sequences)
    vectors = model.vectors(items.clamp(min=0)) * (items != MASK)[..., None]
    return nn.functional.normalize(model.encoder(vectors, last).float(), dim=-1)

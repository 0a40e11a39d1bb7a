"""RUEL's momentum contrastive learning (section 5.2.2)."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from offline.models.augmentations import MASK, augment
from offline.models.sequence_model import HIDDEN, SequenceModel
from offline.recipes import ContrastSettings


class MomentumContrast:
    """Tells two views of a sequence from the rest of the batch and from a bank of browsing."""

    def __init__(
        self, model: SequenceModel, settings: ContrastSettings, generator: np.random.Generator
    ) -> None:
        self.model, self.settings, self.generator = model, settings, generator
        self.key_model = deepcopy(model).requires_grad_(False).eval()
        self.bank = torch.empty(0, device=model.device)

    def loss(self, sequences: Sequence[np.ndarray]) -> Tensor:
        """Equation 2, averaged over both views of each sequence."""
        views = _encode(self.model, [augment(items, self.generator) for items in (*sequences, *sequences)])
        logits = views @ torch.cat([views, self.bank]).T / self.settings.temperature  # [2N, 2N + K]
        rows = torch.arange(len(views), device=views.device)
        itself = rows[:, None] == torch.arange(logits.shape[1], device=views.device)
        return nn.functional.cross_entropy(logits.masked_fill(itself, HIDDEN), rows.roll(len(sequences)))

    @torch.no_grad()
    def remember(self, sequences: Sequence[np.ndarray]) -> None:
        """Move the key encoder after the model (equation 1), and push its keys into the bank."""
        for key, query in zip(self.key_model.parameters(), self.model.parameters(), strict=True):
            key.lerp_(query, 1 - self.settings.momentum)
        self.bank = torch.cat([self.bank, _encode(self.key_model, sequences)])[-self.settings.bank_size :]


def _encode(model: SequenceModel, sequences: Sequence[np.ndarray]) -> Tensor:
    """[len(sequences), d] unit-length states. A masked item is a vector of zeros."""
    items, last = model.pad(sequences)
    vectors = model.vectors(items.clamp(min=0)) * (items != MASK)[..., None]
    return nn.functional.normalize(model.encoder(vectors, last).float(), dim=-1)

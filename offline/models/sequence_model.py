"""The shape that RUEL and ISSR share: items become vectors, and a sequence of vectors becomes a state."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

EMBEDDING_SCALE = 0.02

HIDDEN = -1e4
"""A logit that a softmax gives no weight. It is finite, so that a row of them yields no NaN."""


def pick(x: Tensor, positions: Tensor) -> Tensor:
    """From each row of `x` [B, L, d], its `positions` [B, P]: [B, P, d]."""
    offsets = torch.arange(x.shape[0], device=x.device)[:, None] * x.shape[1]
    return nn.functional.embedding(positions + offsets, x.flatten(0, 1))


def embedding(count: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.randn(count, width) * EMBEDDING_SCALE, freeze=False)


class SequenceModel(nn.Module):
    """An item's logit is the inner product of its vector with the state. Any `items` suits any `encoder`."""

    def __init__(self, items: nn.Module, encoder: nn.Module, item_count: int, window: int) -> None:
        super().__init__()
        self.items, self.encoder = items, encoder
        self.item_count, self.window = item_count, window

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def vectors(self, items: Tensor) -> Tensor:
        """[...] items to [..., d], computing each distinct one once."""
        distinct, rows = items.unique(return_inverse=True)
        return nn.functional.embedding(rows, self.items(distinct))

    def table(self) -> Tensor:
        """[items, d] every item's vector."""
        return self.items(torch.arange(self.item_count, device=self.device))

    def pad(self, histories: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """The histories' latest items [B, L], padded on the right, and the last real position of each [B]."""
        windows = [torch.tensor(history[-self.window :], dtype=torch.long) for history in histories]
        last = torch.tensor([len(window) - 1 for window in windows])
        return nn.utils.rnn.pad_sequence(windows, batch_first=True).to(self.device), last.to(self.device)

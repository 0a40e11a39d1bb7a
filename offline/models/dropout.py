"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor, nn

POOL_SIZE = 1 << 22


class PooledDropout(nn.Module):
    """Slices each mask from one pool that is drawn once: on a CPU, drawing costs more than the layer."""

    pool: Tensor

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.register_buffer("pool", (torch.rand(POOL_SIZE) >= rate) / (1 - rate), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or x.numel() > POOL_SIZE // 2:
            return nn.functional.dropout(x, self.rate, self.training)
        start = int(torch.randint(POOL_SIZE - x.numel(), ()))
        return x * self.pool[start : start + x.numel()].view(x.shape).to(x.dtype)

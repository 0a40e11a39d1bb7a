"""The blend's head: a candidate's features to its score."""

import torch
from torch import Tensor, nn

from app.engine.blend import FEATURES

HIDDEN_WIDTH = 32

PRIOR = {"ruel": 0.5, "issr": 0.4, "next_short": 0.1, "nearby_long": 0.2}
"""The linear term before fitting. It stands if there are too few cases to learn a better one."""


class Head(nn.Module):
    """A linear term plus a small MLP, which starts at zero."""

    centre: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Parameter(torch.tensor([PRIOR.get(name, 0.0) for name in FEATURES]))
        self.hidden, self.output = (
            nn.Linear(len(FEATURES), HIDDEN_WIDTH),
            nn.Linear(HIDDEN_WIDTH, 1, bias=False),
        )
        nn.init.zeros_(self.output.weight)
        self.register_buffer("centre", torch.zeros(len(FEATURES)))
        self.register_buffer("spread", torch.ones(len(FEATURES)))

    def standardise(self, features: Tensor) -> None:
        """Give the MLP inputs of like size, judging by a sample [n, FEATURES]."""
        self.centre, self.spread = features.mean(0), features.std(0).clamp(min=0.1)

    def forward(self, features: Tensor) -> Tensor:
        """[..., FEATURES] to [...]."""
        hidden = nn.functional.silu(self.hidden((features - self.centre) / self.spread))
        return features @ self.linear + self.output(hidden).squeeze(-1)

"""The training loop of both sequence encoders: a steady phase with early stopping, then a cool-down."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from offline.models.sequence_model import SequenceModel
from offline.progress import Advance, stage
from offline.recipes import Schedule
from offline.training.hardware import mixed_precision
from offline.training.losses import Loss
from offline.training.muon import Muon
from offline.training.windows import Windows

WARM_UP_STEPS = 30
CHECKS = 8
"""How often the steady phase is validated, if it runs to its end."""
PATIENCE = 2
COOL_DOWN_SHARE = 0.5
"""Of the steady steps that were kept."""


class Checkpoint(NamedTuple):
    score: float
    step: int
    states: list[dict[str, Any]]


class Trainer:
    def __init__(
        self,
        model: SequenceModel,
        schedule: Schedule,
        batches: Iterator[Windows],
        validate: Callable[[], float],
    ) -> None:
        self.model, self.schedule, self.batches, self.validate = model, schedule, batches, validate
        self.step = 0
        layers = [module for module in model.modules() if isinstance(module, nn.Linear | nn.GRU)]
        matrices = [p for layer in layers for p in layer.parameters() if p.ndim == 2 and len(p) > 1]
        taken = set(matrices)
        rest = [p for p in model.parameters() if p not in taken]
        rate, decay = schedule.learning_rate, schedule.weight_decay
        self.optimisers = [
            Muon(matrices, rate, decay),
            torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=decay, fused=True),
        ]
        self._parts: list[nn.Module | torch.optim.Optimizer] = [model, *self.optimisers]

    def hold_steady(self, title: str, loss: Loss, steps: int) -> None:
        """Train at the full rate until validation stops improving, and go back to its best point."""
        interval = -(-steps // CHECKS)
        best = self._checkpoint(score=-np.inf)
        with stage(title, CHECKS * interval) as advance:
            for _ in range(CHECKS):
                rates = np.minimum(1, (self.step + 1 + np.arange(interval)) / WARM_UP_STEPS)
                reached = self._run(loss, rates, advance)
                if reached.score >= best.score:
                    best = reached
                elif reached.step - best.step >= PATIENCE * interval:
                    break
        self._restore(best)

    def cool_down(self, title: str, losses: Sequence[Loss]) -> int:
        """Lower the rate to zero once with each loss, from the same point. Keep the best, and say which."""
        start = self._checkpoint(score=0)
        rates = np.linspace(1, 0, max(1, round(COOL_DOWN_SHARE * self.step)), endpoint=False)
        outcomes = []
        with stage(title, len(losses) * len(rates)) as advance:
            for loss in losses:
                self._restore(start)
                outcomes.append(self._run(loss, rates, advance))
        chosen = int(np.argmax([outcome.score for outcome in outcomes]))
        self._restore(outcomes[chosen])
        return chosen

    def _run(self, loss: Loss, rates: np.ndarray, advance: Advance) -> Checkpoint:
        self.model.train()
        for rate in (self.schedule.learning_rate * rates).tolist():
            self.model.zero_grad()
            with mixed_precision(self.model.device):
                value = loss(next(self.batches))
            value.backward()
            for optimiser in self.optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = rate
                with mixed_precision(self.model.device):
                    optimiser.step()
            self.step += 1
            advance()
        self.model.eval()
        return self._checkpoint(self.validate())

    def _checkpoint(self, score: float) -> Checkpoint:
        return Checkpoint(score, self.step, deepcopy([part.state_dict() for part in self._parts]))

    def _restore(self, checkpoint: Checkpoint) -> None:
        self.step = checkpoint.step
        # An optimiser adopts the tensors that it loads, and the checkpoint may be needed again.
        for part, state in zip(self._parts, deepcopy(checkpoint.states), strict=True):
            part.load_state_dict(state)

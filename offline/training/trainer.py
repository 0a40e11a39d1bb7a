"""The training loop of every sequence encoder."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from offline.data.sequences import Sequences
from offline.progress import say, stage
from offline.settings import Schedule
from offline.training.checkpoints import Checkpoints
from offline.training.hardware import mixed_precision
from offline.training.muon import Muon
from offline.training.row_rmsprop import RowRmsprop
from offline.training.windows import Windows

WARM_UP_STEPS = 30
LEGS = 8
"""A run is validated, and saved, after each of this many equal parts."""


class Loss(Protocol):
    sequences: Sequences

    def batches(self, positions: int, generator: np.random.Generator) -> Iterator[Windows]:
        """Epoch after epoch, without end."""

    def __call__(self, batch: Windows) -> Tensor:
        """The sum over the batch."""


@dataclass(frozen=True)
class Trainer:
    generator: np.random.Generator
    """Whatever a loss draws must come from this or from torch, or a resumed run would take another course."""
    device: torch.device
    checkpoints: Checkpoints | None = None

    def fit(
        self,
        title: str,
        module: nn.Module,
        loss: Loss,
        schedule: Schedule,
        validate: Callable[[], float] = lambda: 0,
    ) -> None:
        """Leave `module` with the weights that validated best: the latest, if some are level."""
        positions = int((loss.sequences.lengths - 1).clip(0).sum())
        leg_steps = max(1, round(schedule.epochs * positions / schedule.batch_positions / LEGS))
        optimisers = _optimisers(module.to(self.device), schedule)
        parts: list[nn.Module | torch.optim.Optimizer] = [module, *optimisers]
        batches = loss.batches(schedule.batch_positions, *self.generator.spawn(1))

        progress: dict[str, Any] = {"legs": 0, "best_score": -np.inf}
        if self.checkpoints and (saved := self.checkpoints.load(title, module)):
            progress = saved
            for part, state in zip(parts, progress.pop("parts"), strict=True):
                part.load_state_dict(state)
            self.generator.bit_generator.state = progress["generator"]
            batches = islice(batches, progress["legs"] * leg_steps, None)
            say(f"{title}: resuming at {progress['legs'] / LEGS:.0%}.")

        legs = _rates(schedule, LEGS * leg_steps).reshape(LEGS, -1)[progress["legs"] :]
        with stage(title, legs.size) as advance:
            for rates in legs.tolist():
                self._reseed()
                module.train()
                for rate in rates:
                    module.zero_grad()
                    with mixed_precision(self.device):
                        value = loss(next(batches)) / schedule.batch_positions
                    value.backward()
                    self._step(optimisers, rate)
                    advance()
                module.eval()
                if is_best := (score := validate()) >= progress["best_score"]:
                    # Not yet a copy, so the weights are saved once and the former best are freed first.
                    progress |= {"best_score": score, "best": module.state_dict()}
                progress |= {"legs": progress["legs"] + 1, "generator": self.generator.bit_generator.state}
                if self.checkpoints:
                    states = [part.state_dict() for part in parts]
                    self.checkpoints.save(title, module, progress | {"parts": states})
                if is_best:
                    progress["best"] = deepcopy(progress["best"])
        module.eval().load_state_dict(progress["best"])
        module.zero_grad()
        self._reseed()

    def _step(self, optimisers: list[torch.optim.Optimizer], rate: float) -> None:
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            with mixed_precision(self.device):
                optimiser.step()

    def _reseed(self) -> None:
        """Make torch's draws follow from the generator, whose state alone is saved."""
        torch.manual_seed(self.generator.integers(2**63))


def _rates(schedule: Schedule, steps: int) -> np.ndarray:
    done = np.arange(steps)
    share = np.minimum((done + 1) / WARM_UP_STEPS, 1 - done / steps)
    return schedule.learning_rate * share


def _optimisers(module: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon, if it is asked for, takes the layers' matrices. Adam takes the rest, but for sparse tables."""
    layers = [layer for layer in module.modules() if isinstance(layer, nn.Linear | nn.GRU)]
    matrices = {p for layer in layers for p in layer.parameters() if p.ndim == 2 and len(p) > 1}
    tables = {layer.weight for layer in module.modules() if isinstance(layer, nn.Embedding) and layer.sparse}
    adam = partial(torch.optim.AdamW, betas=(0.9, 0.98), fused=True)
    shares: dict[Callable[..., torch.optim.Optimizer], list[nn.Parameter]] = defaultdict(list)
    for parameter in module.parameters():
        if parameter.requires_grad:
            by_muon = parameter in matrices and schedule.optimiser == "muon"
            shares[RowRmsprop if parameter in tables else Muon if by_muon else adam].append(parameter)
    return [
        optimiser(share, lr=schedule.learning_rate, weight_decay=schedule.weight_decay)
        for optimiser, share in shares.items()
    ]

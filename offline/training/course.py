"""The training loop of every sequence encoder, in one process or in several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from offline.data.sequences import Sequences
from offline.progress import Advance
from offline.settings import Schedule
from offline.training import team
from offline.training.hardware import mixed_precision, prepare
from offline.training.optimisers import optimisers_of
from offline.training.windows import Windows

WARM_UP_STEPS = 30
LEGS = 8
"""A run is validated, and saved, after each of this many equal parts."""

States = Sequence[dict[str, Any]]
"""Of the optimisers."""


class Loss(Protocol):
    sequences: Sequences

    def batches(self, positions: int, generator: np.random.Generator) -> Iterator[Windows]:
        """Epoch after epoch, without end."""

    def __call__(self, batch: Windows) -> Tensor:
        """The sum over the batch."""


class Objective(nn.Module):
    """A loss as a forward pass, which DistributedDataParallel must see. Each process takes a share."""

    def __init__(self, module: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.module, self.loss = module, loss

    def forward(self, batch: Windows) -> Tensor:
        """Averaged over the team, it is the whole batch's loss."""
        count, rank, size = len(batch.starts), team.rank(), team.size()
        # A process that gets no window must still send gradients, so it repeats one at no weight.
        share = slice(rank % count, None, size)
        return self.loss(Windows(batch.starts[share], batch.lengths[share])) * (size if rank < count else 0)


@dataclass(frozen=True)
class Course:
    """All that decides the steps which a stage has left."""

    module: nn.Module
    loss: Loss
    schedule: Schedule
    generator: np.random.Generator
    shuffler: np.random.Generator
    """Orders the batches and does nothing else, so that every process meets the same ones."""
    legs_done: int
    states: States

    def rates(self) -> np.ndarray:
        """[legs left, steps] of learning."""
        positions = int((self.loss.sequences.lengths - 1).clip(0).sum())
        steps = LEGS * max(1, round(self.schedule.epochs * positions / self.schedule.batch_positions / LEGS))
        done = np.arange(steps)
        shares = np.minimum((done + 1) / WARM_UP_STEPS, 1 - done / steps)
        return self.schedule.learning_rate * shares.reshape(LEGS, -1)[self.legs_done :]

    def legs(self, device: torch.device, advance: Advance) -> Iterator[States]:
        """Train, pausing after each leg."""
        optimisers, legs = optimisers_of(self.module.to(device), self.schedule), self.rates()
        for optimiser, state in zip(optimisers, self.states, strict=False):
            optimiser.load_state_dict(state)
        objective = team.averaging(Objective(self.module, self.loss), device)
        every_batch = self.loss.batches(self.schedule.batch_positions, self.shuffler)
        batches = islice(every_batch, self.legs_done * legs.shape[1], None)
        for rates in legs.tolist():
            reseed(self.generator)
            self.module.train()
            for rate in rates:
                with mixed_precision(device):
                    value = objective(next(batches)) / self.schedule.batch_positions
                value.backward()
                for optimiser in optimisers:
                    for group in optimiser.param_groups:
                        group["lr"] = rate
                    with mixed_precision(device):
                        optimiser.step()
                self.module.zero_grad()
                advance()
            self.module.eval()
            yield [optimiser.state_dict() for optimiser in optimisers]

    def follow(self) -> None:
        for _ in self.legs(prepare(seed=0), advance=lambda: None):
            pass


def reseed(generator: np.random.Generator) -> None:
    """Make torch's draws follow from the generator, whose state alone is saved, and differ by process."""
    torch.manual_seed(int(generator.integers(2**63)) + team.rank())

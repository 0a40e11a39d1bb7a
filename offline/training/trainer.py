"""Leading a stage of training: its checks, its checkpoints and the choice of the weights to keep."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from offline.progress import say, stage
from offline.settings import Schedule
from offline.training import team
from offline.training.checkpoints import Checkpoints
from offline.training.course import LEGS, Course, Loss, reseed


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
        (shuffler,) = self.generator.spawn(1)
        progress = self._resume(title, module.cpu())  # Sent from a GPU, it would arrive on that one.
        course = Course(
            module, loss, schedule, self.generator, shuffler, progress["legs"], progress["states"]
        )
        team.send(course)
        with stage(title, course.rates().size) as advance:
            for legs, states in enumerate(course.legs(self.device, advance), course.legs_done + 1):
                weights = module.state_dict()
                if (score := validate()) >= progress["best_score"]:
                    # Not yet a copy, so the weights are saved once and the former best are freed first.
                    progress |= {"best_score": score, "best": weights}
                progress |= {"legs": legs, "generator": self.generator.bit_generator.state, "states": states}
                if self.checkpoints:
                    self.checkpoints.save(title, module, progress | {"weights": weights})
                if progress["best"] is weights:
                    progress["best"] = deepcopy(weights)
        module.eval().load_state_dict(progress["best"])
        reseed(self.generator)

    def _resume(self, title: str, module: nn.Module) -> dict[str, Any]:
        """The stage's progress, with the module and the generator set to match."""
        saved = self.checkpoints.load(title, module) if self.checkpoints else None
        if not saved:
            return {"legs": 0, "best_score": -np.inf, "states": []}
        module.load_state_dict(saved.pop("weights"))
        self.generator.bit_generator.state = saved["generator"]
        say(f"{title}: resuming at {saved['legs'] / LEGS:.0%}.")
        return saved

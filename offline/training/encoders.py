"""Training the two sequence encoders: RUEL's first stage, and all of ISSR."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from offline.data.sequences import Sequences
from offline.models.attentive_gru import AttentiveGru
from offline.models.contrast import MomentumContrast
from offline.models.graph_encoder import GraphEncoder
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.recipes import Recipe, Schedule
from offline.training.cases import FEWEST_CASES, Cases, excluded_cells
from offline.training.hardware import mixed_precision
from offline.training.losses import NextItemLoss, with_contrast
from offline.training.trainer import Trainer
from offline.training.windows import epochs

CHECK_CASES = 3_000
CHECK_BATCH = 128


@dataclass(frozen=True)
class EncoderTraining:
    sequences: Sequences
    cases: Cases
    recipe: Recipe
    exclude_seen: bool
    generator: np.random.Generator
    device: torch.device

    def transformer(self) -> tuple[SequenceModel, float]:
        """The model, and the weight on the contrastive loss that validation chose."""
        settings, contrast, count = self.recipe.transformer, self.recipe.contrast, self.sequences.item_count
        model = SequenceModel(embedding(count, settings.width), Transformer(settings), count, settings.window)
        trainer, loss = self._hold_steady("RUEL's encoder", model, self.recipe.transformer_schedule)
        losses = [
            with_contrast(loss, MomentumContrast(model, contrast, self.generator), weight) if weight else loss
            for weight in contrast.weights
        ]
        return model, contrast.weights[
            trainer.cool_down("RUEL's cool-down, with and without contrast", losses)
        ]

    def issr(self) -> SequenceModel:
        settings, count = self.recipe.issr, self.sequences.item_count
        model = SequenceModel(
            GraphEncoder(self.sequences, settings), AttentiveGru(settings), count, settings.window
        )
        trainer, loss = self._hold_steady("ISSR", model, self.recipe.issr_schedule)
        trainer.cool_down("ISSR's cool-down", [loss])
        return model

    def _hold_steady(
        self, title: str, model: SequenceModel, schedule: Schedule
    ) -> tuple[Trainer, NextItemLoss]:
        model.to(self.device)
        loss = NextItemLoss(model, self.sequences, schedule, self.exclude_seen)
        batches = epochs(self.sequences, loss.teaches, model.window, schedule.batch_positions, self.generator)
        trainer = Trainer(model, schedule, batches, partial(rank_quality, model, self.cases))
        steps = np.ceil(schedule.epochs * len(self.sequences.followed(1)) / schedule.batch_positions)
        trainer.hold_steady(title, loss, int(steps))
        return trainer, loss


@torch.no_grad()
def rank_quality(model: SequenceModel, cases: Cases) -> float:
    """NDCG with no cut-off, which is less noisy than at 10. It is level if there are too few cases."""
    if len(cases) < FEWEST_CASES:
        return 0.0
    table, ranks = model.table(), []
    for chunk in next(cases.chunks(CHECK_CASES)).chunks(CHECK_BATCH):
        items, last = model.pad([context.history for context in chunk.contexts])
        with mixed_precision(model.device):
            states = model.encoder(table[items], last)
        logits = states.float() @ table.T
        logits[excluded_cells(chunk.contexts)] = -torch.inf
        ranks.append((logits >= logits[np.arange(len(chunk)), chunk.targets, None]).sum(1))
    return float((1 / torch.log2(1 + torch.cat(ranks))).mean())

"""Training RUEL: the encoder, the memory that it makes, and the selector."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import nn

from app.bundle.parts import Encoder, Memory
from app.engine.retrieval import Memories
from offline.export.memory import EncodedSequences, latest_lengths
from offline.export.networks import export_encoder, export_selector
from offline.export.quantising import quantised
from offline.export.states import encode_positions
from offline.models.contrast import MomentumContrast
from offline.models.selector import NoSelector
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.session_selector import SessionSelector
from offline.models.transformer import Transformer
from offline.progress import stage
from offline.settings import ContrastSettings, RuelSettings, TransformerSettings
from offline.training.joint_loss import JointLoss, Retriever
from offline.training.rankers import fit_selector
from offline.training.softmax_loss import Predictor, SoftmaxLoss, unchanged
from offline.training.task import Task


@dataclass(frozen=True)
class TrainedRuel:
    encoder: Encoder
    """As trained, with nothing lent."""
    selector: bytes
    encoded: EncodedSequences
    memory: Memory
    """Without the held-out events."""


def train_ruel(task: Task, settings: RuelSettings) -> TrainedRuel:
    if settings.contrast:
        return _contrast_first(task, settings, settings.contrast)
    return _next_item_first(task, settings)


def train_transformer(task: Task, settings: RuelSettings) -> SequenceModel:
    model = _untrained(task.teaching.item_count, settings.transformer)
    loss = SoftmaxLoss(model, task.teaching, settings.loss, task.serving.exclude_seen)
    task.trainer.fit("RUEL's encoder", model, loss, settings.schedule, partial(task.rank_quality, model))
    return model


def _untrained(item_count: int, settings: TransformerSettings) -> SequenceModel:
    items = embedding(item_count, settings.width)
    return SequenceModel(items, Transformer(settings), item_count, settings.window)


def _next_item_first(task: Task, settings: RuelSettings) -> TrainedRuel:
    """The encoder learns alone. The selector is then fitted to it, on held-out cases."""
    model = train_transformer(task, settings)
    encoder = export_encoder(model, task.owners)
    if settings.quantises:
        encoder = quantised(encoder, settings.transformer, task.teaching)
    encoded, memory = _remember(task, settings, model)
    with stage("RUEL's selector and predictor"):
        selector = fit_selector(task.lending.encoder(encoder), memory, task)
    return TrainedRuel(
        encoder, export_selector(selector, task.serving, settings.transformer.width), encoded, memory
    )


def _contrast_first(task: Task, settings: RuelSettings, stages: ContrastSettings) -> TrainedRuel:
    """The paper's section 5.3.4: contrast, an index that stays fixed, and then both losses together."""
    sequences, trainer, width = task.teaching, task.trainer, settings.transformer.width
    model = _untrained(sequences.item_count, settings.transformer)
    contrast = MomentumContrast(model, width, stages, trainer.generator)
    first_stage = settings.schedule.times(stages.first_stage)
    trainer.fit("RUEL's contrastive stage", contrast, JointLoss(contrast, sequences), first_stage)
    encoded, memory = _remember(task, settings, contrast.key_model)

    selector: nn.Module = NoSelector()
    predictor: Predictor = unchanged
    if settings.selector:
        selector = SessionSelector(width, attends=settings.selector == "attention")
        predictor = Retriever(selector, Memories(memory), task.serving, task.owners)
    next_item = SoftmaxLoss(model, sequences, settings.loss, task.serving.exclude_seen, predictor)
    trainer.fit(
        "RUEL's joint stage",
        nn.ModuleList([contrast, selector]),
        JointLoss(contrast, sequences, next_item),
        settings.schedule,
        partial(task.rank_quality, model, predictor),
    )
    return TrainedRuel(
        export_encoder(model, task.owners), export_selector(selector, task.serving, width), encoded, memory
    )


def _remember(task: Task, settings: RuelSettings, model: SequenceModel) -> tuple[EncodedSequences, Memory]:
    with stage("Index"):
        whole = task.holdout.whole
        is_wanted = (whole.lengths > 1) & (np.arange(len(whole)) < task.remembered)
        kept = whole.prefixes(latest_lengths(whole, whole.lengths * is_wanted, settings.most_rows))
        states = encode_positions(model, task.lending.table(model.table().numpy(force=True)), kept)
        encoded = EncodedSequences(kept, task.owners, states, by_session=settings.contrast is not None)
        return encoded, encoded.memory(task.holdout.training.lengths)[0]

"""Training ISSR."""

from functools import partial

from app.bundle.parts import Encoder
from offline.export.networks import export_encoder
from offline.models.attentive_gru import AttentiveGru
from offline.models.graph_encoder import GraphEncoder
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.settings import Binary, GruSettings, IssrSettings
from offline.training.binary_loss import BinaryLoss
from offline.training.course import Loss
from offline.training.softmax_loss import SoftmaxLoss
from offline.training.task import Task


def train_issr(task: Task, settings: IssrSettings) -> Encoder:
    sequences, encoder = task.teaching, settings.encoder
    users = embedding(len(sequences), encoder.width) if settings.embeds_users else None
    graph = GraphEncoder(sequences, encoder.width, settings.graph, users)
    model = SequenceModel(
        graph,
        AttentiveGru(encoder) if isinstance(encoder, GruSettings) else Transformer(encoder),
        sequences.item_count,
        encoder.window,
        targets=graph.embedding if settings.scores_against == "raw" else None,
        users=users,
    )
    loss: Loss
    if isinstance(settings.loss, Binary):
        loss = BinaryLoss(model, sequences, settings.loss)
    else:
        loss = SoftmaxLoss(model, sequences, settings.loss, task.serving.exclude_seen)
    task.trainer.fit("ISSR", model, loss, settings.schedule, partial(task.rank_quality, model))
    return export_encoder(model, task.owners)

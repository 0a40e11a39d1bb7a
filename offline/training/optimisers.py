"""Which optimiser takes which weights."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from torch import nn
from torch.optim import AdamW, Optimizer

from offline.models.sequence_model import sparse_tables
from offline.settings import Schedule
from offline.training.muon import Muon
from offline.training.row_rmsprop import RowRmsprop


def optimisers_of(module: nn.Module, schedule: Schedule) -> list[Optimizer]:
    """Muon, if it is asked for, takes the layers' matrices. Adam takes the rest, but for sparse tables."""
    layers = [layer for layer in module.modules() if isinstance(layer, nn.Linear | nn.GRU)]
    matrices = {p for layer in layers for p in layer.parameters() if p.ndim == 2 and len(p) > 1}
    tables, adam = sparse_tables(module), partial(AdamW, betas=(0.9, 0.98), fused=True)
    shares: dict[Callable[..., Optimizer], list[nn.Parameter]] = defaultdict(list)
    for parameter in module.parameters():
        if parameter.requires_grad:
            by_muon = parameter in matrices and schedule.optimiser == "muon"
            shares[RowRmsprop if parameter in tables else Muon if by_muon else adam].append(parameter)
    return [
        optimiser(share, lr=schedule.learning_rate, weight_decay=schedule.weight_decay)
        for optimiser, share in shares.items()
    ]

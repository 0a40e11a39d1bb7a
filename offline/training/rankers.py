"""Fitting the small networks that follow the encoders: RUEL's second stage, and the blend's head.

Both learn from held-out cases, through the engine's own retrieval and shortlists. On events that the
encoders, index or graph had seen, they would learn to trust those parts far too much.
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from app.bundle.parts import Memory
from app.engine.blend import Shortlister
from app.engine.retrieval import Retrieved, retrieve
from app.engine.ruel import selector_inputs
from app.engine.runtime import SequenceEncoder
from offline.models.head import Head
from offline.models.selector import Selector
from offline.models.sequence_model import HIDDEN
from offline.training.cases import FEWEST_CASES, Cases, excluded_cells

BATCH = 64
CHECK_SHARE = 0.2
PATIENCE = 2


def fit_selector(encoder: SequenceEncoder, memory: Memory, neighbours: int, cases: Cases) -> Selector:
    """RUEL's equation 8, with the encoder and the index fixed."""
    selector = Selector(encoder.vectors.shape[1])
    if len(cases) < FEWEST_CASES:
        return selector
    states = np.concatenate([encoder.states(chunk.contexts) for chunk in cases.chunks(BATCH)])
    retrieved = retrieve(memory, states, cases.contexts, neighbours)
    table = torch.from_numpy(encoder.vectors)

    def loss(batch: np.ndarray) -> Tensor:
        found = Retrieved(*(field[batch] for field in retrieved))
        query, weights, gains = selector(
            *map(torch.from_numpy, selector_inputs(memory, states[batch], found))
        )
        items = torch.from_numpy(found.items).flatten(1).long()
        votes = torch.zeros(len(batch), len(table)).scatter_add(1, items, weights.flatten(1))
        logits = query @ table.T + gains[:, :1] * (gains[:, 1:] * votes).log1p()
        logits[excluded_cells([cases.contexts[i] for i in batch])] = HIDDEN
        return nn.functional.cross_entropy(logits, torch.from_numpy(cases.targets[batch]))

    _fit(selector, loss, len(cases), learning_rate=1e-3, most_epochs=4)
    return selector


def fit_head(shortlister: Shortlister, cases: Cases) -> Head:
    """A softmax over each case's candidates. A case whose target is not among them teaches nothing."""
    head = Head()
    shortlists = (
        shortlist for chunk in cases.chunks(BATCH) for shortlist in shortlister.shortlists(chunk.contexts)
    )
    found = [
        (torch.from_numpy(features), int((items == target).argmax()))
        for (items, features), target in zip(shortlists, cases.targets, strict=True)
        if target in items
    ]
    if len(found) < FEWEST_CASES:
        return head
    lists, targets = [features for features, _ in found], torch.tensor([slot for _, slot in found])
    head.standardise(torch.cat(lists))
    features = nn.utils.rnn.pad_sequence(lists, batch_first=True)
    padding = (
        torch.arange(features.shape[1]) >= torch.tensor([len(candidates) for candidates in lists])[:, None]
    )

    def loss(batch: np.ndarray) -> Tensor:
        return nn.functional.cross_entropy(
            head(features[batch]).masked_fill(padding[batch], HIDDEN), targets[batch]
        )

    _fit(head, loss, len(found), learning_rate=5e-3, most_epochs=20)
    return head


def _fit(
    module: nn.Module,
    loss: Callable[[np.ndarray], Tensor],
    count: int,
    learning_rate: float,
    most_epochs: int,
) -> None:
    """Learn from most cases, and keep the weights that do best on the rest: the starting ones, if need be."""
    checking, learning = np.split(np.arange(count), [int(CHECK_SHARE * count)])
    optimiser = torch.optim.AdamW(module.parameters(), learning_rate)

    @torch.no_grad()
    def check() -> float:
        return sum(len(batch) * float(loss(batch)) for batch in _batches(checking))

    best_loss, best_epoch, best_state = check(), -1, deepcopy(module.state_dict())
    for epoch in range(most_epochs):
        for batch in _batches(learning[torch.randperm(len(learning))]):
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        if (reached := check()) < best_loss:
            best_loss, best_epoch, best_state = reached, epoch, deepcopy(module.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    module.load_state_dict(best_state)


def _batches(indexes: np.ndarray) -> list[np.ndarray]:
    return np.array_split(indexes, -(-len(indexes) // BATCH))

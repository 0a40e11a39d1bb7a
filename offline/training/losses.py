"""What the sequence encoders are trained to do."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from offline.data.sequences import Sequences, ranges
from offline.models.contrast import MomentumContrast
from offline.models.sequence_model import HIDDEN, SequenceModel
from offline.recipes import Schedule
from offline.training.windows import Windows

Loss = Callable[[Windows], Tensor]


class NextItemLoss:
    """Softmax cross-entropy on the next item, at every position of a window.

    Where seen items will be excluded, they are left out of the softmax, so no capacity goes on learning
    to avoid them. Elsewhere a visitor's step from one item to another counts once, so that repeating it
    cannot outvote other visitors.
    """

    def __init__(
        self, model: SequenceModel, sequences: Sequences, schedule: Schedule, skip_seen: bool
    ) -> None:
        self.model, self.sequences, self.schedule, self.skip_seen = model, sequences, schedule, skip_seen
        self.teaches = sequences.is_first_visit if skip_seen else sequences.is_new_step
        weights = np.sqrt(np.bincount(sequences.items, minlength=sequences.item_count) + 1)
        self.sampling = torch.from_numpy(weights / weights.sum()).float()

    def __call__(self, batch: Windows) -> Tensor:
        positions = batch.positions(extra=1)  # [B, L + 1]
        items = self._tensor(self.sequences.items[positions]).long()
        rivals, log_weights = self._rivals()
        vectors = self.model.vectors(torch.cat([items.flatten(), self._tensor(rivals)]))
        window_vectors, rival_vectors = vectors.split([items.numel(), len(rivals)])
        window_vectors = window_vectors.view(*items.shape, -1)

        states = self.model.encoder(window_vectors[:, :-1])
        target_logits = (states * window_vectors[:, 1:]).sum(-1)
        logits = nn.functional.linear(states, rival_vectors, self._tensor(log_weights))  # [B, L, rivals]
        with torch.no_grad():
            logits.masked_fill_(self._no_rivals(batch, items, rivals), HIDDEN)
        losses = nn.functional.softplus(logits.logsumexp(-1) - target_logits)

        counted = (np.arange(losses.shape[1]) < batch.lengths[:, None]) & self.teaches[positions[:, 1:]]
        return (losses * self._tensor(counted)).sum() / self.schedule.batch_positions

    def _rivals(self) -> tuple[np.ndarray, np.ndarray]:
        """The items to score against, and the log of how many items each stands for."""
        count, negatives = self.sequences.item_count, self.schedule.negatives
        if negatives is None:
            return np.arange(count), np.zeros(count, np.float32)
        rivals, draws = torch.multinomial(self.sampling, negatives, replacement=True).unique(
            return_counts=True
        )
        return rivals.numpy(), (draws / (negatives * self.sampling[rivals])).log().numpy()

    def _no_rivals(self, batch: Windows, items: Tensor, rivals: np.ndarray) -> Tensor:
        """[B, L, rivals] the target itself and, if they are skipped, the items seen before it."""
        if not self.skip_seen:
            return items[:, 1:, None] == self._tensor(rivals)
        origins = self.sequences.starts[self.sequences.sequence_of[batch.starts]]
        spans = batch.starts + batch.lengths + 1 - origins
        positions, windows = ranges(origins, spans), np.arange(len(spans)).repeat(spans)
        columns = np.full(
            self.sequences.item_count, len(rivals)
        )  # One column past the rivals takes the rest.
        columns[rivals] = np.arange(len(rivals))
        first = self.sequences.is_first_visit[positions]
        positions, windows = positions[first], windows[first]
        since = np.full((len(spans), len(rivals) + 1), items.shape[1], np.int16)
        since[windows, columns[self.sequences.items[positions]]] = positions - batch.starts[windows]
        steps = np.arange(1, items.shape[1], dtype=np.int16)
        return self._tensor(since[:, None, :-1] <= steps[:, None])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.model.device)


def with_contrast(loss: NextItemLoss, contrast: MomentumContrast, weight: float) -> Loss:
    """RUEL's equation 9, with a weight on the contrastive term."""

    def joint(batch: Windows) -> Tensor:
        windows = [loss.sequences.items[start : start + length] for start, length in zip(*batch, strict=True)]
        chosen = windows[: contrast.settings.sequences]
        total = loss(batch) + weight * contrast.loss(chosen)
        contrast.remember(chosen)
        return total

    return joint

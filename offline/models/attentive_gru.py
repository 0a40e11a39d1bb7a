"""ISSR's intra-sequence encoder: a GRU under personalised attention.

The paper learns an embedding e_u for each user. Here e_u is the mean of the history's item vectors, so a
visitor who was not in training is served like any other. A learned embedding, if there is one, adds to it.
"""

import torch
from torch import Tensor, nn

from offline.models.dropout import PooledDropout
from offline.models.sequence_model import HIDDEN, pick
from offline.settings import GruSettings


class AttentiveGru(nn.Module):
    def __init__(self, settings: GruSettings) -> None:
        super().__init__()
        width, hidden = settings.width, settings.attention_width
        self.span, self.factorises = settings.attention_span, settings.factorises
        self.shortcut = settings.shortcut
        norm = nn.LayerNorm if self.shortcut else nn.Identity
        self.input_norm, self.output_norm = norm(width), norm(width)
        self.dropout = PooledDropout(settings.dropout)
        self.gru = nn.GRU(width, width, batch_first=True)
        # W_2 [e_u; h_j] of equation 3, in two halves, so that each is computed once a position.
        self.from_user, self.from_state = nn.Linear(width, hidden), nn.Linear(width, hidden, bias=False)
        self.attend = nn.Linear(hidden, 1, bias=False)
        self.combine = nn.Linear(2 * width, width)

    def forward(self, vectors: Tensor, last: Tensor | None = None, user: Tensor | None = None) -> Tensor:
        """Item vectors [B, L, d] to interests s_u [B, L, d]; or to the one [B, d] at `last` [B]."""
        x = self.dropout(self.input_norm(vectors))
        states, _ = self.gru(x)
        steps = torch.arange(x.shape[1], device=x.device)
        queries = steps[None] if last is None else last[:, None]
        distance = queries[:, :, None] - steps  # [B or 1, P, L]
        users = (distance >= 0).to(x.dtype) / (queries[:, :, None] + 1) @ x
        if user is not None:
            users = users + user[:, None]

        # Equation 3, over the latest `span` states.
        recent = queries[:, :, None] - torch.arange(self.span, device=x.device)  # [B or 1, P, span]
        keys = pick(self.from_state(states), recent.clamp(min=0).flatten(1))
        keys = keys.reshape(x.shape[0], queries.shape[1], self.span, -1)
        logits = self.attend((self.from_user(users)[:, :, None] + keys).tanh())[..., 0]
        weights = logits.masked_fill(recent < 0, HIDDEN).softmax(-1)
        # Equation 4, as a product with the weights laid out over the whole sequence.
        in_span = (distance >= 0) & (distance < self.span)
        slots = distance.clamp(0, self.span - 1).expand(x.shape[0], -1, -1)
        pooled = (weights.gather(2, slots) * in_span) @ states

        interests = self.combine(self.dropout(torch.cat([pooled, pick(states, queries)], -1)))
        if self.shortcut:
            interests = self.output_norm(interests + pick(x, queries))
        if user is not None and self.factorises:
            interests = interests + user[:, None]
        return interests if last is None else interests[:, 0]

"""RUEL's attentive selector and predictor as published (sections 5.3.2 and 5.3.3), over whole sessions.

Equation 4 adds the visitor's term, which cancels in the softmax, so here it is a product. Equation 6 differs
by a constant: it is divided by k, and the memory keeps states at unit length, while the encoder's last layer
norm gives them all nearly one length anyway.
"""

import torch
from torch import Tensor, nn

from app.bundle.parts import STATE_SCALE
from offline.models.sequence_model import HIDDEN


class SessionSelector(nn.Module):
    def __init__(self, width: int, attends: bool) -> None:
        super().__init__()
        self.attend = nn.Linear(width, width, bias=False)
        self.sharpness = 1 / STATE_SCALE if attends else 0  # At zero, the softmax is a plain average.
        hidden, output = nn.Linear(2 * width, 2 * width, bias=False), nn.Linear(2 * width, width, bias=False)
        # It starts as relu(h_u) - relu(-h_u). From random weights, it takes many epochs to get back to h_u.
        hidden.weight.data = torch.tensor([[1.0, 0], [-1, 0]]).kron(torch.eye(width))
        output.weight.data = torch.tensor([[1.0, -1]]).kron(torch.eye(width))
        self.predictor = nn.Sequential(hidden, nn.ReLU(), output)

    def forward(
        self, state: Tensor, retrieved: Tensor, present: Tensor, seen: Tensor, similarity: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """As `Selector`, but each match ends its session, and the gains are zero: nothing votes."""
        asking = self.sharpness * self.attend(state)
        states = retrieved.flatten(1, 2).to(asking.dtype)
        logits = (states @ asking[..., None]).reshape(present.shape)
        within = logits.masked_fill(~present, HIDDEN).softmax(2)  # Equation 4.
        relevance = (retrieved[:, :, -1].float() * state[:, None]).sum(2) / STATE_SCALE  # f(s_u, s_i)
        weights = relevance[..., None] * within * present

        # Equations 5 and 6. Dividing by k gives the context about the size of the state.
        context = (weights.flatten(1)[:, None] @ states)[:, 0] / (STATE_SCALE * present.shape[1])
        query = self.predictor(torch.cat([state, context], 1))  # Equation 7.
        return query, weights.clamp(min=0), torch.zeros_like(query[:, :2])

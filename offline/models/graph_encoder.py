"""ISSR's inter-sequence encoder (its figure 3): item vectors from two graphs and a residual.

Where we differ from the paper: a user node is known by its items, since most visitors are never seen in
training. A learned embedding, if there is one, adds to that. In a large catalogue the neighbours are read
but not taught, since a batch has some hundred thousand of them.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from offline.data.sequences import Sequences, count_matrix
from offline.models.fusions import FUSIONS
from offline.models.sequence_model import embedding
from offline.settings import Branch, GraphSettings

Pool = Callable[[Tensor, Tensor], Tensor]
"""From items [n, samples] and their shares, to the mean of their embeddings [n, d]."""


class Neighbours(nn.Module):
    """Draws a node's neighbours in proportion to the weights of its edges ("Neighborhood Sampling")."""

    edges: Tensor
    bounds: Tensor

    def __init__(self, weights: sparse.csr_array, samples: int) -> None:
        super().__init__()
        self.samples = samples
        # An edge stands once for each unit of its weight, so that a uniform draw is a weighted one.
        bounds = np.r_[0, np.cumsum(weights.sum(axis=1))]
        edges = np.r_[np.repeat(weights.indices, weights.data), 0]
        self.register_buffer("bounds", torch.from_numpy(bounds), persistent=False)
        self.register_buffer("edges", torch.from_numpy(edges), persistent=False)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """[n] nodes to [n, samples] neighbours and their shares of the mean, which are 0 for a lone node.

        Outside training the draws are evenly spaced and more, so a node's vector is steady.
        """
        starts = self.bounds[nodes, None]
        degrees = self.bounds[nodes + 1, None] - starts
        if self.training:
            draws = torch.rand(len(nodes), self.samples, device=nodes.device, dtype=torch.float64)
        else:
            draws = (torch.arange(4 * self.samples, device=nodes.device) + 0.5) / (4 * self.samples)
        neighbours = self.edges[starts + (draws * degrees).long()]
        return neighbours, ((degrees > 0) / neighbours.shape[1]).expand(neighbours.shape)


def mean(vectors: Tensor, neighbours: Tensor, shares: Tensor) -> Tensor:
    return nn.functional.embedding_bag(neighbours, vectors.float(), per_sample_weights=shares, mode="sum")


class Convolution(nn.Module):
    """Equations 1 and 2. The mean commutes with Q, so it is taken first."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.aggregate, self.transform = nn.Linear(width, width), nn.Linear(2 * width, width)

    def forward(self, node: Tensor, neighbourhood: Tensor) -> Tensor:
        z = self.aggregate(neighbourhood).tanh()
        return self.transform(torch.cat([node, z], -1)).tanh()


class Bipartite(nn.Module):
    """GCN_B, two hops: items to the users who had them, and those users to this item."""

    def __init__(
        self, sequences: Sequences, width: int, settings: GraphSettings, users: nn.Embedding | None
    ) -> None:
        super().__init__()
        first, shape = sequences.is_first_visit, (len(sequences), sequences.item_count)
        visits = count_matrix(sequences.sequence_of[first], sequences.items[first], shape)
        self.items_of_user = Neighbours(visits, settings.neighbours)
        self.users_of_item = Neighbours(visits.T.tocsr(), settings.users)
        self.users, self.user_hop = users, nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.convolution = Convolution(width)

    def forward(self, items: Tensor, e: Tensor, pool: Pool) -> Tensor:
        users, shares = self.users_of_item(items)
        distinct, rows = users.unique(return_inverse=True)
        pooled = pool(*self.items_of_user(distinct))
        user_vectors = self.user_hop(pooled + self.users(distinct) if self.users else pooled)
        return self.convolution(e, mean(user_vectors, rows, shares))


class Cooccurrence(nn.Module):
    """GCN_C, one hop over the items that stood next to this one."""

    def __init__(self, sequences: Sequences, width: int, samples: int) -> None:
        super().__init__()
        steps = sequences.count_pairs(distance=1)
        self.items_of_item = Neighbours((steps + steps.T).tocsr(), samples)
        self.convolution = Convolution(width)

    def forward(self, items: Tensor, e: Tensor, pool: Pool) -> Tensor:
        return self.convolution(e, pool(*self.items_of_item(items)))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)

    def forward(self, items: Tensor, e: Tensor, pool: Pool) -> Tensor:
        return self.hidden(e).tanh()


class GraphEncoder(nn.Module):
    def __init__(
        self, sequences: Sequences, width: int, settings: GraphSettings, users: nn.Embedding | None = None
    ) -> None:
        super().__init__()
        branches: dict[Branch, Callable[[], nn.Module]] = {
            "bipartite": lambda: Bipartite(sequences, width, settings, users),
            "cooccurrence": lambda: Cooccurrence(sequences, width, settings.neighbours),
            "residual": lambda: Residual(width),
        }
        fusion = FUSIONS[settings.fusion]
        self.embedding = embedding(sequences.item_count, width, fusion.embedding_scale)
        self.branches = nn.ModuleDict({name: branches[name]() for name in settings.branches})
        self.fusion = fusion(len(self.branches), width)

    def forward(self, items: Tensor) -> Tensor:
        """[n] items to [n, d] vectors x_v."""
        e, gain = self.embedding(items), self.fusion.gain
        table = self.embedding.weight.detach() if self.embedding.sparse else self.embedding.weight

        def pool(neighbours: Tensor, shares: Tensor) -> Tensor:
            return mean(table, neighbours, gain * shares)

        return self.fusion(e, [branch(items, gain * e, pool) for branch in self.branches.values()])

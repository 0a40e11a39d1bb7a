"""ISSR's inter-sequence encoder (its figure 3): item vectors from two graphs and a residual.

Where we differ from the paper: a user node has no embedding of its own and is known by its items alone,
since most visitors are never seen in training; and the residual is the embedding itself plus the paper's
hidden layer, which lets a rare item's vector learn at full speed.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from offline.data.sequences import Sequences, count_matrix
from offline.models.sequence_model import EMBEDDING_SCALE, embedding
from offline.recipes import IssrSettings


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


class GraphEncoder(nn.Module):
    def __init__(self, sequences: Sequences, settings: IssrSettings) -> None:
        super().__init__()
        items, owners, count = sequences.items, sequences.sequence_of, sequences.item_count
        first = sequences.is_first_visit
        visits = count_matrix(owners[first], items[first], (len(sequences), count))
        steps = sequences.count_pairs(distance=1)
        self.items_of_user = Neighbours(visits, settings.neighbours)
        self.users_of_item = Neighbours(visits.T.tocsr(), settings.neighbours)
        self.items_of_item = Neighbours((steps + steps.T).tocsr(), settings.neighbours)

        width = settings.width
        self.embedding = embedding(count, width)
        self.user_hop = nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.bipartite, self.cooccurrence = Convolution(width), Convolution(width)
        self.residual = nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.scales = nn.Parameter(torch.full((3, width), EMBEDDING_SCALE))

    def forward(self, items: Tensor) -> Tensor:
        """[n] items to [n, d] vectors x_v."""
        table = self.embedding.weight
        e = self.embedding(items)
        unit = e / EMBEDDING_SCALE

        # GCN_B, two hops: items to the users who had them, and those users to this item.
        users, shares = self.users_of_item(items)
        distinct_users, user_rows = users.unique(return_inverse=True)
        user_vectors = self.user_hop(mean(table, *self.items_of_user(distinct_users)) / EMBEDDING_SCALE)
        g = self.bipartite(unit, mean(user_vectors, user_rows, shares))
        # GCN_C, one hop over the items that stood next to this one.
        c = self.cooccurrence(unit, mean(table, *self.items_of_item(items)) / EMBEDDING_SCALE)
        # Fusion by sum, with a learned scale on each branch.
        return e + self.scales[0] * g + self.scales[1] * c + self.scales[2] * self.residual(unit)

"""Ways to make one item vector of the graph encoder's branches (ISSR, "Information Fusion")."""

import torch
from torch import Tensor, nn

from offline.models.sequence_model import EMBEDDING_SCALE
from offline.settings import Fusion


class Sum(nn.Module):
    """The paper's choice. Each fusion takes the embedding e [n, d] and the branches' [n, d] outputs."""

    embedding_scale = 0.3
    """How large embeddings start. With no layer norm to follow, small ones learn nothing for epochs."""
    gain = 1.0
    """What embeddings are multiplied by on their way into the branches."""

    def __init__(self, branches: int, width: int) -> None:
        super().__init__()

    def forward(self, e: Tensor, branches: list[Tensor]) -> Tensor:
        return torch.stack(branches).sum(0)


class Mean(Sum):
    def forward(self, e: Tensor, branches: list[Tensor]) -> Tensor:
        return torch.stack(branches).mean(0)


class Concatenation(Sum):
    def __init__(self, branches: int, width: int) -> None:
        super().__init__(branches, width)
        self.project = nn.Linear(branches * width, width)

    def forward(self, e: Tensor, branches: list[Tensor]) -> Tensor:
        return self.project(torch.cat(branches, -1))


class Gate(Sum):
    def __init__(self, branches: int, width: int) -> None:
        super().__init__(branches, width)
        self.gates = nn.Linear(branches * width, branches * width)

    def forward(self, e: Tensor, branches: list[Tensor]) -> Tensor:
        both = torch.cat(branches, -1)
        return (self.gates(both).sigmoid() * both).unflatten(-1, (len(branches), -1)).sum(-2)


class Scaled(Sum):
    """Ours: the embedding itself, so that a rare item learns at full speed, plus a share of each branch."""

    embedding_scale = EMBEDDING_SCALE
    gain = 5.0

    def __init__(self, branches: int, width: int) -> None:
        super().__init__(branches, width)
        self.scales = nn.Parameter(torch.full((branches, width), EMBEDDING_SCALE))

    def forward(self, e: Tensor, branches: list[Tensor]) -> Tensor:
        return sum((scale * branch for scale, branch in zip(self.scales, branches, strict=True)), start=e)


FUSIONS: dict[Fusion, type[Sum]] = {
    "scaled": Scaled,
    "sum": Sum,
    "mean": Mean,
    "concatenation": Concatenation,
    "gate": Gate,
}

"""What can be set about the models and their training. `recipes` gives the values."""

from dataclasses import dataclass, replace
from typing import Literal

from app.bundle.manifest import Proposals, Reach

RecipeName = Literal["default", "large", "paper"]

Branch = Literal["bipartite", "cooccurrence", "residual"]
Fusion = Literal["scaled", "sum", "mean", "concatenation", "gate"]

MOST_DENSE_ROWS = 50_000
"""Up to this many items, a training step may pass over them all. Past it, a step meets only its own."""


@dataclass(frozen=True)
class Schedule:
    epochs: float
    batch_positions: int
    learning_rate: float
    """At the start. It falls in a straight line to zero."""
    weight_decay: float
    optimiser: Literal["muon", "adam"] = "muon"

    def times(self, factor: float) -> "Schedule":
        return replace(self, epochs=round(factor * self.epochs, 1))


@dataclass(frozen=True)
class Softmax:
    """Cross-entropy over the items, at every position of a window."""

    negatives: int | None = None
    """How many items stand in for the catalogue. None takes them all."""
    later_share: float = 0
    """The part of the target that goes to an item 2 to 5 steps ahead, rather than to the next."""


@dataclass(frozen=True)
class Binary:
    """ISSR's equation 5, at the end of a window that slides over each sequence."""

    targets: int = 3
    negatives: int = 30
    """For each window. The paper gives no number."""


@dataclass(frozen=True)
class TransformerSettings:
    dropout: float
    width: int = 128
    heads: int = 2
    blocks: int = 2
    window: int = 50


@dataclass(frozen=True)
class ContrastSettings:
    first_stage: float = 1 / 3
    """The length of the contrastive stage, as a share of the joint stage's."""
    augments: bool = True
    """If not, two views of a sequence differ by their dropout alone."""
    temperature: float = 0.2
    momentum: float = 0.999
    bank_size: int = 8096


@dataclass(frozen=True)
class RuelSettings:
    transformer: TransformerSettings
    schedule: Schedule
    loss: Softmax
    contrast: ContrastSettings | None = None
    """Asks for the paper's two stages and its index of sessions, in place of an index of positions."""
    selector: Literal["attention", "average"] | None = "attention"
    """How the paper's predictor pools a retrieved session. None retrieves nothing."""
    neighbours: int = 24
    reach: Reach = Reach()  # noqa: RUF009
    quantises: bool = True
    """Whether the transformer may be served in 8 bits."""
    most_rows: int = 10_000_000


@dataclass(frozen=True)
class GraphSettings:
    branches: tuple[Branch, ...] = ("bipartite", "cooccurrence", "residual")
    fusion: Fusion = "scaled"
    neighbours: int = 10
    """How many items are drawn for an item, or for a user."""
    users: int = 10
    """How many users are drawn for an item."""


@dataclass(frozen=True)
class GruSettings:
    dropout: float
    width: int = 128
    window: int = 50
    attention_width: int = 32
    attention_span: int = 5
    shortcut: bool = True
    """Whether the latest item's vector is added to the interest, with layer norms before and after."""
    factorises: bool = False
    """Whether the user's own embedding is added to the interest, as in matrix factorisation."""


@dataclass(frozen=True)
class IssrSettings:
    encoder: GruSettings | TransformerSettings
    schedule: Schedule
    loss: Softmax | Binary
    graph: GraphSettings = GraphSettings()
    embeds_users: bool = False
    scores_against: Literal["fused", "raw"] = "fused"
    glance: int = 8
    """The items that it reads for `blend`, whose transformer covers the rest of the history."""


@dataclass(frozen=True)
class Recipe:
    ruel: RuelSettings
    issr: IssrSettings
    browsing: Literal["training", "memory", "both"] = "both"
    """Where a browsing file goes: into the encoders' training, into the index and item graph, or both."""
    proposals: Proposals = Proposals(ruel=30, issr=0, votes=15, edges=20)  # noqa: RUF009
    """ISSR still scores every candidate. What it alone would propose is almost never shown."""

    def with_epochs(self, factor: float) -> "Recipe":
        """The same, with `factor` times the epochs."""
        return replace(
            self,
            ruel=replace(self.ruel, schedule=self.ruel.schedule.times(factor)),
            issr=replace(self.issr, schedule=self.issr.schedule.times(factor)),
        )

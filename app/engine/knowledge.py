"""All that the models rank by. Live memory never changes it in place, but makes another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.bundle.manifest import Manifest
from app.bundle.parts import Bundle, Standing
from app.engine.choice import Choice
from app.engine.graph import Graph
from app.engine.names import Names
from app.engine.retrieval import Memories
from app.engine.runtime import Network, SequenceEncoder
from app.visitors import Visitor

SUPPORT = 3
"""How many visitors an item from outside the catalogue needs before others are shown it."""

LEADERS = 4_096


@dataclass(frozen=True)
class Knowledge:
    manifest: Manifest
    names: Names
    standing: Standing
    ruel: SequenceEncoder
    issr: SequenceEncoder
    selector: Network
    head: Network
    memories: Memories
    graph: Graph
    aliases: Callable[[Visitor], Iterable[Visitor]] = lambda visitor: ()
    """A user's sessions, or a session's user."""

    @classmethod
    def of(cls, bundle: Bundle) -> "Knowledge":
        serving, count = bundle.manifest.serving, len(bundle.ruel.vectors)
        return cls(
            manifest=bundle.manifest,
            names=Names(bundle.vocabulary, count),
            standing=bundle.standing or Standing.of_trained(count),
            ruel=SequenceEncoder.of(bundle.ruel, serving.ruel_window),
            issr=SequenceEncoder.of(bundle.issr, serving.issr_window),
            selector=Network(bundle.selector),
            head=Network(bundle.head),
            memories=Memories(bundle.memory),
            graph=Graph.of(bundle.graph),
        )

    @cached_property
    def is_private(self) -> np.ndarray:
        """[N] the items that too few visitors have had for others to be shown them."""
        return self.standing.is_unlisted & (self.graph.popularity[:, 0] < SUPPORT)

    @cached_property
    def recent_shares(self) -> np.ndarray:
        """[N] of recent popularity."""
        recent = self.graph.popularity[:, 1]
        return recent / (recent.sum() or 1)

    @cached_property
    def leaders(self) -> np.ndarray:
        """The LEADERS items of most recent popularity, the highest first."""
        shares = self.recent_shares
        rows = np.sort((-shares).argpartition(min(LEADERS, len(shares)) - 1)[:LEADERS])
        return rows[(-shares[rows]).argsort(kind="stable")]

    @cached_property
    def everything(self) -> Choice:
        return Choice(np.ones(len(self.names), bool))

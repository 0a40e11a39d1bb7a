"""The item graph that requests read: a version's, with fresh edges for the items that live events touched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from app.bundle.parts import ItemGraph
from app.engine.compiled import Matrix, Rows, WritableMatrix, compiled, wide

COINCIDENCES = 4
DOUBT = 20
"""A new item's share of visitors leaves out this many of them, and adds this many who went elsewhere."""


class Edges(NamedTuple):
    """One item's, strongest first, as `ItemGraph` describes them."""

    neighbours: np.ndarray
    counts: np.ndarray
    totals: np.ndarray


@dataclass(frozen=True)
class Graph:
    stored: ItemGraph
    popularity: np.ndarray
    fresh: Mapping[int, Edges] = field(default_factory=dict)
    corrected: Mapping[int, Edges] = field(default_factory=dict)
    """The version's edges without deleted visitors, for the items where that makes a difference."""

    @classmethod
    def of(cls, stored: ItemGraph) -> "Graph":
        return cls(stored, stored.popularity)

    @property
    def settled(self) -> "Graph":
        """Without the live edges."""
        return replace(self, fresh={})

    @property
    def trained_totals(self) -> np.ndarray:
        return self.stored.totals if self.stored.trained_totals is None else self.stored.trained_totals

    @property
    def has_grown(self) -> bool:
        return bool(self.fresh) or self.stored.trained_totals is not None

    def add_credit(
        self,
        sources: np.ndarray,
        bounds: np.ndarray,
        targets: np.ndarray,
        counts: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        """Raises the direct `counts` of the edges of these `sources`, which are laid out as in `ItemGraph`.

        No visitor in training could go to an item that came later. So it is credited with as large a share of
        those visitors as it has had since. Else a much visited item would take its whole past to lead to it.
        """
        _add_credit(self.trained_totals, wide(sources), wide(bounds), wide(targets), counts, totals)

    def edges(self, item: int) -> Edges:
        if edges := self.fresh.get(item) or self.corrected.get(item):
            return edges
        stored = self.stored
        if item >= len(stored.totals):
            return Edges(stored.neighbours[:0], stored.counts[:0], np.zeros_like(stored.totals[0]))
        own = slice(stored.bounds.item(item), stored.bounds.item(item + 1))
        return Edges(stored.neighbours[own], stored.counts[own], stored.totals[item])

    def part(self, items: Sequence[int], most: int | None = None) -> ItemGraph:
        """A graph whose row `i` has the `most` strongest edges of `items[i]`. There is at least one item."""
        neighbours, counts, totals = zip(*map(self.edges, items), strict=True)
        if most:
            neighbours, counts = (tuple(row[:most] for row in rows) for rows in (neighbours, counts))
        return ItemGraph(
            bounds=np.array([0, *accumulate(map(len, neighbours))]),
            neighbours=np.concatenate(neighbours),
            counts=np.concatenate(counts),
            totals=np.concatenate(totals).reshape(len(items), -1),
            popularity=self.popularity.take(items, axis=0),
        )

    def whole(self) -> ItemGraph:
        return replace(self.part(range(len(self.popularity))), trained_totals=self.trained_totals)


@compiled
def _add_credit(
    trained: Matrix, sources: Rows, bounds: Rows, targets: Rows, counts: WritableMatrix, totals: Matrix
) -> None:
    for place, source in enumerate(sources):
        if source >= len(trained):
            continue
        for edge in range(bounds[place], bounds[place + 1]):
            for kind in range(2):
                surplus, target = counts[edge, kind] - COINCIDENCES, targets[edge]
                if surplus > 0 and (target >= len(trained) or trained[target, 1] == 0):
                    earlier = trained[source, kind]
                    counts[edge, kind] += earlier * surplus / (max(totals[place, kind] - earlier, 0) + DOUBT)

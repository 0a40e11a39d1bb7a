"""Sorting a test's targets into groups, to count them and to break accuracy down."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from app.bundle.parts import Bundle
from offline.evaluation.cases import Case

TIERS = HEAD, MIDDLE, TAIL, UNSEEN = "top 10%", "next 40%", "bottom 50%", "never seen"
LENGTHS = {1: "1", 2: "2 to 4", 5: "5 to 19", 20: "20 to 99", 100: "100 or more"}
GROUPS = {
    "history length": pl.Enum(LENGTHS.values()),
    "item popularity": pl.Enum(TIERS),
    "repeat or new": pl.Enum(["new", "repeat"]),
}


@dataclass(frozen=True)
class Counts:
    visitors: int
    cases: int
    items: int
    targets: int
    unseen_targets: int
    excluded_targets: int
    popular_targets: int

    @classmethod
    def of(cls, targets: pl.DataFrame, cases: int, items: int) -> "Counts":
        unseen = targets["item popularity"] == UNSEEN
        return cls(
            visitors=targets["visitor"].n_unique(),
            cases=cases,
            items=items,
            targets=len(targets),
            unseen_targets=int(unseen.sum()),
            excluded_targets=int((targets["excluded"] & ~unseen).sum()),
            popular_targets=int((targets["item popularity"] == HEAD).sum()),
        )

    def summary(self) -> str:
        return (
            f"Visitors: {self.visitors:,}. Items ranked: {self.items:,}. Targets: {self.targets:,}. "
            f"Of those, {self.unseen_targets:,} were never seen in training, "
            f"and {self.excluded_targets:,} are misses because repeats are excluded."
        )


def popularity_tiers(bundle: Bundle) -> dict[str, str]:
    """For each item that the version can rank, by how many visitors it had there."""
    visitors = bundle.graph.popularity[:, 0]
    order = np.argsort(-visitors, kind="stable")
    tiers = np.digitize(np.arange(len(order)) / np.count_nonzero(visitors), [0.1, 0.5, 1])
    return {id: TIERS[tier] for id, tier in zip(bundle.vocabulary.ids(order), tiers, strict=True)}


def grouped_targets(cases: Sequence[Case], tiers: dict[str, str], barred: slice) -> pl.DataFrame:
    """A row for each target, in the order of `target_ranks`, with a number for its `visitor`.

    A target is `excluded` if it is in the `barred` part of its history.
    """
    numbers: dict[object, int] = {}
    rows = []
    for case in cases:
        visitor = numbers.setdefault(case.visitors[0], len(numbers))
        seen, excluded = set(case.history), set(case.history[barred])
        length = LENGTHS[max(least for least in LENGTHS if least <= len(case.history))]
        rows += [
            (visitor, item in excluded, length, tiers.get(item, UNSEEN), "repeat" if item in seen else "new")
            for item in case.targets
        ]
    return pl.DataFrame(rows, {"visitor": pl.Int64, "excluded": pl.Boolean, **GROUPS}, orient="row")

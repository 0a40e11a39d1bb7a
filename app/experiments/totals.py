"""What an arm's report needs of its lists, in a form that adds up over separate visitors."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import polars as pl

from app.experiments.definition import Metric
from app.experiments.measures import Ledger
from app.experiments.statistics import Sample

DAY = 86_400_000_000
"""In microseconds."""


@dataclass(frozen=True)
class Totals:
    sums: dict[str, float]
    samples: dict[Metric, Sample]
    milliseconds: list[np.ndarray]

    @classmethod
    def of(cls, lists: pl.DataFrame, ledger: Ledger) -> "Totals":
        """From `Attribution.of_arm`."""
        new_day = (pl.col("time") // DAY).diff().ne_missing(0)
        new_visitor = pl.col("visitor").ne_missing(pl.col("visitor").shift())
        sums = lists.select(
            pl.col("clicks", "hovers", "purchases", "revenue").sum(),
            exposures=pl.len(),
            visitors=new_visitor.sum(),
            visitor_days=(new_visitor | new_day).sum(),
            fallbacks=pl.col("fallback").sum(),
            refunds=(pl.col("revenue") < 0).sum(),
        )
        samples = {metric: ledger.sample(metric, lists[metric].to_numpy()) for metric in get_args(Metric)}
        return cls(sums.row(0, named=True), samples, [lists["milliseconds"].to_numpy()])

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            {name: total + other.sums[name] for name, total in self.sums.items()},
            {metric: sample + other.samples[metric] for metric, sample in self.samples.items()},
            self.milliseconds + other.milliseconds,
        )

    def latencies(self, *shares: float) -> list[float | None]:
        if not self.sums["exposures"]:
            return [None] * len(shares)
        return np.quantile(np.concatenate(self.milliseconds), shares, overwrite_input=True).tolist()

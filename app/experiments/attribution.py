"""Gives each served list its visitor, its arm and what came of it.

Ids are hashed, to save memory and time. Two of ten million share a hash once in 370,000 reports.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np
import polars as pl

from app.experiments.definition import Experiment
from app.experiments.spill import Spill
from app.weights import plain_type

KINDS = pl.Enum(["click", "hover", "purchase"])
BOTH = -1
"""The arm of an interleaved list."""

LISTS_A_PART = 250_000
SPILL_BYTES = 2**24
"""More than this goes to disk."""

LIST = pl.col("recommendation_id").hash().alias("list")


@dataclass(frozen=True)
class Attribution:
    """All the lists of some visitors."""

    lists: pl.DataFrame
    """`list`, `visitor`, `time`, `arm`, `fallback` and `milliseconds`, by visitor and time.

    An arm is its place in the experiment, or BOTH.
    """
    credits: pl.DataFrame
    """By `list` and `arm`: `clicks`, `hovers` and `purchases`, and a column of credit for each metric."""
    left_out: int

    @classmethod
    def of(cls, lists: pl.DataFrame, credits: pl.DataFrame) -> "Attribution":
        """An exposure that was stored twice is twice in each."""
        lists = lists.filter(pl.col("list").is_first_distinct()).sort("visitor", "time")
        visitor, arm = pl.col("visitor"), pl.col("arm")
        left_out = lists.filter(visitor == visitor.shift(), arm != arm.shift())["visitor"].unique()
        lists = lists.filter(~visitor.is_in(left_out.implode()))
        return cls(lists, credits.drop("visitor").unique(["list", "arm"]), len(left_out))

    def of_arm(self, arm: int) -> pl.DataFrame:
        """The lists that an arm had a part in, with its credits."""
        lists = self.lists.filter(pl.col("arm").is_in([arm, BOTH]))
        credits = self.credits.filter(arm=arm).drop("arm")
        return lists.join(credits, on="list", how="left", maintain_order="left").fill_null(0)


def attribute(
    experiment: Experiment,
    exposures: Iterable[pl.LazyFrame],
    outcomes: Iterable[pl.LazyFrame],
    scratch: Path | None,
) -> Iterator[Attribution]:
    """Each table comes in one part or more. Files without names are made in `scratch`."""
    events = pl.concat(map(_events, outcomes))
    new_file = partial(SpooledTemporaryFile, SPILL_BYTES, dir=scratch and str(scratch))
    with new_file() as lists_file, new_file() as credits_file:
        lists, credits = Spill(lists_file), Spill(credits_file)
        for part in exposures:
            lists.add(served := _lists(experiment, part))
            own = events.join(served.select("list", "visitor", "arm"), on="list")
            credits.add(_credits(_placed(own, part, experiment.interleave)))
        del events
        parts = lists.rows // LISTS_A_PART + 1
        for number in range(parts):
            yield Attribution.of(lists.part(number, parts), credits.part(number, parts))


def _lists(experiment: Experiment, exposures: pl.LazyFrame) -> pl.DataFrame:
    places = {arm.name: place for place, arm in enumerate(experiment.arms)}
    arm = pl.col("arm").replace_strict(places, default=BOTH, return_dtype=pl.Int8)
    lists = exposures.select(
        LIST,
        "milliseconds",
        arm,
        visitor=pl.col("unit").hash(),
        time=pl.col("timestamp").dt.epoch("us"),
        fallback=pl.col("fallback").is_not_null(),
    ).collect()
    return lists.filter((pl.col("arm") == BOTH) == experiment.interleave, pl.col("list").is_first_distinct())


def _events(outcomes: pl.LazyFrame) -> pl.DataFrame:
    """The outcomes that count, at 25 bytes each."""
    events = outcomes.select(
        LIST, "type", pl.col("value").fill_null(0), item=pl.col("item_id").hash()
    ).collect()
    types = events["type"].drop_nulls().unique()
    kinds = {posted: plain_type(posted) for posted in types if plain_type(posted) in KINDS.categories}
    counted = events.filter(pl.col("type").is_in(list(kinds)))
    return counted.select("list", "item", "value", kind=pl.col("type").replace(kinds).cast(KINDS))


def _placed(events: pl.DataFrame, exposures: pl.LazyFrame, is_interleaved: bool) -> pl.DataFrame:
    """A row for each kind of event on an item of a list, with its place's share of the list's `prominence`.

    Items are most of an exposure, so they are read only where an event's place matters.
    """
    events = events.group_by("list", "visitor", "arm", "item", "kind").agg(pl.sum("value"), times=pl.len())
    sought = events.filter(is_interleaved | (pl.col("kind") == "hover"))["list"]
    shown = exposures.filter(LIST.is_in(sought.implode())) if len(sought) else exposures.clear()
    lists = shown.select(LIST, "items", "teams").collect().unique("list")
    length = pl.col("items").list.len()
    places = (
        lists.select("list", item="items", length=length, place=pl.int_ranges(length, dtype=pl.UInt16))
        .filter(pl.col("length") > 0)
        .explode("item", "place")
        .with_columns(pl.col("item").hash())
    )
    events = events.join(places, on=["list", "item"], how="left")
    events = events.sort("place").unique(["list", "item", "kind"], keep="first")
    if is_interleaved:
        teams = events.join(lists.select("list", "teams"), on="list")
        events = teams.with_columns(arm=pl.col("teams").list.get("place")).drop_nulls("arm")
    discounts = pl.Series(1 / np.log2(np.arange(places["length"].to_numpy().max(initial=1)) + 2))
    totals = discounts.cum_sum().gather(events["length"] - 1)
    return events.with_columns(prominence=discounts.gather(events["place"]) / totals)


def _credits(events: pl.DataFrame) -> pl.DataFrame:
    def amount(each: pl.Expr, kind: str) -> pl.Expr:
        return pl.when(pl.col("kind") == kind).then(each).otherwise(0)

    amounts = events.select(
        "list",
        "visitor",
        "arm",
        clicks=amount(pl.col("times"), "click"),
        hovers=amount(pl.col("times"), "hover"),
        purchases=amount(pl.col("times"), "purchase"),
        click_through=amount(pl.lit(1), "click"),
        hover_rate=amount(pl.col("prominence"), "hover"),
        conversion=amount(pl.lit(1), "purchase"),
        revenue=amount(pl.col("value"), "purchase"),
    )
    return amounts.group_by("list", "visitor", "arm").sum()

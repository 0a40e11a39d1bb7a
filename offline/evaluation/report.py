"""From the models' answers to the figures of a report. Each visitor counts once in every figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from app.bundle.parts import Bundle
from app.engine.context import EVERY_ITEM, LATEST_ITEM, excluded_part
from offline.evaluation.accuracy import metrics, paper_metrics, target_ranks
from offline.evaluation.groups import GROUPS, HEAD, Counts, grouped_targets, popularity_tiers
from offline.evaluation.ranking import Answer, ask_all
from offline.evaluation.splits import Split
from offline.evaluation.statistics import Comparison, Estimate, compare, estimate
from offline.evaluation.verdict import Verdict, judge


@dataclass(frozen=True)
class Figures:
    accuracy: dict[str, Estimate]
    coverage: float
    """The share of the items that were in any list."""
    popularity_bias: Estimate
    """The share of a list that is among the most popular tenth of the items."""
    fallbacks: int


@dataclass(frozen=True)
class Group:
    name: str
    visitors: int
    models: dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class Report:
    """The JSON file has these fields."""

    run: Mapping[str, Any]
    split: str
    protocol: str
    top: int
    counts: Counts
    deciding_metric: str
    verdict: Verdict
    models: dict[str, Figures]
    """The best first."""
    comparisons: dict[str, list[Comparison]]
    breakdowns: dict[str, list[Group]]
    validation: dict[str, Any]
    """The version's own figures, for choosing settings without looking at the test."""


def measure(
    bundle: Bundle, split: Split, top: int = 10, exclude_seen: bool | None = None, **run: Any
) -> Report:
    """`run` is a record of how the version came about."""
    answers, tiers = ask_all(bundle, split, top, exclude_seen), popularity_tiers(bundle)
    barred = EVERY_ITEM if split.window else excluded_part(exclude_seen, bundle.manifest.serving.exclude_seen)
    targets = grouped_targets(split.cases, tiers, barred)
    tables = {model: _outcomes(split, targets, lists, tiers) for model, lists in answers.items()}
    measured = metrics(top) | (paper_metrics(top) if split.name == "issr" else {})
    deciding = "Recall" if split.name == "issr" else "NDCG"

    values = {model: _by_visitor(t, measured | {"bias": pl.first("bias")}) for model, t in tables.items()}
    order = sorted(values, key=lambda model: -values[model][deciding].mean())
    comparisons = {name: compare({model: values[model][name] for model in order}) for name in measured}
    counts = Counts.of(targets, len(split.cases), len(tiers))
    return Report(
        run=run,
        split=split.name,
        protocol=f"{split.description} {_in_words(barred)}",
        top=top,
        counts=counts,
        deciding_metric=deciding,
        verdict=judge(comparisons[deciding], f"{deciding}@{top}", counts.visitors),
        models={
            model: Figures(
                accuracy={name: estimate(values[model][name]) for name in measured},
                coverage=len({item for answer in answers[model] for item in answer.items}) / len(tiers),
                popularity_bias=estimate(values[model]["bias"]),
                fallbacks=sum(answer.fell_back for answer in answers[model]),
            )
            for model in order
        },
        comparisons=comparisons,
        breakdowns={by: _break_down({model: tables[model] for model in order}, by, top) for by in GROUPS},
        validation=bundle.manifest.validation.model_dump(),
    )


def _outcomes(
    split: Split, targets: pl.DataFrame, answers: Sequence[Answer], tiers: dict[str, str]
) -> pl.DataFrame:
    lists = [answer.items for answer in answers]
    bias = pl.Series([sum(tiers[item] == HEAD for item in items) / max(1, len(items)) for items in lists])
    ranks = target_ranks(lists, (case.targets for case in split.cases))
    return ranks.hstack(targets).with_columns(bias=bias.gather(ranks["case"]))


def _by_visitor(outcomes: pl.DataFrame, measured: dict[str, pl.Expr]) -> dict[str, np.ndarray]:
    by_case = outcomes.group_by("visitor", "case", maintain_order=True).agg(**measured)
    means = by_case.group_by("visitor", maintain_order=True).mean()
    return {name: means[name].to_numpy() for name in measured}


def _break_down(tables: dict[str, pl.DataFrame], by: str, top: int) -> list[Group]:
    """Within a group, a case wants only those of its targets that are in the group."""
    groups = []
    for name in next(iter(tables.values()))[by].unique().sort():
        parts = {model: table.filter(pl.col(by) == name) for model, table in tables.items()}
        figures = {
            model: {metric: estimate(v) for metric, v in _by_visitor(part, metrics(top)).items()}
            for model, part in parts.items()
        }
        groups.append(Group(name, next(iter(parts.values()))["visitor"].n_unique(), figures))
    return groups


def _in_words(barred: slice) -> str:
    if barred == EVERY_ITEM:
        return "Items that the visitor has had are excluded."
    if barred == LATEST_ITEM:
        return "Repeats are allowed, except of the latest item."
    return "Repeats are allowed."

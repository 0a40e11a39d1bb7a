"""Asking every model for its lists, through the serving engine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import faiss

from app.bundle.parts import Bundle
from app.engine.engine import Engine
from app.engine.query import MODELS, ModelName, Query
from offline.evaluation.cases import Case
from offline.evaluation.splits import Split
from offline.export.networks import export_selector
from offline.models.selector import NoSelector
from offline.progress import stage

CHUNK = 256


class Answer(NamedTuple):
    items: list[str]
    fell_back: bool


def transformer_alone(bundle: Bundle) -> Bundle:
    """A bundle whose `ruel` is its bare encoder: it retrieves nothing, and has no predictor."""
    width = bundle.ruel.vectors.shape[1]
    return replace(
        bundle,
        memory=replace(bundle.memory, index=faiss.IndexFlatIP(width)),
        selector=export_selector(NoSelector(), bundle.manifest.serving, width),
    )


def ask_all(
    bundle: Bundle, split: Split, top: int, exclude_seen: bool | None = None
) -> dict[str, list[Answer]]:
    """Each model's answer to each of the split's cases."""
    engine = Engine(bundle)
    contenders: dict[str, tuple[Engine, ModelName]] = {model: (engine, model) for model in MODELS}
    contenders["transformer"] = Engine(transformer_alone(bundle)), "ruel"
    answers: dict[str, list[Answer]] = {name: [] for name in contenders}
    starts = range(0, len(split.cases), CHUNK)
    with stage(f"Ranking {len(split.cases):,} test cases with each model", len(starts)) as advance:
        for start in starts:
            cases = split.cases[start : start + CHUNK]
            for name, (engine, model) in contenders.items():
                answers[name] += ask(engine, Query((), top, model, exclude_seen), cases, split.window)
            advance()
    return answers


def ask(engine: Engine, blank: Query, cases: Sequence[Case], window: int | None) -> Iterator[Answer]:
    """The `blank` query, filled in with each case's history."""
    queries = [replace(blank, history=case.history, visitors=case.visitors) for case in cases]
    if window:
        queries = [replace(q, history=q.history[-window:], exclude=q.history) for q in queries]
    for ranking in engine.rank(queries):
        yield Answer([item.item_id for item in ranking.items], ranking.fallback is not None)

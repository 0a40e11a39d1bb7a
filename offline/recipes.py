"""Named sets of training settings. A recipe derives them from the data's statistics, so none needs tuning."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from offline.data.sequences import Sequences

MOST_RIVALS = 4096
"""A catalogue up to this size gets the full softmax. A larger one gets a sample of at most this many."""


@dataclass(frozen=True)
class Schedule:
    epochs: float
    """At the full learning rate, at most: early stopping may end it sooner. A cool-down follows."""
    batch_positions: int
    negatives: int | None
    """How many items stand in for the catalogue in the softmax. None takes them all."""
    learning_rate: float
    weight_decay: float


@dataclass(frozen=True)
class TransformerSettings:
    dropout: float
    width: int = 128
    feed_width: int = 256
    heads: int = 2
    blocks: int = 2
    window: int = 50


@dataclass(frozen=True)
class ContrastSettings:
    weights: tuple[float, ...] = (0.0, 0.05)
    """The cool-down is run with each, and validation keeps one."""
    sequences: int = 8
    """How many of a batch's windows are contrasted."""
    temperature: float = 0.2
    momentum: float = 0.999
    bank_size: int = 8096


@dataclass(frozen=True)
class IssrSettings:
    dropout: float
    width: int = 128
    window: int = 50
    neighbours: int = 10
    attention_width: int = 32
    attention_span: int = 5


@dataclass(frozen=True)
class MemorySettings:
    neighbours: int = 40
    most_rows: int = 2_000_000


@dataclass(frozen=True)
class Recipe:
    transformer: TransformerSettings
    transformer_schedule: Schedule
    issr: IssrSettings
    issr_schedule: Schedule
    contrast: ContrastSettings = ContrastSettings()
    memory: MemorySettings = MemorySettings()


def default(sequences: Sequences) -> Recipe:
    events, items = len(sequences.items), sequences.item_count
    # Few events an item call for strong regularisation. Much data needs few passes.
    dropout = round(_between(events / items, {20: 0.5, 300: 0.1}), 2)
    schedule = Schedule(
        epochs=round(_between(events, {1e3: 20, 1e5: 6, 1e6: 4, 1e7: 1.5}), 1),
        batch_positions=round(_between(events, {1e2: 32, 1e5: 1024, 1e6: 2048})),
        negatives=None if items <= MOST_RIVALS else round(_between(events, {1e5: 1024, 3e5: MOST_RIVALS})),
        learning_rate=round(_between(events, {1e5: 6e-3, 1e6: 3e-3}), 4),
        weight_decay=round(_between(events / items, {20: 0.4, 300: 0.1}), 1),
    )
    return Recipe(
        transformer=TransformerSettings(dropout),
        transformer_schedule=schedule,
        issr=IssrSettings(min(dropout, 0.3)),
        issr_schedule=replace(schedule, epochs=round(0.6 * schedule.epochs, 1)),
    )


def large(sequences: Sequences) -> Recipe:
    """A deeper transformer over a longer window, and twice the passes."""
    base = default(sequences)

    def longer(schedule: Schedule) -> Schedule:
        return replace(schedule, epochs=2 * schedule.epochs, negatives=schedule.negatives and MOST_RIVALS)

    dropout = max(base.transformer.dropout, 0.2)
    return replace(
        base,
        transformer=replace(base.transformer, blocks=4, window=100, dropout=dropout),
        transformer_schedule=longer(base.transformer_schedule),
        issr_schedule=longer(base.issr_schedule),
    )


RecipeName = Literal["default", "large"]
RECIPES: dict[RecipeName, Callable[[Sequences], Recipe]] = {"default": default, "large": large}


def _between(statistic: float, points: dict[float, float]) -> float:
    """Interpolate on a logarithmic axis, staying level past the ends."""
    return float(np.interp(np.log(statistic), np.log(list(points)), list(points.values())))

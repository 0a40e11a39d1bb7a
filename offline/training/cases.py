"""Held-out cases, in the form that the engine's parts take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.engine.context import Context
from offline.data.sequences import Sequences

TOP = 10
FEWEST_CASES = 100
"""With fewer, a fit or an early stop would follow noise, so the starting values and full schedule stand."""

NEWCOMER_SHARE = 0.5
NEWCOMER_LENGTHS = (1, 1, 2, 3, 5)


@dataclass(frozen=True)
class Cases:
    contexts: list[Context]
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.contexts)

    def chunks(self, size: int) -> Iterator["Cases"]:
        for start in range(0, len(self), size):
            yield Cases(self.contexts[start : start + size], self.targets[start : start + size])

    def with_newcomers(self, generator: np.random.Generator) -> "Cases":
        """These cases and, for some, the same again as a visitor who has only just arrived.

        Held-out events end long histories, while many requests bring only an item or two.
        """
        contexts, targets = [], []
        for context, target in zip(self.contexts, self.targets, strict=True):
            contexts.append(context)
            targets.append(target)
            length = generator.choice(NEWCOMER_LENGTHS)
            if length < len(context.history) and generator.random() < NEWCOMER_SHARE:
                history, excluded = context.history[-length:], context.excluded[-length:]
                contexts.append(replace(context, history=history, excluded=excluded))
                targets.append(target)
        return Cases(contexts, np.array(targets, np.int64))


def winnable_cases(
    sequences: Sequences, positions: np.ndarray, owners: np.ndarray, exclude_seen: bool
) -> Cases:
    """The cases at `positions` whose target would not be excluded. `owners` has a hash for each sequence."""
    contexts, targets = [], []
    for position in positions:
        history, target = sequences.before(position), sequences.items[position]
        # Where repeats are common nothing is excluded, as a request may ask, so the fits learn every case.
        excluded = history if exclude_seen else history[:0]
        if target not in excluded:
            contexts.append(Context(history, excluded, [int(owners[sequences.sequence_of[position]])], TOP))
            targets.append(target)
    return Cases(contexts, np.array(targets, np.int64))


def excluded_cells(contexts: Sequence[Context]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of what is excluded, in a [contexts, items] matrix."""
    excluded = [context.excluded for context in contexts]
    return np.arange(len(excluded)).repeat([len(items) for items in excluded]), np.concatenate(excluded)

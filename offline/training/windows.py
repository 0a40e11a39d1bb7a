"""Cutting sequences into training batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.learning.edges import ranges
from offline.data.sequences import Sequences


class Windows(NamedTuple):
    """Runs of positions, each inside one sequence."""

    starts: np.ndarray
    lengths: np.ndarray

    def positions(self, extra: int = 0) -> np.ndarray:
        """[windows, longest + extra] each run and `extra` more, padded with the last of them."""
        steps = np.arange(self.lengths.max() + extra)
        return self.starts[:, None] + np.minimum(steps, self.lengths[:, None] + extra - 1)

    def batches(self, positions: int) -> Iterator["Windows"]:
        """Groups of like length with about `positions` in each, so that little is padding."""
        order = np.argsort(-self.lengths, kind="stable")
        while len(order):
            group, order = np.split(order, [max(1, positions // self.lengths[order[0]])])
            yield Windows(self.starts[group], self.lengths[group])


def cut(sequences: Sequences, window: int, generator: np.random.Generator) -> Windows:
    """Windows that cover each position with a next item once, in random order.

    A long sequence is cut at other places each time, so that a position is met with varied context.
    """
    inputs = np.maximum(sequences.lengths - 1, 0)
    shifts = np.where(inputs > window, generator.integers(window, size=len(inputs)), 0)
    counts = -(-(inputs + shifts) // window)
    owners = np.repeat(np.arange(len(inputs)), counts)
    edges = ranges(np.zeros_like(counts), counts) * window - shifts[owners]
    firsts = np.maximum(edges, 0)
    lengths = np.minimum(edges + window, inputs[owners]) - firsts
    order = generator.permutation(len(owners))
    return Windows((sequences.starts[owners] + firsts)[order], lengths[order])


def epochs(
    sequences: Sequences, teaches: np.ndarray, window: int, positions: int, generator: np.random.Generator
) -> Iterator[Windows]:
    """Shuffled batches, epoch after epoch, without end, of the windows that have a target that `teaches`.

    A batch with no such target would still move the weights, at full speed, along their momentum.
    """
    taught = np.cumsum(teaches)
    while True:
        starts, lengths = cut(sequences, window, generator)
        useful = taught[starts + lengths] > taught[starts]
        kept = useful if useful.any() else ~useful  # Data with nothing to teach must still yield batches.
        batches = list(Windows(starts[kept], lengths[kept]).batches(positions))
        yield from (batches[i] for i in generator.permutation(len(batches)))


def sliding(
    sequences: Sequences, window: int, count: int, generator: np.random.Generator
) -> Iterator[Windows]:
    """Shuffled batches of `count`, without end, of the windows that end at each position with a new step."""
    ends = sequences.followed(1)
    ends = ends[sequences.is_new_step[ends + 1]]  # Going to and fro must not outvote other visitors.
    while True:
        for lasts in np.array_split(generator.permutation(ends), -(-len(ends) // count)):
            starts = np.maximum(lasts + 1 - window, sequences.starts[sequences.sequence_of[lasts]])
            yield Windows(starts, lasts + 1 - starts)

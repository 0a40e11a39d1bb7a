"""Setting aside the latest events, for what must not be judged on data that it has seen."""

from dataclasses import dataclass

import numpy as np

from app.learning.edges import ranges
from offline.data.sequences import Sequences

MOST_CASES = 15_000
MOST_SHARE = 0.08
"""Of the site's events that follow another: the encoders need the rest."""

REPORT_SHARE = 0.25
MOST_REPORTED = 5_000


@dataclass(frozen=True)
class Holdout:
    """A case is a position in `whole`: its item is the target, and what precedes it is the history."""

    whole: Sequences
    training: Sequences
    """All but the held-out tails. Encoders, index and graph are built from this until the figures are taken.

    A sequence that began in a split's validation part is empty here.
    """
    fitting: np.ndarray
    """Cases for early stopping, the selector and the head. Those of one sequence are together."""
    reporting: np.ndarray
    """Cases of other sequences, used for the reported figures alone."""


def hold_out(
    sequences: Sequences, own_count: int, generator: np.random.Generator, tails: np.ndarray | None = None
) -> Holdout:
    """Set aside as many events from the end of each sequence as `tails` says, or else a choice of ours."""
    if tails is None:
        tails = _latest_tails(sequences, own_count)
    counts = np.minimum(tails, sequences.lengths - 1)  # A first event has no history to predict it from.

    def cases(part: np.ndarray, most: int) -> np.ndarray:
        positions = ranges(sequences.bounds[part + 1] - counts[part], counts[part])
        if len(positions) <= most:
            return positions
        return positions[np.sort(generator.choice(len(positions), most, replace=False))]

    held = generator.permutation(np.flatnonzero(counts))
    reporting, fitting = np.split(held, [round(REPORT_SHARE * len(held))])
    training = sequences.prefixes(sequences.lengths - tails)
    return Holdout(sequences, training, cases(fitting, MOST_CASES), cases(reporting, MOST_REPORTED))


def _latest_tails(sequences: Sequences, own_count: int) -> np.ndarray:
    """The ends of the site's own sequences, starting with the most recently active."""
    lengths = sequences.lengths
    eligible = np.flatnonzero(lengths[:own_count] > 1)
    eligible = eligible[np.argsort(sequences.last_ages[eligible], kind="stable")]
    wanted = min(MOST_CASES, int(MOST_SHARE * (lengths[eligible] - 1).sum()))
    tails = np.zeros_like(lengths)
    tails[eligible] = np.clip(lengths[eligible] // 5, 1, max(1, wanted // max(1, len(eligible))))
    tails[eligible[np.cumsum(tails[eligible]) > wanted]] = 0
    return tails

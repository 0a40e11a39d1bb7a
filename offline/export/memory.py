"""Choosing and indexing the sequences that a version remembers."""

from dataclasses import dataclass

import faiss
import numpy as np

from app.bundle.parts import NO_TIME, NOBODY, Memory
from app.learning.edges import ranges
from app.learning.index import MOST_VISITS, fill_index, train_index
from offline.data.sequences import Sequences


def latest_lengths(sequences: Sequences, lengths: np.ndarray, most_rows: int) -> np.ndarray:
    """These lengths, but past `most_rows` zero for the sequences that were active longest ago."""
    by_age = np.argsort(sequences.last_ages, kind="stable")
    kept = lengths.copy()
    kept[by_age[np.cumsum(lengths[by_age]) > most_rows]] = 0
    return kept


@dataclass(frozen=True)
class EncodedSequences:
    """The encoder is causal, so one pass serves a memory of any prefixes of these sequences."""

    sequences: Sequences
    owners: np.ndarray
    """[sequences]"""
    states: np.ndarray
    """[positions, d]"""
    by_session: bool = False
    """Whether the index has one vector for a sequence, its last, as in RUEL's paper."""

    def memory(self, lengths: np.ndarray, like: faiss.Index | None = None) -> tuple[Memory, float]:
        """The memory of the prefixes of `lengths`, and its index's recall. It reuses the lists of `like`.

        The other rows keep their places, as a purged visitor's do, so that the states need no copy.
        """
        sequences = self.sequences
        lengths = np.minimum(lengths, sequences.lengths)
        is_kept = np.ones(len(sequences.items), bool)
        is_kept[ranges(sequences.starts + lengths, sequences.lengths - lengths)] = False
        # A match at a sequence's end has nothing after it to vote for. Those states are just what queries
        # look like, though, so they measure the index.
        ends = (sequences.starts + lengths - 1)[lengths > 0]
        indexed = ends
        if not self.by_session:
            is_indexed = is_kept & (sequences.earlier_visits < MOST_VISITS)
            is_indexed[ends] = False
            indexed = np.flatnonzero(is_indexed)
        # Equal histories have equal states, and of tied rows FAISS keeps those that were added first.
        indexed = indexed[np.argsort(sequences.ages[indexed], kind="stable")]
        index = train_index(self.states, indexed, like)
        recall = fill_index(index, self.states, indexed, ends)
        items, timestamps, owners = (
            np.where(is_kept, column, blank)
            for column, blank in (
                (sequences.items, 0),
                (sequences.timestamps, NO_TIME),
                (self.owners[sequences.sequence_of], NOBODY),
            )
        )
        return Memory(index, self.states, items, timestamps, owners), recall

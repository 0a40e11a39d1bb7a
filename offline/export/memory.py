"""Choosing and indexing the sequences that a version remembers."""

from dataclasses import dataclass

import faiss
import numpy as np

from app.bundle.parts import Memory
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
        """The memory of the prefixes of `lengths`, and its index's recall. It reuses the lists of `like`."""
        lengths = np.minimum(lengths, self.sequences.lengths)
        prefixes = self.sequences.prefixes(lengths)
        states = self.states[ranges(self.sequences.starts, lengths)]
        # A match at a sequence's end has nothing after it to vote for. Those states are just what queries
        # look like, though, so they measure the index.
        indexed, ends = prefixes.followed(1), prefixes.bounds[1:][lengths > 0] - 1
        indexed = ends if self.by_session else indexed[prefixes.earlier_visits[indexed] < MOST_VISITS]
        # Equal histories have equal states, and of tied rows FAISS keeps those that were added first.
        indexed = indexed[np.argsort(prefixes.ages[indexed], kind="stable")]
        index = train_index(states, indexed, like)
        recall = fill_index(index, states, indexed, ends)
        owners = self.owners[prefixes.sequence_of]
        return Memory(index, states, prefixes.items, prefixes.timestamps, owners), recall

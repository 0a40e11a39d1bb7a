"""The events that a training had, in terms that mean the same to another training."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from app.bundle.parts import Bundle
from app.bundle.vocabulary import Vocabulary
from app.learning.edges import ranges
from app.visitors import Visitor
from offline.data.sequences import Sequences
from offline.evaluation.cases import Case


@dataclass(frozen=True)
class Record:
    sequences: Sequences
    vocabulary: Vocabulary
    owners: np.ndarray
    """[sequences]"""
    visitors: Mapping[int, Visitor]
    """By owner, as far as they are known."""

    @classmethod
    def remembered(cls, bundle: Bundle, visitors: Mapping[int, Visitor]) -> "Record":
        """A position is a row of the version's memory."""
        memory = bundle.memory
        starts = pl.Series(memory.owners).rle_id().is_first_distinct().arg_true().to_numpy()
        bounds, ages = np.r_[starts, len(memory.owners)].astype(np.int64), np.zeros(len(memory.owners))
        sequences = Sequences(memory.items, memory.timestamps, ages, bounds, len(bundle.vocabulary))
        return cls(sequences, bundle.vocabulary, memory.owners[starts], visitors)

    def owners_at(self, positions: np.ndarray) -> np.ndarray:
        return self.owners[self.sequences.sequence_of[positions]]

    def cases(self, positions: np.ndarray) -> list[Case]:
        sequences, ids = self.sequences, self.vocabulary.ids
        visitors = map(self.visitors.get, self.owners_at(positions).tolist())
        return [
            Case([visitor] if visitor else [], ids(sequences.before(p)), ids([sequences.items[p]]))
            for p, visitor in zip(positions, visitors, strict=True)
        ]

    def steps(self, owners: np.ndarray) -> pl.DataFrame:
        """A row for each event of these owners. Items are hashes, and `path` is one of all items so far."""
        sequences, chosen = self.sequences, np.isin(self.owners, owners)
        positions = ranges(sequences.starts[chosen], sequences.lengths[chosen])
        places = positions - sequences.starts[sequences.sequence_of[positions]]
        items = self.vocabulary.hashes[self.vocabulary.hash_rows.argsort()][sequences.items[positions]]
        # A running sum that wraps round, less what it had come to before each sequence.
        sums = np.r_[np.uint64(0), np.cumsum(items * (2 * places + 1).astype(np.uint64))]
        columns = {
            "position": positions,
            "owner": self.owners_at(positions),
            "time": sequences.timestamps[positions],
            "previous": np.roll(items, 1) * (places > 0),
            "item": items,
            "path": sums[1:] - sums[np.arange(len(places)) - places],
        }
        return pl.DataFrame(columns)

"""Encoding the sequences that a version remembers."""

from dataclasses import dataclass

import faiss
import numpy as np
import torch

from app.bundle.parts import STATE_SCALE, Memory
from offline.data.sequences import Sequences, ranges
from offline.export.index import fill_index, train_index
from offline.models.sequence_model import SequenceModel
from offline.training.hardware import mixed_precision
from offline.training.windows import Windows

BATCH_POSITIONS = 4096

MOST_VISITS = 3
"""How many of one visitor's visits to an item are indexed. More could crowd others out of a search."""


@dataclass(frozen=True)
class EncodedSequences:
    """The encoder is causal, so one pass serves a memory of any prefixes of these sequences."""

    sequences: Sequences
    owners: np.ndarray
    """[sequences]"""
    states: np.ndarray
    """[positions, d]"""
    by_session: bool
    """Whether the index has one vector for a sequence, its last, as in RUEL's paper."""

    @classmethod
    def of(
        cls,
        model: SequenceModel,
        sequences: Sequences,
        owners: np.ndarray,
        most_rows: int,
        by_session: bool = False,
    ) -> "EncodedSequences":
        """Past `most_rows`, the sequences that were active longest ago are left out."""
        lengths = np.where(sequences.lengths > 1, sequences.lengths, 0)
        by_age = np.argsort(sequences.last_ages, kind="stable")
        lengths[by_age[np.cumsum(lengths[by_age]) > most_rows]] = 0
        kept = sequences.prefixes(lengths)
        return cls(kept, owners, encode_positions(model, kept), by_session)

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


@torch.no_grad()
def encode_positions(model: SequenceModel, sequences: Sequences) -> np.ndarray:
    """[positions, d] int8. Windows overlap, so that no state is computed with little of its history."""
    overlap = model.window // 3
    stride = model.window - overlap
    counts = -(-sequences.lengths // stride)
    origins, ends = sequences.starts.repeat(counts), sequences.bounds[1:].repeat(counts)
    firsts = origins + stride * ranges(np.zeros_like(counts), counts)
    starts = np.maximum(origins, firsts - overlap)

    table = model.eval().table()
    states = np.empty((len(sequences.items), table.shape[1]), np.int8)
    for batch in Windows(starts, np.minimum(firsts + stride, ends) - starts).batches(BATCH_POSITIONS):
        positions, steps = batch.positions(), np.arange(batch.lengths.max())
        with mixed_precision(model.device):
            encoded = model.encoder(table[sequences.items[positions]])
        quantised = (torch.nn.functional.normalize(encoded.float(), dim=-1) * STATE_SCALE).round()
        opens_sequence = batch.starts == sequences.starts[sequences.sequence_of[batch.starts]]
        new = (steps < batch.lengths[:, None]) & (opens_sequence[:, None] | (steps >= overlap))
        states[positions[new]] = quantised.to(torch.int8).cpu().numpy()[new]
    return states

"""The transformer's state at every position of some sequences."""

import numpy as np
import torch

from app.bundle.parts import STATE_SCALE
from app.learning.edges import ranges
from offline.data.sequences import Sequences
from offline.export.spilling import spilled
from offline.models.sequence_model import SequenceModel
from offline.training.hardware import mixed_precision
from offline.training.windows import Windows

BATCH_POSITIONS = 4096


@torch.no_grad()
def encode_positions(model: SequenceModel, vectors: np.ndarray, sequences: Sequences) -> np.ndarray:
    """[positions, d] int8. Windows overlap, so that no state is computed with little of its history."""
    overlap = model.window // 3
    stride = model.window - overlap
    counts = -(-sequences.lengths // stride)
    origins, ends = sequences.starts.repeat(counts), sequences.bounds[1:].repeat(counts)
    firsts = origins + stride * ranges(np.zeros_like(counts), counts)
    starts = np.maximum(origins, firsts - overlap)

    table = model.eval().tensor(vectors)
    states = np.empty((len(sequences.items), table.shape[1]), np.int8)
    for batch in Windows(starts, np.minimum(firsts + stride, ends) - starts).batches(BATCH_POSITIONS):
        positions, steps = batch.positions(), np.arange(batch.lengths.max())
        with mixed_precision(model.device):
            encoded = model.encoder(table[sequences.items[positions]])
        quantised = (torch.nn.functional.normalize(encoded.float(), dim=-1) * STATE_SCALE).round()
        opens_sequence = batch.starts == sequences.starts[sequences.sequence_of[batch.starts]]
        new = (steps < batch.lengths[:, None]) & (opens_sequence[:, None] | (steps >= overlap))
        states[positions[new]] = quantised.to(torch.int8).cpu().numpy()[new]
    return spilled(states)

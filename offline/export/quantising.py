"""Making the transformer's graph multiply in 8 bits, in the blocks that read the whole window."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnxruntime import quantization

from app.bundle.parts import Encoder
from app.engine.context import Context
from app.engine.runtime import SequenceEncoder
from offline.data.sequences import Sequences
from offline.settings import TransformerSettings

HISTORIES = 512
"""Half set the scales, and half check them."""

FEWEST_STEPS = 10_000
"""Fewer say too little of the values that visitors will bring."""

MOST_ERROR = 0.05
"""Of a state's length, on average. At 0.02, MovieLens-1M loses no accuracy that can be measured."""


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, encoder: SequenceEncoder, contexts: Sequence[Context]) -> None:
        self._inputs = (encoder.inputs([context]) for context in contexts)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def quantised(encoder: Encoder, settings: TransformerSettings, sequences: Sequences) -> Encoder:
    """Or as it is, if that would move its states too far.

    The scales are fixed, since ones that were set for each call would let a batch-mate shift a score.
    """
    ends = sequences.followed(1) + 1
    if len(ends) < FEWEST_STEPS:
        return encoder
    histories = map(sequences.before, ends[np.linspace(0, len(ends) - 1, HISTORIES, dtype=int)])
    contexts = [Context(history, history, (), 0) for history in histories]
    exact = SequenceEncoder.of(encoder, settings.window)
    graph = _in_8_bits(encoder.graph, settings.blocks - 1, Calibration(exact, contexts[::2]))
    rounded = replace(encoder, graph=graph)
    states, moved = (
        each.states(contexts[1::2]) for each in (exact, SequenceEncoder.of(rounded, exact.window))
    )
    error = np.linalg.norm(moved - states, axis=1) / np.linalg.norm(states, axis=1)
    return rounded if error.mean() <= MOST_ERROR else encoder


def _in_8_bits(graph: bytes, blocks: int, calibration: Calibration) -> bytes:
    model = onnx.load_from_string(graph)
    weights = {tensor.name for tensor in model.graph.initializer}
    lower = tuple(f"/blocks.{block}/" for block in range(blocks))
    products = [node for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    with TemporaryDirectory() as folder:
        prepared, result = Path(folder, "prepared.onnx"), Path(folder, "result.onnx")
        quantization.quant_pre_process(model, prepared, skip_optimization=True, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            result,
            calibration,
            nodes_to_quantize=[node.name for node in products if node.name.startswith(lower)],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Full 8-bit weights overflow on a processor without VNNI.
            extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
        )
        return result.read_bytes()

"""Running a version's ONNX graphs."""

from collections.abc import Sequence
from dataclasses import dataclass

import faiss
import numpy as np
import onnxruntime

from app.bundle.parts import Encoder, Users
from app.engine.context import Context
from app.engine.overlay import Table
from app.engine.sketch import Sketch


class Network:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # The default pool is sized to the host, not the container, and spins when idle. Workers give the
        # parallelism instead.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # They slow a lone request by 3%, and gain a batch little.
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.shapes = {node.name: node.shape for node in self._session.get_inputs()}
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """A graph takes only the inputs that it uses."""
        return self._session.run(self._outputs, {name: inputs[name] for name in self.shapes})


@dataclass(frozen=True)
class SequenceEncoder:
    """An `Encoder`, ready to run."""

    network: Network
    window: int
    vectors: Table
    targets: Table | None
    users: Users | None
    index: faiss.Index | None
    sketch: Sketch
    """Of the scored vectors. It is scanned if there is no index."""

    @classmethod
    def of(cls, encoder: Encoder, window: int) -> "SequenceEncoder":
        targets = None if encoder.targets is None else Table.of(encoder.targets)
        vectors = Table.of(encoder.vectors)
        sketch = Sketch((targets or vectors).stored)
        return cls(Network(encoder.graph), window, vectors, targets, encoder.users, encoder.index, sketch)

    @property
    def scored(self) -> Table:
        """What states are scored against."""
        return self.targets or self.vectors

    def states(self, contexts: Sequence[Context], window: int | None = None) -> np.ndarray:
        """[B, d] for histories of at least one item."""
        return self.network(**self.inputs(contexts, window))[0]

    def inputs(self, contexts: Sequence[Context], window: int | None = None) -> dict[str, np.ndarray]:
        windows = [context.history[-(window or self.window) :] for context in contexts]
        lengths = [len(window) for window in windows]
        padded = np.zeros((len(windows), max(lengths)), np.int64)
        for row, items in zip(padded, windows, strict=True):
            row[: len(items)] = items
        inputs = {"vectors": self.vectors.take(padded), "last": np.array(lengths) - 1}
        if self.users:
            inputs["user"] = np.stack([_own_vector(self.users, context.owners) for context in contexts])
        return inputs


def _own_vector(users: Users, owners: Sequence[int]) -> np.ndarray:
    for owner in owners:
        row = users.owners[:-1].searchsorted(owner)
        if users.owners[row] == owner:
            return users.vectors[row]
    return np.zeros_like(users.vectors[0])

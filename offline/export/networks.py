"""From torch modules to ONNX graphs that are known to agree with them."""

import inspect
import io
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from app.bundle.manifest import Serving
from app.bundle.parts import Encoder, Users
from app.engine.features import FEATURES
from app.engine.runtime import Network
from app.errors import SegueError
from offline.models.head import Head
from offline.models.sequence_model import SequenceModel

OPSET = 20
TOLERANCE = 1e-3
BATCHES = (1, 2, 17)
TRACED_SHAPE = (3, 4)
"""The batch and length to trace with. A size of 1 would freeze its axis."""

Example = Callable[[int, int], tuple[Tensor, ...]]
"""Makes a module's inputs, given a batch size and a length."""


@torch.no_grad()
def export_encoder(model: SequenceModel, owners: np.ndarray) -> Encoder:
    """`owners` has a hash for each sequence that the model was trained on."""
    table = model.eval().table().cpu()

    def example(batch: int, length: int) -> tuple[Tensor, ...]:
        last = (length - 1 - torch.arange(batch)) % length
        user = [torch.randn(batch, table.shape[1])] if model.users else []
        return table[torch.randint(len(table), (batch, length))], last, *user

    lengths, order = (1, 2, model.window // 2, model.window), np.argsort(owners, kind="stable")
    return Encoder(
        export(model.encoder, example, {"vectors": {1: "length"}}, lengths),
        table.numpy(),
        targets=model.targets.weight.numpy(force=True) if model.targets else None,
        users=Users(owners[order], model.users.weight.numpy(force=True)[order]) if model.users else None,
    )


def export_selector(selector: nn.Module, serving: Serving, width: int) -> bytes:
    neighbours = serving.neighbours

    def example(batch: int, found: int) -> tuple[Tensor, ...]:
        shape = (batch, neighbours, len(serving.reach.offsets))
        present = (torch.rand(shape) < 0.8) & (torch.arange(neighbours) < found)[:, None]
        retrieved = torch.randint(-20, 20, (*shape, width), dtype=torch.int8)
        return torch.randn(batch, width), retrieved, present, torch.rand(shape) < 0.2, torch.rand(shape[:2])

    return export(selector, example, {}, (0, 1, neighbours))


def export_head(head: Head) -> bytes:
    return export(head, lambda batch, _: (torch.randn(batch, len(FEATURES)),), {}, (1,))


@torch.no_grad()
def export(
    module: nn.Module, example: Example, axes: dict[str, dict[int, str]], lengths: Sequence[int]
) -> bytes:
    """The first axis of every input is free, and so are `axes`."""
    module = deepcopy(module).cpu().eval()
    traced = _named(module, example(*TRACED_SHAPE))
    names = list(traced)
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns that it is deprecated, and of shapes that it might freeze. It takes a
        # fraction of the newer one's time, and the check below finds any frozen shape.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(traced.values()),
            file,  # type: ignore[arg-type]
            input_names=names,
            dynamic_axes={name: {0: "batch"} | axes.get(name, {}) for name in names},
            opset_version=OPSET,
            dynamo=False,
        )
    check_parity(module, file.getvalue(), example, lengths)
    return file.getvalue()


@torch.no_grad()
def check_parity(module: nn.Module, graph: bytes, example: Example, lengths: Sequence[int]) -> None:
    network = Network(graph)
    for batch, length in product(BATCHES, lengths):
        inputs = example(batch, length)
        outputs = module(*inputs)
        expected = outputs if isinstance(outputs, tuple) else (outputs,)
        arrays = {name: tensor.numpy() for name, tensor in _named(module, inputs).items()}
        for ours, theirs in zip(expected, network(**arrays), strict=True):
            if ours.shape != theirs.shape or not np.allclose(ours.numpy(), theirs, TOLERANCE, TOLERANCE):
                raise SegueError(
                    f"The ONNX export of {type(module).__name__} disagrees with torch at batch size {batch} "
                    f"and length {length}, so nothing was published. Please report it, with your versions "
                    "of torch and onnxruntime."
                )


def _named(module: nn.Module, inputs: Sequence[Tensor]) -> dict[str, Tensor]:
    return inspect.signature(module.forward).bind(*inputs).arguments

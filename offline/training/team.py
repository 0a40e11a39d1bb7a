"""The processes that torchrun starts. The first leads: it runs the command, and sends the others their work.

So only the leader needs the files, the store and the checkpoints, and a file that changes cannot set the
processes at odds. Without torchrun, the team is the leader alone.
"""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, Protocol

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from app.errors import SegueError
from offline.models.sequence_model import sparse_tables

PATIENCE = timedelta(hours=12)
"""The others wait while the leader reads, checks and exports. One that dies is noticed at once regardless."""


class Work(Protocol):
    def follow(self) -> None:
        """Do a share of what the leader does."""


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def lead(command: Callable[[], None]) -> None:
    """Runs the command, if this process is the leader."""
    if not distributed.is_torchelastic_launched():
        return command()
    _join()
    if rank():
        return _follow()
    try:
        command()
    except (SegueError, SystemExit):  # Others may come in mid-step, where nobody listens for work.
        _dismiss()
        raise
    return _dismiss()


def send(work: Work | None) -> None:
    if size() > 1:
        distributed.broadcast_object_list([work], src=0)


def averaging(module: nn.Module, device: torch.device) -> nn.Module:
    """The module, with its gradients averaged over the team. All must start with the same weights."""
    if size() == 1:
        return module
    by_nccl = device.type == "cuda" and not sparse_tables(module)  # NCCL takes no sparse gradients.
    group = distributed.new_group(timeout=PATIENCE, backend="nccl") if by_nccl else None
    return DistributedDataParallel(module, process_group=group, init_sync=False, forward_sync_buffers=False)


def _join() -> None:
    if torch.cuda.is_available():
        if int(os.environ["LOCAL_WORLD_SIZE"]) > torch.cuda.device_count():
            raise SegueError("There are more processes than GPUs. Give torchrun --nproc-per-node gpu.")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("gloo", timeout=PATIENCE)


def _follow() -> None:
    while True:
        box: list[Any] = [None]
        distributed.broadcast_object_list(box, src=0)
        if box[0] is None:
            return distributed.destroy_process_group()
        box[0].follow()


def _dismiss() -> None:
    send(None)
    distributed.destroy_process_group()

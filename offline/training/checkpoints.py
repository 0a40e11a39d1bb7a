"""Keeping a run's progress on disk, so that the same command can take it up after a kill."""

import shutil
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from filelock import FileLock
from torch import nn
from xxhash import xxh3_64_hexdigest, xxh3_128

from app.durable import sync
from offline.data.dataset import Dataset
from offline.progress import say
from offline.settings import Recipe

FOLDER = ".checkpoints"


@dataclass(frozen=True)
class Checkpoints:
    """A file for each stage. Another run's is overwritten, so killed runs do not pile up."""

    folder: Path
    run: str
    """A hash of all that decides the run's course."""

    @classmethod
    def of(cls, store: Path, dataset: Dataset, recipe: Recipe, seed: int) -> "Checkpoints":
        digest = xxh3_128(
            f"{version('segue')} {torch.__version__} {recipe} {seed} {dataset.own_count}".encode()
        )
        for array in (dataset.sequences.items, dataset.sequences.bounds, dataset.sequences.ages):
            digest.update(array.tobytes())
        return cls(store / FOLDER, digest.hexdigest())

    def load(self, stage: str, module: nn.Module) -> dict[str, Any] | None:
        try:
            saved = torch.load(self._path(stage), map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, UnpicklingError):
            return None  # Missing or damaged, it only means starting the stage again.
        return saved.get(self._key(module))

    def save(self, stage: str, module: nn.Module, progress: dict[str, Any]) -> None:
        draft = self.folder / "draft"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):  # Two runs may share a store.
                try:
                    torch.save({self._key(module): progress}, draft)
                    sync(draft)
                    draft.replace(self._path(stage))
                finally:
                    draft.unlink(missing_ok=True)
        except (OSError, RuntimeError) as error:  # torch reports a failed write as a RuntimeError.
            say(f"Training goes on, but no checkpoint could be saved in {self.folder}: {error}")

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _key(self, module: nn.Module) -> str:
        """With the layers, which may change between two commits of one release."""
        return f"{self.run} {module}"

    def _path(self, stage: str) -> Path:
        return self.folder / f"{xxh3_64_hexdigest(stage.encode())}.pt"

"""A folder of immutable versions, and the pointer to the one that is served."""

import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from app.bundle.files import MANIFEST, read_bundle, read_manifest, write_bundle
from app.bundle.parts import Bundle
from app.durable import sync
from app.errors import SegueError

POINTER = "CURRENT"
STAGING = ".staging"
LOCK = ".lock"


@dataclass(frozen=True)
class ModelStore:
    path: Path

    def current_version(self) -> str | None:
        pointer = self.path / POINTER
        return pointer.read_text(encoding="utf-8").strip() if pointer.is_file() else None

    def current(self) -> Bundle:
        version = self.current_version()
        if version is None:
            raise SegueError(
                f"There is no trained model in {self.path}. Run `segue train EVENTS` first, "
                "or name another folder with --store."
            )
        return read_bundle(self.path / version)

    def salt(self) -> str:
        """The salt of this store's owner hashes, which each version takes over from the earlier ones."""
        for manifest in sorted(self.path.glob(f"[!.]*/{MANIFEST}")):
            try:
                return read_manifest(manifest.parent).salt
            except SegueError:
                continue  # A damaged version must not stop the training that replaces it.
        return secrets.token_hex(16)

    def check_writable(self) -> None:
        """Fail now rather than after training."""
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SegueError(f"{nearest} is not a folder that Segue may write to. Name another with --store.")

    def publish(self, bundle: Bundle) -> None:
        """Add a version and make it current. A reader sees all of it or none, even after a power cut."""
        version, staging = bundle.manifest.version, self.path / STAGING
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK):
            shutil.rmtree(staging, ignore_errors=True)  # What a killed run left.
            try:
                staging.mkdir()
                write_bundle(bundle, staging / version)
                (staging / version).chmod(0o750)  # It holds users' ids and histories.
                (staging / POINTER).write_text(f"{version}\n", encoding="utf-8")
                for path in staging.rglob("*"):
                    sync(path)
                for name in (version, POINTER):
                    (staging / name).replace(self.path / name)
                    sync(self.path)
            except OSError as error:
                raise SegueError(f"The new version could not be written to {self.path}: {error}.") from error
            finally:
                shutil.rmtree(staging, ignore_errors=True)

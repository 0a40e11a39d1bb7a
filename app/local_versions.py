"""Versions served from copies on this machine's disk.

A mapped file outlives its deletion only on a local disk. On NFS, a purge or a pruning by another machine
would take it from under the workers.
"""

import logging
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from app.bundle.files import read_bundle
from app.bundle.folders import folders_by_version
from app.bundle.parts import Bundle
from app.bundle.versions import LOCK, ModelStore
from app.errors import SegueError
from app.settings import Settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocalVersions(ModelStore):
    copies: Path
    """A machine's workers share them."""

    def open(self, version: str) -> Bundle:
        return self._read(version, self._read_copy)

    def drop_copies(self, but: Iterable[str | None]) -> None:
        """Also those of a version's content from before a purge. What a worker has opened stays mapped."""
        with self._lock():
            stored = folders_by_version(self.path)
            kept = {stored[version][-1].name for version in but if version in stored}
            for copy in self.copies.iterdir():
                if copy.is_dir() and copy.name not in kept:
                    shutil.rmtree(copy)

    def _read_copy(self, folder: Path) -> Bundle:
        copy = self.copies / folder.name
        try:
            with self._lock():
                with suppress(SegueError):
                    return read_bundle(copy)
                shutil.rmtree(copy, ignore_errors=True)
                return read_bundle(shutil.copytree(folder, copy))
        except (OSError, SegueError) as error:
            bundle = read_bundle(folder)  # If the fault is the version's own, this names it.
            logger.warning("%s is served with no copy in SEGUE_LOCAL_DIR. %.300s", folder, error)
            return bundle

    def _lock(self) -> FileLock:
        self.copies.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.copies / LOCK)


def versions_to_serve(settings: Settings) -> ModelStore:
    if settings.local_dir:
        return LocalVersions(settings.model_store, settings.local_dir / "version-copies")
    return ModelStore(settings.model_store)

"""A folder of immutable versions, and the pointer to the one that is served."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from app.bundle.files import MANIFEST, read_bundle, read_manifest, write_bundle
from app.bundle.manifest import Manifest
from app.bundle.parts import Bundle
from app.durable import sync
from app.errors import SegueError

POINTER = "CURRENT"
REJECTED = "REJECTED"
"""The versions that were rolled back from, one to a line. A later rollback passes over them."""
STAGING = ".staging"
LOCK = ".lock"

KEPT = 3
"""How many refreshed versions are kept, and how many that a schedule trained. Others are never deleted."""


@dataclass(frozen=True)
class ModelStore:
    path: Path

    def current_version(self) -> str | None:
        pointer = self.path / POINTER
        return pointer.read_text(encoding="utf-8").strip() if pointer.is_file() else None

    def require_current(self) -> str:
        if (version := self.current_version()) is None:
            raise SegueError(
                f"There is no trained model in {self.path}. Run `segue train EVENTS` first, "
                "or name another folder with --store."
            )
        return version

    def current(self) -> Bundle:
        return self.open(self.require_current())

    def open(self, version: str) -> Bundle:
        return read_bundle(self.path / version)

    def last_change(self) -> tuple[int, int] | None:
        """It differs whenever a version has been made current, even the same one again."""
        with suppress(OSError):
            status = (self.path / POINTER).stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def manifests(self) -> list[Manifest]:
        """Oldest first. A damaged version is left out, as it must not stop the one that replaces it."""
        found = []
        for path in self.path.glob(f"[!.]*/{MANIFEST}"):
            with suppress(SegueError):
                found.append(read_manifest(path.parent).model_copy(update={"version": path.parent.name}))
        return sorted(found, key=lambda manifest: (manifest.published, manifest.version))

    def salt(self) -> str:
        """The salt of this store's owner hashes, which each version takes over from the earlier ones."""
        return next((manifest.salt for manifest in self.manifests()), None) or secrets.token_hex(16)

    def hold(self) -> str | None:
        """Why nothing may be published unattended: someone has chosen an older version over the newest."""
        names, current = [manifest.version for manifest in self.manifests()], self.current_version()
        if current not in names[:-1]:
            return None
        return (
            f"Version {current} was chosen over the newer {names[-1]}, so refreshes and scheduled training "
            f"publish nothing. They go on after `segue train` or `segue models promote {names[-1]}`."
        )

    def check_writable(self) -> None:
        """Fail now rather than after training."""
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SegueError(f"{nearest} is not a folder that Segue may write to. Name another with --store.")

    def publish(self, bundle: Bundle, replacing: str | None = None) -> None:
        """Add a version and make it current. A reader sees all of it or none, even after a power cut.

        A refresh says which version it is `replacing`, so as to undo nothing that was done meanwhile.
        """
        version = bundle.manifest.version
        with self._changing() as staging:
            if replacing and (current := self.current_version()) != replacing:
                raise SegueError(f"Version {current} became current meanwhile, so nothing was published.")
            if bundle.manifest.origin != "train" and (hold := self.hold()):
                raise SegueError(hold)
            write_bundle(bundle, staging / version)
            (staging / version).chmod(0o750)  # It holds users' ids and histories.
            for path in staging.rglob("*"):
                sync(path)
            (staging / version).replace(self.path / version)
            sync(self.path)
            self._put(POINTER, [version])
            self._prune(version)

    def promote(self, version: str) -> None:
        self.require_current()
        with self._changing():
            if version not in (manifest.version for manifest in self.manifests()):
                raise SegueError(f"There is no version {version} in {self.path}. See `segue models list`.")
            self._point_at(version, [name for name in self._rejected() if name != version])

    def roll_back(self) -> str:
        """Returns the version that is current now."""
        self.require_current()
        with self._changing():
            current, rejected = self.require_current(), self._rejected()
            names = [manifest.version for manifest in self.manifests()]
            earlier = names[: names.index(current)] if current in names else names
            if not (choices := [name for name in earlier if name not in rejected]):
                raise SegueError(
                    f"There is no version to go back to from {current}. See `segue models list`."
                )
            self._point_at(choices[-1], [*(name for name in rejected if name in names), current])
            return choices[-1]

    def _point_at(self, version: str, rejected: list[str]) -> None:
        self.open(version)  # It raises if the version is damaged.
        self._put(REJECTED, rejected)
        self._put(POINTER, [version])

    def _rejected(self) -> list[str]:
        file = self.path / REJECTED
        return file.read_text(encoding="utf-8").splitlines() if file.is_file() else []

    def _put(self, name: str, lines: list[str]) -> None:
        draft = self.path / STAGING / name
        draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        sync(draft)
        draft.replace(self.path / name)
        sync(self.path)

    def _prune(self, current: str) -> None:
        """A worker that still serves one keeps its mapped files until it lets go."""
        manifests, rejected = self.manifests(), self._rejected()
        for origin in ("refresh", "schedule"):
            names = [m.version for m in manifests if m.origin == origin and m.version != current]
            # Those that were rolled back from go first, or they could crowd out the one to go back to.
            for name in sorted(names, key=lambda name: name not in rejected)[: 1 - KEPT]:
                (self.path / name).replace(self.path / STAGING / name)

    @contextmanager
    def _changing(self) -> Iterator[Path]:
        """One change at a time, with an empty folder to prepare it in."""
        staging = self.path / STAGING
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / LOCK):
                shutil.rmtree(staging, ignore_errors=True)  # What a killed run left.
                try:
                    staging.mkdir()
                    yield staging
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
        except OSError as error:
            raise SegueError(f"The model store {self.path} could not be written to: {error}.") from error

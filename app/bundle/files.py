"""A bundle as a folder: arrays, ONNX graphs, a FAISS index and a manifest, with no pickle."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path
from types import UnionType
from typing import Any, get_args

import faiss
import numpy as np
from xxhash import xxh3_128

from app.bundle.consistency import mismatch
from app.bundle.folders import version_in
from app.bundle.manifest import FORMAT, Manifest
from app.bundle.parts import Bundle
from app.errors import SegueError

MANIFEST = "manifest.json"


def write_bundle(bundle: Bundle, folder: Path) -> None:
    _write(bundle, folder)
    checksums = {name: _checksum(folder / name) for name in _files(folder)}
    manifest = bundle.manifest.model_copy(update={"checksums": checksums})
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def read_bundle(folder: Path) -> Bundle:
    """Check a version and map it from disk, so that all workers share one copy."""
    manifest = read_manifest(folder)
    try:
        if unlisted := [name for name in _files(folder) if name not in manifest.checksums]:
            raise _damaged(folder, f"{MANIFEST} has no checksum for {unlisted[0]}")
        for name, checksum in manifest.checksums.items():
            if _checksum(folder / name) != checksum:
                raise _damaged(folder, f"{name} does not match its checksum")
        files = [folder / name for name in manifest.checksums]
        parts = {part for file in files for part in (file.with_suffix(""), *file.parents)}
        bundle: Bundle = _read(Bundle, folder, parts, manifest=manifest)
        fault = mismatch(bundle)
    except (OSError, ValueError, IndexError, RuntimeError) as error:  # FAISS raises only the last.
        raise _damaged(folder, error) from error
    if fault:
        raise _damaged(folder, fault)
    return bundle


def read_manifest(folder: Path) -> Manifest:
    try:
        document = json.loads((folder / MANIFEST).read_bytes())
        if document["format"] > FORMAT:
            raise SegueError(
                f"{folder} has format {document['format']}, which needs a newer release of Segue."
            )
        manifest = Manifest.model_validate(document)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{MANIFEST}: {error}") from error
    if manifest.version != version_in(folder):
        raise _damaged(folder, f"its {MANIFEST} is that of version {manifest.version}")
    return manifest


def _files(folder: Path) -> list[str]:
    """All but the manifest, and the hidden files that a file browser or NFS may leave."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path != folder / MANIFEST)
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _write(part: Any, path: Path) -> None:
    match part:
        case None:
            pass
        case Manifest():
            pass  # It goes last, with the checksums of the rest.
        case np.ndarray():
            np.save(path.with_suffix(".npy"), part, allow_pickle=False)
        case bytes():
            path.with_suffix(".onnx").write_bytes(part)
        case faiss.Index():
            _write_index(part, path.with_suffix(".faiss"))
        case _:
            path.mkdir()
            for field in fields(part):
                _write(getattr(part, field.name), path / field.name)


def _write_index(index: faiss.Index, path: Path) -> None:
    """Through a file of ours: given a name, FAISS only prints an error that comes as it closes the file."""
    with path.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]


def _read(kind: Any, path: Path, parts: set[Path], **given: Any) -> Any:
    """The manifest says which optional `parts` there are, so that a lost one cannot pass for absent."""
    if isinstance(kind, UnionType):
        return _read(get_args(kind)[0], path, parts) if path in parts else None
    if kind is np.ndarray:
        # As a plain array over the same pages: indexing a `memmap` costs several times more.
        return np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
    if kind is bytes:
        return path.with_suffix(".onnx").read_bytes()
    if kind is faiss.Index:
        return faiss.read_index(str(path.with_suffix(".faiss")), faiss.IO_FLAG_MMAP_IFC)
    stored = {f.name: _read(f.type, path / f.name, parts) for f in fields(kind) if f.name not in given}
    return kind(**given, **stored)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def _damaged(folder: Path, cause: object) -> SegueError:
    return SegueError(
        f"The version {folder} cannot be opened: {cause}. Restore it, or run `segue train` again."
    )

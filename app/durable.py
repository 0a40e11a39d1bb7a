"""Creates a file whole or not at all, however many processes try and wherever they crash."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile


def create_once(path: Path, content: bytes) -> None:
    """Puts `content` on disk, readable by its owner only. A file that is already there is left alone."""
    with NamedTemporaryFile(dir=path.parent, prefix=".draft-") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        # Unlike a rename, a link never replaces its target.
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
    sync(path.parent)


def sync(path: Path) -> None:
    """Makes a file's content, or a folder's list of names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

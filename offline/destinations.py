"""Checks where a command is to write, so that it fails before its long work rather than after."""

from collections.abc import Iterable
from pathlib import Path

from app.errors import SegueError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """An input may be a folder."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        real = path.resolve()
        try:
            if any(real.is_relative_to(other) or _same_file(real, other) for other in taken):
                raise SegueError(f"{path} would overwrite an input or the other output. Name another file.")
            existed = real.exists()
            if existed and not real.is_file():
                raise SegueError(f"{path} cannot be written: it is a folder or a device. Name a file.")
            real.open("ab").close()
            if not existed:
                real.unlink()
        except OSError as error:
            raise unwritable(path, error) from error
        taken.append(real)


def unwritable(path: Path, error: OSError) -> SegueError:
    return SegueError(
        f"{path} cannot be written: {error.strerror or error}. Check its folder, and the free space."
    )


def _same_file(a: Path, b: Path) -> bool:
    return a.exists() and b.exists() and a.samefile(b)

"""Using a model store without changing it."""

import shutil
from pathlib import Path


def linked_copy(store: Path, folder: Path) -> Path:
    """Its files are links, so it is quick to make, and whatever is written lands beside them."""

    def link(source: str, path: str) -> None:
        Path(path).symlink_to(source)

    hidden = shutil.ignore_patterns(".*")
    return shutil.copytree(store.resolve(), folder / "model_store", ignore=hidden, copy_function=link)

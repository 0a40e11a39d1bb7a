"""`segue models`: seeing the versions in a model store, and choosing the one that is served."""

from pathlib import Path
from typing import Annotated

import rich
from cyclopts import App, Parameter
from rich.table import Table
from rich.text import Text

from app.bundle.versions import ModelStore
from app.settings import Settings

models = App(name="models")

StoreOption = Annotated[
    Path | None, Parameter(help="The folder of versions. Left out, it is SEGUE_MODEL_STORE or ./model_store.")
]


@models.command(name="list")
def show(*, store: StoreOption = None) -> None:
    """List the versions, oldest first. A star marks the current one."""
    versions = _open(store)
    table, current = Table("", "version", "made by", "NDCG@10", box=None), versions.require_current()
    for manifest in versions.manifests():
        blend = manifest.validation.models.get("blend")
        origin = f"refresh of {manifest.trained_as}" if manifest.trained_as else manifest.origin
        cells = (
            "*" * (manifest.version == current),
            manifest.version,
            origin,
            f"{blend.ndcg:.4f}" if blend else "",
        )
        table.add_row(*map(Text, cells))
    rich.print(table)
    _say_if_held(versions)


@models.command
def promote(version: str, /, *, store: StoreOption = None) -> None:
    """Serve this version."""
    versions = _open(store)
    versions.promote(version)
    print(f"Version {version} is now current.")
    _say_if_held(versions)


@models.command
def rollback(*, store: StoreOption = None) -> None:
    """Serve the version before the current one."""
    versions = _open(store)
    print(f"Version {versions.roll_back()} is now current.")
    _say_if_held(versions)


def _open(store: Path | None) -> ModelStore:
    return ModelStore(store or Settings().model_store)


def _say_if_held(versions: ModelStore) -> None:
    if hold := versions.hold():
        print(hold)

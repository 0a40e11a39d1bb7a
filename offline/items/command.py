"""`segue items import`: the bulk form of `PUT /items`."""

import asyncio
from pathlib import Path

import polars as pl
from cyclopts import App

from app.api.schemas.items import MAX_ITEMS
from app.bundle.versions import ModelStore
from app.catalogue.live import LiveCatalogue
from app.errors import SegueError
from app.item_edits import edits
from app.models import Flag, StoreOption
from app.settings import Settings
from app.store.backends import open_documents, require_service
from app.store.interface import StoreUnavailableError
from offline.items.differences import Differences, compare
from offline.options import USUAL_CATALOGUE, CatalogueOptions
from offline.progress import say
from offline.reading.catalogue import read_catalogue
from offline.reading.rows import announce

MOST_HIDDEN = 0.5
"""Of the available items. A file that lacks more is likelier to be cut short, or to have other ids."""

items = App(name="items")


@items.command(name="import")
def import_items(
    file: Path,
    /,
    *,
    complete: Flag = False,
    force: Flag = False,
    store: StoreOption = None,
    catalogue: CatalogueOptions = USUAL_CATALOGUE,
) -> None:
    """Add a file's items to the service's catalogue, and change those that differ.

    Parameters
    ----------
    file
        A catalogue: item ids, titles and attributes.
    complete
        Also make every item that the file lacks unavailable.
    force
        Do so even if that hides more than half of the available items.
    """
    settings = Settings()
    require_service(settings)
    served = LiveCatalogue(ModelStore(store or settings.model_store).serviceable().bundle)
    filed = announce(read_catalogue(file, catalogue))
    try:
        done = asyncio.run(_import(filed, served, settings, complete=complete, force=force))
    except StoreUnavailableError as error:
        raise SegueError(
            f"The store cannot be used, so some items may not have been imported. Run this again. {error}"
        ) from error
    say(f"Items added: {len(done.added):,}. Changed: {len(done.changed):,}. Unchanged: {done.unchanged:,}.")
    if done.lacked:
        fate = "now unavailable" if complete else "left as they are"
        say(f"Available items that the file lacks, {fate}: {len(done.lacked):,}.")


async def _import(
    filed: pl.DataFrame, served: LiveCatalogue, settings: Settings, *, complete: bool, force: bool
) -> Differences:
    async with open_documents(settings) as documents:
        shelf = documents.shelves["item"]
        served.update(shelf.since())
        differences = compare(filed, served, shelf)
        lacked, available = len(differences.lacked), int(served.is_available.sum())
        if complete and not force and lacked > MOST_HIDDEN * available:
            raise SegueError(
                f"--complete would hide {lacked:,} of the {available:,} available items, such as "
                f"{differences.lacked[0][0]!r}, so nothing was imported. Check the file and its "
                "column of ids, or add --force."
            )
        changes = differences.added + differences.changed + (differences.lacked if complete else [])
        for start in range(0, len(changes), MAX_ITEMS):
            await documents.change("item", edits(changes[start : start + MAX_ITEMS]))
        return differences

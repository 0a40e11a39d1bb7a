"""The `segue train` command."""

from pathlib import Path
from typing import Annotated

import polars as pl
import rich
from cyclopts import Parameter, validators
from rich.table import Column, Table

from app.bundle.manifest import Validation
from app.bundle.versions import ModelStore
from app.errors import SegueError
from app.settings import Settings
from offline.data.dataset import assemble
from offline.pipeline import build_version
from offline.progress import say
from offline.reading.catalogue import read_catalogue
from offline.reading.columns import CatalogueColumns, EventColumns
from offline.reading.events import read_events
from offline.reading.rows import Reading
from offline.recipes import RECIPES, RecipeName

BROWSING_OPTIONS = Parameter(
    name="*", group="Reading the browsing", name_transform=lambda name: f"browsing-{name.replace('_', '-')}"
)
USUAL_COLUMNS = EventColumns()
USUAL_CATALOGUE = CatalogueColumns()


def train(
    events: Path,
    /,
    *,
    items: Path | None = None,
    browsing: Path | None = None,
    recipe: RecipeName = "default",
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**63))] = 0,
    store: Path | None = None,
    columns: Annotated[EventColumns, Parameter(name="*", group="Reading the events")] = USUAL_COLUMNS,
    catalogue: Annotated[
        CatalogueColumns, Parameter(name="*", group="Reading the catalogue")
    ] = USUAL_CATALOGUE,
    browsing_columns: Annotated[EventColumns, BROWSING_OPTIONS] = USUAL_COLUMNS,
) -> None:
    """Train every model and publish a version.

    Parameters
    ----------
    events
        A table with `item_id`, `user_id` or `session_id` or both, and optionally `timestamp` and `type`.
    items
        A catalogue: item ids, titles and attributes.
    browsing
        Anonymous sessions to learn from and to remember, in the same form as the events.
    recipe
        The set of training settings.
    seed
        The same seed, files and machine give the same models.
    store
        The folder of versions. Left out, it is SEGUE_MODEL_STORE or ./model_store.
    """
    versions = ModelStore(store or Settings().model_store)
    versions.check_writable()
    dataset = assemble(
        _announce(read_events(events, columns)),
        _announce(read_catalogue(items, catalogue)) if items else None,
        _announce(read_events(browsing, browsing_columns, option_prefix="browsing-")) if browsing else None,
    )
    for note in dataset.notes:
        say(note)
    if dataset.sequences.lengths.max() < 2:
        raise SegueError(
            f"{events}: no user or session has more than one event, so there is no next item to learn. "
            "Check which column holds the visitor, and name it with --user-column or --session-column."
        )

    bundle = build_version(dataset, RECIPES[recipe](dataset.sequences), seed, versions.salt())
    versions.publish(bundle)
    say(f"Published version {bundle.manifest.version} in {versions.path}.")
    _show(bundle.manifest.validation)


def _announce(reading: Reading) -> pl.DataFrame:
    for line in reading.summary():
        say(line)
    return reading.frame


def _show(validation: Validation) -> None:
    say(f"The index finds {validation.index_recall:.0%} of the exact nearest rows.")
    if not validation.cases:
        say("There are too few events to hold any out, so accuracy was not measured.")
        return
    table = Table("model", Column("HR@10", justify="right"), Column("NDCG@10", justify="right"))
    for model, figures in validation.models.items():
        table.add_row(model, f"{figures.hit_rate:.4f}", f"{figures.ndcg:.4f}")
    say(f"Validation accuracy on {validation.cases:,} held-out events:")
    rich.print(table)

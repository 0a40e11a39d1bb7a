"""The `segue train` command."""

from pathlib import Path

import rich
from rich.table import Column, Table

from app.bundle.manifest import Validation
from app.bundle.versions import ModelStore
from app.settings import Settings
from offline import inputs
from offline.pipeline import build_version
from offline.progress import say
from offline.recipes import RECIPES
from offline.training.checkpoints import Checkpoints


def train(
    events: inputs.EventsFile,
    /,
    *,
    items: inputs.ItemsFile = None,
    browsing: inputs.BrowsingFile = None,
    recipe: inputs.RecipeOption = "default",
    seed: inputs.Seed = 0,
    store: Path | None = None,
    columns: inputs.EventOptions = inputs.USUAL_COLUMNS,
    catalogue: inputs.CatalogueOptions = inputs.USUAL_CATALOGUE,
    browsing_columns: inputs.BrowsingOptions = inputs.USUAL_COLUMNS,
) -> None:
    """Train every model and publish a version. If it is stopped, the same command takes it up again.

    Parameters
    ----------
    store
        The folder of versions. Left out, it is SEGUE_MODEL_STORE or ./model_store.
    """
    versions = ModelStore(store or Settings().model_store)
    versions.check_writable()
    dataset = inputs.read_tables(events, items, browsing, columns, catalogue, browsing_columns).dataset()
    if dataset.sequences.lengths.max() < 2:
        raise inputs.no_next_item(events)

    settings = RECIPES[recipe](dataset.sequences)
    checkpoints = Checkpoints.of(versions.path, dataset, settings, seed)
    bundle = build_version(dataset, settings, seed, versions.salt(), checkpoints)
    versions.publish(bundle)
    checkpoints.clear()
    say(f"Published version {bundle.manifest.version} in {versions.path}.")
    _show(bundle.manifest.validation)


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

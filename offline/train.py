"""The `segue train` command."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, ParamSpec

import rich
from cyclopts import Parameter
from rich.table import Column, Table

from app.bundle.manifest import Manifest, Validation
from app.bundle.versions import ModelStore
from app.errors import SegueError
from app.models import Flag, StoreOption
from app.settings import Settings
from app.store.backends import has_service
from offline import options
from offline.data.visitors import by_visitor
from offline.progress import say, stage

WITHHELD = 3
"""The exit status when a version is stored but not made current. deploy/train.sh tells it from a failure."""


P = ParamSpec("P")


def _led(command: Callable[P, None]) -> Callable[P, None]:
    """The command, which under torchrun the first process alone runs."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        from offline.training.team import lead

        lead(partial(command, *args, **kwargs))

    return run


@_led
def train(
    events: Annotated[Path | None, options.EVENTS] = None,
    /,
    *,
    items: options.ItemsFile = None,
    browsing: options.BrowsingFile = None,
    recipe: options.RecipeOption = "default",
    seed: options.Seed = 0,
    store: StoreOption = None,
    archive: Flag = False,
    scheduled: Flag = False,
    force: Flag = False,
    demo: Annotated[bool, Parameter(parse=False)] = False,
    columns: options.EventOptions = options.USUAL_COLUMNS,
    catalogue: options.CatalogueOptions = options.USUAL_CATALOGUE,
    browsing_columns: options.BrowsingOptions = options.USUAL_COLUMNS,
) -> None:
    """Train every model and publish a version. If it is stopped, a run on the same events takes it up.

    Parameters
    ----------
    archive
        Learn from the events that were posted to the service too, or from those alone. They are found by
        SEGUE_DATA_DIR and SEGUE_REDIS_URL.
    scheduled
        For unattended runs: never undo a rollback, and keep fewer of the versions that such runs made.
    force
        Make the version current even if it scores clearly below the current one.
    """
    if not (events or archive):
        raise SegueError("Name a file of events, or add --archive to train on those posted to the service.")
    settings = Settings()
    versions = ModelStore(store or settings.model_store)
    if scheduled and (hold := versions.hold()):
        return say(hold)
    versions.check_writable()

    # Imported late, so that --help is quick.
    from offline import inputs
    from offline.export.spilling import spilled
    from offline.gate.verdict import judge
    from offline.pipeline import build_version
    from offline.recipes import RECIPES
    from offline.training.checkpoints import Checkpoints

    with stage("Reading"):
        tables = inputs.read_tables(events, items, browsing, columns, catalogue, browsing_columns)
        if archive:
            tables = tables.with_posted(settings)
        elif has_service(settings):
            say("Events posted in the file's time are taken to be in it. --archive adds those that are not.")
        if not events and by_visitor(tables.events)["sequence"].is_unique().all():
            raise SegueError(
                "No visitor has two posted events that can be used, so there is no next item to learn."
            )
        dataset = spilled(tables.dataset())
        del tables  # Their text takes more memory than all that is made of it.
    if events and dataset.sequences.lengths.max() < 2:
        raise inputs.no_next_item(events)

    chosen = RECIPES[recipe](dataset.sequences)
    checkpoints = Checkpoints.of(versions.path, dataset, chosen, seed)
    bundle = build_version(dataset, chosen, seed, versions.salt(), checkpoints, partial(judge, versions))
    manifest = bundle.manifest.model_copy(update={"scheduled": scheduled, "demo": demo})
    del dataset
    with stage("Writing"):
        versions.publish(replace(bundle, manifest=manifest), force=force)
    checkpoints.clear()
    return _conclude(manifest, versions, force)


def _conclude(manifest: Manifest, versions: ModelStore, force: bool) -> None:
    name, objection = manifest.version, manifest.objection
    if objection and not force:
        _show(manifest.validation)
        say(f"Version {name} is withheld, as it scores clearly below the current one. {objection}")
        say(f"Check the files. To serve it anyway: segue models promote {name} --force")
        raise SystemExit(WITHHELD)
    if objection:
        say(f"Without --force this version would be withheld. {objection}")
    say(f"Published version {name} in {versions.path}.")
    _show(manifest.validation)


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

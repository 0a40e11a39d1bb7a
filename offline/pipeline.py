"""From a data set to a version, in the order that keeps every fit and figure free of leaks."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import UTC, datetime

from xxhash import xxh3_64_hexdigest

from app.bundle.manifest import Manifest, Validation, version_name
from app.bundle.parts import Bundle
from app.engine.engine import Engine
from app.engine.knowledge import Knowledge
from offline.data.dataset import Dataset
from offline.export.item_graph import build_item_graph
from offline.export.item_index import with_item_indexes
from offline.export.networks import export_head
from offline.gate.record import Record
from offline.gate.trial import Trial
from offline.models.head import Head
from offline.progress import stage
from offline.settings import Recipe
from offline.training.checkpoints import Checkpoints
from offline.training.issr import train_issr
from offline.training.rankers import fit_head
from offline.training.ruel import train_ruel
from offline.training.task import Task


def build_version(
    dataset: Dataset,
    recipe: Recipe,
    seed: int,
    salt: str,
    checkpoints: Checkpoints | None = None,
    judge: Callable[[Trial], str | None] = lambda trial: None,
) -> Bundle:
    """The manifest records any objection that `judge` has to the version as it stands at validation."""
    with stage("Item graph"):
        task = Task.of(dataset, recipe, seed, salt, checkpoints)
    holdout = task.holdout
    issr = train_issr(task, recipe.issr)
    ruel = train_ruel(task, recipe.ruel)

    created = datetime.now(UTC)
    manifest = Manifest(
        version=version_name(created),
        created=created,
        encoder_id=xxh3_64_hexdigest(ruel.encoder.graph + ruel.encoder.vectors.tobytes()),
        log_position=dataset.log_position,
        latest_time=dataset.latest_time,
        salt=salt,
        serving=task.serving,
        training={"seed": seed, "recipe": asdict(recipe)},
        validation=Validation(cases=0, models={}, index_recall=0),
    )
    bundle = Bundle(
        manifest=manifest,
        vocabulary=dataset.vocabulary,
        catalogue=dataset.catalogue,
        ruel=task.lending.encoder(ruel.encoder),
        issr=task.lending.encoder(issr),
        memory=ruel.memory,
        graph=task.graph,
        selector=ruel.selector,
        head=export_head(Head()),
        histories=dataset.histories,
        standing=task.lending.standing,
    )
    with stage("The blend's head"):
        bundle = with_item_indexes(bundle)
        cases = task.head_cases(recipe.ruel.loss.later_share)
        head = fit_head(Knowledge.of(bundle), cases, task.trainer.generator)
        bundle = replace(bundle, head=export_head(head))
    with stage("Validation"):
        visitors = dict(zip(task.owners.tolist(), dataset.visitors, strict=True))
        record = Record(dataset.sequences, dataset.vocabulary, task.owners, visitors)
        trial = Trial.run(Engine(bundle), record, holdout.reporting)
    objection = judge(trial)

    with stage("Adding the held-out events to index and graph"):
        memory, recall = ruel.encoded.memory(holdout.whole.lengths, like=ruel.memory.index)
        graph = build_item_graph(holdout.whole.first(task.remembered), len(dataset.vocabulary))
        lending = task.by_catalogue.and_by(graph, dataset.vocabulary)
    validation = Validation(cases=len(holdout.reporting), models=trial.figures(), index_recall=recall)
    bundle = replace(
        bundle,
        manifest=manifest.model_copy(update={"validation": validation, "objection": objection}),
        ruel=replace(lending.encoder(ruel.encoder), index=bundle.ruel.index),
        issr=replace(lending.encoder(issr), index=bundle.issr.index),
        memory=replace(memory, tested=trial.tested(ruel.encoded.sequences.lengths)),
        graph=graph,
        standing=lending.standing,
    )
    return with_item_indexes(bundle) if lending.loans else bundle

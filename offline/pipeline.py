"""From a data set to a version, in the order that keeps every fit and figure free of leaks."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
from xxhash import xxh3_64_hexdigest

from app.bundle.manifest import Accuracy, Manifest, Validation, version_name
from app.bundle.parts import Bundle
from app.engine.engine import Engine
from app.engine.knowledge import Knowledge
from app.engine.query import MODELS, Query
from offline.data.dataset import Dataset
from offline.evaluation.accuracy import engine_accuracy
from offline.export.item_graph import build_item_graph
from offline.export.networks import export_head
from offline.models.head import Head
from offline.progress import stage
from offline.settings import Recipe
from offline.training.cases import TOP
from offline.training.checkpoints import Checkpoints
from offline.training.issr import train_issr
from offline.training.rankers import fit_head
from offline.training.ruel import train_ruel
from offline.training.task import Task


def build_version(
    dataset: Dataset, recipe: Recipe, seed: int, salt: str, checkpoints: Checkpoints | None = None
) -> Bundle:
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
        cases = task.head_cases(recipe.ruel.loss.later_share)
        head = fit_head(Knowledge.of(bundle), cases, task.trainer.generator)
        bundle = replace(bundle, head=export_head(head))
    with stage("Validation"):
        figures = _validate(Engine(bundle), dataset, holdout.reporting)

    with stage("Adding the held-out events to index and graph"):
        memory, recall = ruel.encoded.memory(holdout.whole.lengths, like=ruel.memory.index)
        graph = build_item_graph(holdout.whole.first(task.remembered), len(dataset.vocabulary))
        lending = task.by_catalogue.and_by(graph, dataset.vocabulary)
    validation = Validation(cases=len(holdout.reporting), models=figures, index_recall=recall)
    return replace(
        bundle,
        manifest=manifest.model_copy(update={"validation": validation}),
        ruel=lending.encoder(ruel.encoder),
        issr=lending.encoder(issr),
        memory=memory,
        graph=graph,
        standing=lending.standing,
    )


def _validate(engine: Engine, dataset: Dataset, positions: np.ndarray) -> dict[str, Accuracy]:
    if not len(positions):
        return {}
    sequences = dataset.sequences
    ids = np.array(dataset.vocabulary.ids(range(sequences.item_count)), object)
    queries = [
        Query(ids[sequences.before(p)].tolist(), TOP, visitors=[dataset.visitors[sequences.sequence_of[p]]])
        for p in positions
    ]
    targets = ids[sequences.items[positions]].tolist()
    return {
        model: engine_accuracy(engine, [replace(q, model=model) for q in queries], targets)
        for model in MODELS
    }

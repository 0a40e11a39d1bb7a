"""From a data set to a version, in the order that keeps every fit and figure free of leaks."""

import secrets
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
from xxhash import xxh3_64_hexdigest

from app.bundle.manifest import Accuracy, Manifest, Validation
from app.bundle.parts import Bundle
from app.engine.blend import Shortlister
from app.engine.engine import Engine
from app.engine.query import MODELS, Query
from app.engine.ruel import Ruel
from app.engine.runtime import Network, SequenceEncoder
from offline.data.dataset import Dataset
from offline.evaluation.accuracy import engine_accuracy
from offline.export.item_graph import build_item_graph
from offline.export.networks import export_head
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
    holdout, serving = task.holdout, task.serving
    issr = train_issr(task, recipe.issr)
    ruel = train_ruel(task, recipe.ruel)
    with stage("The item graph and the blend's head"):
        graph = build_item_graph(holdout.training)
        encoder = SequenceEncoder(ruel.encoder, serving.ruel_window)
        scorer = Ruel(encoder, ruel.memory, Network(ruel.selector), serving)
        shortlister = Shortlister(scorer, SequenceEncoder(issr, serving.issr_window), graph)
        head = export_head(fit_head(shortlister, task.head_cases(recipe.ruel.loss.later_share)))

    created = datetime.now(UTC)
    manifest = Manifest(
        version=f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        encoder_id=xxh3_64_hexdigest(ruel.encoder.graph + ruel.encoder.vectors.tobytes()),
        log_position=0,
        latest_time=dataset.latest_time,
        salt=salt,
        serving=serving,
        training={"seed": seed, "recipe": asdict(recipe)},
        validation=Validation(cases=0, models={}, index_recall=0),
    )
    bundle = Bundle(
        manifest=manifest,
        vocabulary=dataset.vocabulary,
        catalogue=dataset.catalogue,
        ruel=ruel.encoder,
        issr=issr,
        memory=ruel.memory,
        graph=graph,
        selector=ruel.selector,
        head=head,
        histories=dataset.histories,
    )
    with stage("Validation"):
        figures = _validate(Engine(bundle), dataset, holdout.reporting)

    with stage("Adding the held-out events to index and graph"):
        memory, recall = ruel.encoded.memory(holdout.whole.lengths, like=ruel.memory.index)
        graph = build_item_graph(holdout.whole)
    validation = Validation(cases=len(holdout.reporting), models=figures, index_recall=recall)
    return replace(
        bundle, manifest=manifest.model_copy(update={"validation": validation}), memory=memory, graph=graph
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

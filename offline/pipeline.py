"""From a data set to a version, in the order that keeps every fit and figure free of leaks."""

import secrets
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
from xxhash import xxh3_64_hexdigest

from app.bundle.manifest import Accuracy, Manifest, Serving, Validation, owner_hash
from app.bundle.parts import Bundle
from app.engine.blend import Shortlister
from app.engine.engine import Engine
from app.engine.query import MODELS, Query
from app.engine.ruel import Ruel
from app.engine.runtime import Network, SequenceEncoder
from offline.data.dataset import Dataset
from offline.data.holdout import hold_out
from offline.evaluation.accuracy import engine_accuracy
from offline.export.item_graph import build_item_graph
from offline.export.memory import EncodedSequences
from offline.export.networks import export_encoder, export_head, export_selector
from offline.progress import stage
from offline.recipes import Recipe
from offline.training.cases import TOP, winnable_cases
from offline.training.encoders import EncoderTraining
from offline.training.hardware import prepare
from offline.training.rankers import fit_head, fit_selector


def build_version(dataset: Dataset, recipe: Recipe, seed: int, salt: str) -> Bundle:
    device, generator = prepare(seed), np.random.default_rng(seed)
    holdout = hold_out(dataset.sequences, dataset.own_count, generator, dataset.validation_tails)
    owners = np.array([owner_hash(salt, visitor) for visitor in dataset.visitors])
    serving = Serving(
        ruel_window=recipe.transformer.window,
        issr_window=recipe.issr.window,
        neighbours=recipe.memory.neighbours,
        exclude_seen=dataset.repeats_are_rare,
    )
    cases = winnable_cases(holdout.whole, holdout.fitting, owners, serving.exclude_seen)

    training = EncoderTraining(holdout.training, cases, recipe, serving.exclude_seen, generator, device)
    transformer, contrast_weight = training.transformer()
    ruel, issr = export_encoder(transformer), export_encoder(training.issr())

    with stage("Index and item graph"):
        encoded = EncodedSequences.of(transformer, holdout.whole, owners, recipe.memory.most_rows)
        memory, recall = encoded.memory(holdout.training.lengths)
        graph = build_item_graph(holdout.training)
    with stage("RUEL's selector and predictor"):
        encoder = SequenceEncoder(ruel, serving.ruel_window)
        selector = export_selector(
            fit_selector(encoder, memory, serving.neighbours, cases), serving.neighbours
        )
    with stage("The blend's head"):
        scorer = Ruel(encoder, memory, Network(selector), serving.neighbours)
        shortlister = Shortlister(scorer, SequenceEncoder(issr, serving.issr_window), graph)
        head = export_head(fit_head(shortlister, cases.with_newcomers(generator)))

    created = datetime.now(UTC)
    manifest = Manifest(
        version=f"{created:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=created,
        encoder_id=xxh3_64_hexdigest(ruel.graph + ruel.vectors.tobytes()),
        log_position=0,
        latest_time=dataset.latest_time,
        salt=salt,
        serving=serving,
        training={"seed": seed, "recipe": asdict(recipe), "contrast_weight": contrast_weight},
        validation=Validation(cases=0, models={}, index_recall=recall),
    )
    vocabulary, catalogue, histories = dataset.vocabulary, dataset.catalogue, dataset.histories
    bundle = Bundle(manifest, vocabulary, catalogue, ruel, issr, memory, graph, selector, head, histories)
    with stage("Validation"):
        figures = _validate(Engine(bundle), dataset, holdout.reporting)

    with stage("Adding the held-out events to index and graph"):
        memory, recall = encoded.memory(holdout.whole.lengths, like=memory.index)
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

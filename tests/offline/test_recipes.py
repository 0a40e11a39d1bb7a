from dataclasses import asdict

import numpy as np

from offline.data.dataset import assemble
from offline.pipeline import build_version
from offline.recipes import default, large
from tests.walks import as_read, sequences_of, walks


def test_the_settings_follow_the_size_and_density_of_the_data():
    shapes = (50, 10), (1_000_000, 1_000), (1_000_000, 100_000)
    tiny, dense, sparse = (default(sequences_of(np.arange(events) % items)) for events, items in shapes)
    assert tiny.transformer_schedule.epochs > dense.transformer_schedule.epochs
    assert tiny.transformer_schedule.batch_positions <= 50
    assert sparse.transformer.dropout > dense.transformer.dropout
    assert (dense.transformer_schedule.negatives, sparse.transformer_schedule.negatives) == (None, 4096)


def test_the_large_recipe_trains_and_is_recorded():
    dataset = assemble(as_read(walks()))
    recipe = large(dataset.sequences)
    manifest = build_version(dataset, recipe, seed=0, salt="00").manifest
    assert (manifest.serving.ruel_window, manifest.training["recipe"]) == (100, asdict(recipe))
    assert manifest.validation.models["ruel"].ndcg > 0.7

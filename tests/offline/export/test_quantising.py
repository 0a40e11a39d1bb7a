import numpy as np
import pytest

from app.engine.context import Context
from app.engine.runtime import SequenceEncoder
from offline.export import quantising
from offline.settings import TransformerSettings
from tests.walks import ITEMS, sequences_of

SETTINGS = TransformerSettings(dropout=0)
HISTORIES = [(start + np.arange(1 + start % 70)) % ITEMS for start in range(400)]


@pytest.fixture(autouse=True)
def few_histories(monkeypatch):
    monkeypatch.setattr(quantising, "HISTORIES", 64)


def test_states_in_8_bits_are_close_and_no_batch_mate_moves_them(bundle):
    rounded = quantising.quantised(bundle.ruel, SETTINGS, sequences_of(*HISTORIES))
    assert len(rounded.graph) < 0.7 * len(bundle.ruel.graph)
    contexts = [Context(history, history, (), 0) for history in HISTORIES[:70]]
    exact, quick = (SequenceEncoder.of(encoder, SETTINGS.window) for encoder in (bundle.ruel, rounded))
    states = quick.states(contexts)
    assert np.linalg.norm(states - exact.states(contexts)) < 0.05 * np.linalg.norm(states)
    assert np.concatenate([quick.states([each]) for each in contexts]) == pytest.approx(states, abs=1e-3)


def test_a_graph_that_8_bits_would_move_too_far_is_kept(bundle, monkeypatch):
    monkeypatch.setattr(quantising, "MOST_ERROR", 1e-4)
    assert quantising.quantised(bundle.ruel, SETTINGS, sequences_of(*HISTORIES)) is bundle.ruel

import pickle

import numpy as np
import pytest
import torch

from app.engine.retrieval import Memories
from offline.data.dataset import assemble
from offline.export.memory import EncodedSequences
from offline.export.states import encode_positions
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.recipes import paper
from offline.settings import TransformerSettings
from offline.training.joint_loss import Retriever
from offline.training.task import Task
from tests.walks import as_read, sequences_of, walks


@pytest.fixture
def task():
    dataset = assemble(as_read(walks()))
    return Task.of(dataset, paper(dataset.sequences), 0, "00")


@pytest.fixture
def model(task):
    return SequenceModel(embedding(60, 16), Transformer(TransformerSettings(0, width=16)), 60, 50)


def test_a_model_that_diverged_validates_worst(task, model):
    untrained = task.rank_quality(model)
    model.items.weight.data[:] = torch.nan
    assert task.rank_quality(model) < untrained


def test_joint_training_never_retrieves_a_windows_own_session(task, model):
    sequences, owners, found = sequences_of([0, 1], [2, 3, 4]), np.array([7, 8]), []
    states = encode_positions(model, model.table().numpy(force=True), sequences)
    memory, _ = EncodedSequences(sequences, owners, states, by_session=True).memory(sequences.lengths)

    def selector(state, present, **_):
        found.extend(present.sum((1, 2)).tolist())
        return [state]

    memories = pickle.loads(pickle.dumps(Memories(memory)))  # As torchrun's other processes get them.
    Retriever(selector, memories, task.serving, owners)(torch.randn(2, 4, 16), np.arange(2))
    assert found == [3] * 4 + [2] * 4  # The length of the other session, at each of 4 positions.

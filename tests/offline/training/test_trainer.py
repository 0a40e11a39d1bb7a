from copy import deepcopy

import numpy as np
import pytest
import torch

from offline.models.contrast import MomentumContrast
from offline.settings import ContrastSettings, Schedule, Softmax
from offline.training.checkpoints import Checkpoints
from offline.training.course import LEGS
from offline.training.joint_loss import JointLoss
from offline.training.muon import orthogonalise
from offline.training.softmax_loss import SoftmaxLoss
from offline.training.trainer import Trainer
from tests.walks import sequences_of

SEQUENCES = sequences_of([0, 1, 2, 3, 1, 4, 5], [6, 7, 0], [2, 5, 6, 3])
SCHEDULE = Schedule(epochs=8, batch_positions=6, learning_rate=3e-3, weight_decay=0.1)
SCORES = [0.1, 0.2, 0.1, 0.1, 0.1, 0.3, 0.2, 0.1]


def fit(model, scores, checkpoints=None):
    """The weights at each check and at the end. Running out of `scores` stands for a kill."""
    model, script, weights = deepcopy(model), iter(scores), []
    trainer = Trainer(np.random.default_rng(0), torch.device("cpu"), checkpoints)
    contrast = MomentumContrast(model, 16, ContrastSettings(momentum=0.5, bank_size=5), trainer.generator)
    loss = JointLoss(contrast, SEQUENCES, SoftmaxLoss(model, SEQUENCES, Softmax(5, later_share=0.3), True))

    def validate():
        weights.append(model.items.weight.tolist())
        return next(script)

    trainer.fit("A stage", contrast, loss, SCHEDULE, validate)
    return weights, model.items.weight.tolist(), torch.rand(()), trainer.generator.random()


@pytest.mark.parametrize(("scores", "kept"), [(SCORES, 5), ([0] * LEGS, 7)])
def test_the_weights_that_validated_best_are_kept(model, scores, kept):
    checked, final, *_ = fit(model, scores)
    assert [weights == final for weights in checked] == [leg == kept for leg in range(LEGS)]


@pytest.mark.parametrize(("legs", "sparse"), [(3, False), (7, False), (3, True)])
def test_a_resumed_run_repeats_no_leg_and_ends_as_an_unbroken_one(model, tmp_path, legs, sparse):
    model.items.sparse = sparse
    checked, *outcome = fit(model, SCORES)
    checkpoints = Checkpoints(tmp_path, "run")
    with pytest.raises(StopIteration):
        fit(model, SCORES[:legs], checkpoints)
    assert fit(model, SCORES[legs:], checkpoints) == (checked[legs:], *outcome)
    assert fit(model, [], checkpoints) == ([], *outcome)


@pytest.mark.parametrize(("run", "kept_bytes"), [("another", None), ("run", 0), ("run", 5000)])
def test_another_runs_checkpoint_or_a_damaged_one_is_overwritten(model, tmp_path, run, kept_bytes):
    expected = fit(model, SCORES, Checkpoints(tmp_path, "run"))
    (file,) = tmp_path.glob("*.pt")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert fit(model, SCORES, Checkpoints(tmp_path, run)) == expected
    assert list(tmp_path.glob("[!.]*")) == [file]


def test_a_model_with_other_layers_starts_afresh_in_the_same_file(model, tmp_path):
    fit(model, SCORES, Checkpoints(tmp_path, "run"))
    model.encoder.blocks.pop(0)
    assert fit(model, SCORES, Checkpoints(tmp_path, "run")) == fit(model, SCORES)
    assert len(list(tmp_path.glob("*.pt"))) == 1


def test_training_goes_on_where_no_checkpoint_can_be_saved(model, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert fit(model, SCORES, Checkpoints(tmp_path / "file", "run")) == fit(model, SCORES)
    assert "no checkpoint could be saved" in capsys.readouterr().out


@pytest.mark.parametrize("shape", [(2, 8, 24), (2, 24, 8)])
def test_muon_evens_out_the_singular_values(shape):
    gradients = 50 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalise(gradients))
    assert 0.6 < values.min() <= values.max() < 1.3

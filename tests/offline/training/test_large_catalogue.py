"""The ring's items, scattered over a catalogue that is too large to update whole."""

from dataclasses import replace

import numpy as np
import polars as pl
import torch

from offline.data.dataset import assemble
from offline.models.sequence_model import embedding
from offline.recipes import default
from offline.settings import MOST_DENSE_ROWS, GruSettings, Schedule, Softmax, TransformerSettings
from offline.training.issr import train_issr
from offline.training.row_rmsprop import HASTE, RowRmsprop
from offline.training.ruel import train_transformer
from offline.training.task import Task
from offline.training.trainer import Trainer
from tests.walks import as_read, walks


def test_both_encoders_learn_and_a_step_has_gradients_for_its_own_rows_alone(monkeypatch):
    passing = pl.select(user_id=pl.int_range(MOST_DENSE_ROWS).cast(pl.String))
    events = pl.concat([passing.with_columns(item_id="user_id"), walks().drop("timestamp")])
    dataset = assemble(as_read(events))
    recipe = default(dataset.sequences)
    task, qualities, rows = Task.of(dataset, recipe, 0, "00"), [], []
    fit, step = Trainer.fit, RowRmsprop.step

    def fit_and_check(trainer, title, module, loss, schedule, validate):
        fit(trainer, title, module, loss, schedule)
        qualities.append(validate())

    def count_and_step(optimiser):
        rows.extend(len(table.grad.coalesce().values()) for table in optimiser.state)
        step(optimiser)

    monkeypatch.setattr(Trainer, "fit", fit_and_check)
    monkeypatch.setattr(RowRmsprop, "step", count_and_step)
    quick = {"schedule": Schedule(8, 256, 1e-2, 0.1), "loss": Softmax(negatives=128)}
    issr = train_issr(task, replace(recipe.issr, encoder=GruSettings(0, width=16), **quick))
    train_transformer(task, replace(recipe.ruel, transformer=TransformerSettings(0, width=16), **quick))
    assert min(qualities) > 0.6
    assert max(rows) <= 60 + 128
    assert np.isfinite(issr.vectors).all() and len(issr.vectors) == MOST_DENSE_ROWS + 60


def test_a_row_moves_and_decays_only_when_it_has_a_gradient():
    table = embedding(MOST_DENSE_ROWS + 1, 2)
    expected, optimiser = (
        table.weight.detach().clone(),
        RowRmsprop(table.parameters(), 0.01 / HASTE, weight_decay=1),
    )
    for rows in ([3, 3], [5]):
        table.zero_grad()
        (table(torch.tensor(rows)) * torch.tensor([4, -4])).sum().backward()
        optimiser.step()
    expected[[3, 5]] = 0.99 * expected[[3, 5]] - torch.tensor([0.01, -0.01]) / 0.02**0.5
    torch.testing.assert_close(table.weight, expected)

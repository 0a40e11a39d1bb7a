"""Prints the seconds of each epoch of RecTools' SASRec. `training_time` runs it, in another Python."""

import sys
import time
from typing import Any

import pandas as pd
from pytorch_lightning import Callback, Trainer
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel


class Stopwatch(Callback):
    """It prints as it goes, because RecTools fits with a copy of the trainer and its callbacks."""

    def on_train_epoch_start(self, *_: Any) -> None:
        self.started = time.perf_counter()

    def on_train_epoch_end(self, *_: Any) -> None:
        print(time.perf_counter() - self.started)


def main(path: str, epochs: int) -> None:
    events = pd.read_csv(path)
    events[Columns.Weight], events[Columns.Datetime] = 1, pd.to_datetime(events.index, unit="s")
    trainer = Trainer(
        max_epochs=epochs,
        callbacks=[Stopwatch()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    # Width, blocks, heads, batch size and the softmax loss are RecTools' defaults.
    model = SASRecModel(session_max_len=200, get_trainer_func=lambda: trainer)
    model.fit(Dataset.construct(events))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

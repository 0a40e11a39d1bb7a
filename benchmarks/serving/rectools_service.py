"""RecTools' SASRec behind FastAPI, as large as the yardstick's. It runs in another Python.

It is trained for one step, since weights do not affect its speed. ITEMS is the size of the catalogue.
"""

import os

import numpy as np
import pandas as pd
import torch
from fastapi import FastAPI
from pydantic import BaseModel
from pytorch_lightning import Trainer
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel

LENGTH = 50


class Query(BaseModel):
    history: list[int]
    count: int = 10


class Item(BaseModel):
    item_id: str
    score: float


class Answer(BaseModel):
    items: list[Item]


def _dataset(users: np.ndarray | int, items: np.ndarray | list[int]) -> Dataset:
    times = pd.to_datetime(np.arange(len(items)), unit="s")
    columns = {Columns.User: users, Columns.Item: items, Columns.Weight: 1, Columns.Datetime: times}
    return Dataset.construct(pd.DataFrame(columns))


def _fitted(items: np.ndarray) -> SASRecModel:
    trainer = Trainer(
        max_steps=1,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    model = SASRecModel(
        n_factors=128, n_heads=2, session_max_len=LENGTH, batch_size=1, get_trainer_func=lambda: trainer
    )
    return model.fit(_dataset(items // LENGTH, items))


torch.set_num_threads(1)
app = FastAPI()
model = _fitted(np.arange(int(os.environ["ITEMS"])))


@app.post("/recommend")
async def recommend(query: Query) -> Answer:
    found = model.recommend([0], _dataset(0, query.history), query.count, filter_viewed=True)
    chosen = zip(found[Columns.Item], found[Columns.Score], strict=True)
    return Answer(items=[Item(item_id=str(item), score=score) for item, score in chosen])

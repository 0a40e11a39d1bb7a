"""The yardstick for serving speed: a plain PyTorch SASRec behind FastAPI.

It is untrained, since weights do not affect its speed. ITEMS is the size of the catalogue.
"""

import os

import torch
from fastapi import FastAPI
from pydantic import BaseModel
from torch import nn

ITEMS = int(os.environ["ITEMS"]) + 1
"""With one for padding."""

torch.set_num_threads(1)
app = FastAPI()
items, positions = nn.Embedding(ITEMS, 128), nn.Embedding(200, 128)
encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(128, 2, 512, batch_first=True), 2).eval()


class Query(BaseModel):
    history: list[str]
    count: int = 10


class Item(BaseModel):
    item_id: str
    score: float


class Answer(BaseModel):
    items: list[Item]


@app.post("/recommend")
async def recommend(query: Query) -> Answer:
    with torch.inference_mode():
        ids = torch.tensor([int(item) % ITEMS for item in query.history])
        mask = nn.Transformer.generate_square_subsequent_mask(len(ids))
        inputs = items(ids) + positions.weight[: len(ids)]
        scores = items.weight @ encoder(inputs[None], mask=mask, is_causal=True)[0, -1]
        scores[ids] = -1e9
        values, rows = scores.topk(query.count)
    chosen = zip(rows.tolist(), values.tolist(), strict=True)
    return Answer(items=[Item(item_id=str(row), score=value) for row, value in chosen])

import pytest
import torch

from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.settings import TransformerSettings


@pytest.fixture
def model():
    """Over 8 items."""
    torch.manual_seed(0)
    items = embedding(8, 16)
    items.weight.data *= 10
    return SequenceModel(items, Transformer(TransformerSettings(dropout=0, width=16)), 8, 50)

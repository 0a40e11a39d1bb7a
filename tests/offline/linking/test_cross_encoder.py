import numpy as np
import polars as pl
import pytest
from rapidfuzz import fuzz

from app.errors import SegueError
from offline.linking.cross_encoder import CrossEncoder, CrossEncoderRanker
from offline.linking.items import parse_items
from offline.linking.linker import Linker
from offline.linking.pages import RawPage

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "heat", "toy", "story"]


def save_model(folder, kind):
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=len(WORDS), num_labels=1, initializer_range=1.0, **sizes)
    getattr(transformers, kind)(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={word: row for row, word in enumerate(WORDS)}).save_pretrained(folder)
    return str(folder)


def test_a_pairs_score_does_not_depend_on_its_batch(tmp_path):
    model = CrossEncoder(save_model(tmp_path, "BertForSequenceClassification"))
    pairs = [("toy story " * 200, "toy"), ("heat", "heat"), ("toy story", "heat")]
    alone = [model.scores([query], [passage])[0] for query, passage in pairs]
    assert len(set(alone)) == 3
    assert model.scores(*zip(*pairs, strict=True)) == pytest.approx(alone, abs=1e-4)


def test_what_is_not_a_reranker_is_refused(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(SegueError, match="cannot be loaded"):
        CrossEncoder(str(tmp_path))
    with pytest.raises(SegueError, match="not trained to score a pair"):
        CrossEncoder(save_model(tmp_path, "BertModel"))


def test_a_models_scale_changes_no_probability():
    class Scaled:
        def __init__(self, scale, shift):
            self.scores = lambda *texts: np.array(list(map(fuzz.ratio, *texts))) * scale + shift

    items = parse_items(pl.DataFrame({"title": ["Heat (1995)", "Toy Story (1995)"], "attributes": "{}"}))
    pages = [RawPage("Toy Story (1995)"), RawPage("Heat wave"), RawPage("Nothing")]
    first, second = (
        Linker(items, []).link(pages, CrossEncoderRanker(model, items))
        for model in (Scaled(1, 0), Scaled(0.1, -5))
    )
    assert first["score"].to_list() == pytest.approx(second["score"].to_list())
    assert first.filter(pl.col("score") > 0.9)["item"].to_list() == [1]

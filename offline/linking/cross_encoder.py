"""A ranker in which a pretrained cross-encoder compares the titles, as RoBERTa does in RUEL."""

from collections.abc import Sequence

import numpy as np

from app.errors import SegueError
from offline.linking.evidence import Evidence
from offline.linking.items import Item
from offline.linking.ranker import Shortlists, shipped_weights

BESIDE = (
    *("bias", "exact", "same_title", "confirmed", "year_is_near", "asides"),
    *("missing_number", "added_number", "model_number", "lead_in", "bracketed", "outdone"),
)
"""What a model of relevance is blind to: it finds a sequel as relevant as the film itself."""
INPUTS = (*BESIDE, "relevance")

BATCH, MAX_TOKENS = 64, 128
ANCHORS = 64
"""The catalogue titles by which a model's scale is found."""


class CrossEncoder:
    """A model from the hub or a folder, with one output, or with "relevant" as the last of two."""

    def __init__(self, name: str) -> None:
        try:
            import transformers
        except ModuleNotFoundError as error:
            advice = 'In a checkout, run: pip install ".[cross-encoder]"'
            raise SegueError(f'--cross-encoder needs the "cross-encoder" extra. {advice}') from error
        transformers.logging.disable_progress_bar()
        try:
            self._model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise SegueError(
                f"--cross-encoder {name} cannot be loaded ({cause}). Name a folder, or a model on the hub."
            ) from error
        if loading["missing_keys"] or self._model.config.num_labels > 2:
            raise SegueError(
                f"--cross-encoder {name} is not trained to score a pair of texts. Name a reranker."
            )

    def scores(self, queries: Sequence[str], passages: Sequence[str]) -> np.ndarray:
        import torch

        scores = np.zeros(len(queries))
        order = np.argsort(
            [len(query) + len(passage) for query, passage in zip(queries, passages, strict=True)]
        )
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            pairs = [(queries[row], passages[row]) for row in rows]
            tokens = self._tokenizer(
                pairs, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
            )
            with torch.inference_mode():
                logits = self._model(**tokens).logits.float().numpy()
            scores[rows] = logits[:, -1] - logits[:, :-1].sum(axis=1)
        return scores


class CrossEncoderRanker:
    def __init__(self, model: CrossEncoder, items: Sequence[Item], weights: np.ndarray | None = None) -> None:
        self._model, self._items = model, items
        self._weights = shipped_weights("cross-encoder", INPUTS) if weights is None else weights
        # Each model has its own scale. On this one an unrelated title is 0 and the same title is 1.
        titled = [item.title for item in items if item.names]
        titles = titled[:: len(titled) // ANCHORS + 1]
        self._unrelated = model.scores(titles, ["Contact us", *titles[:-1]]).mean()
        self._range = model.scores(titles, titles).mean() - self._unrelated or 1.0

    def inputs(self, shortlists: Shortlists) -> np.ndarray:
        """[candidates, INPUTS]"""
        queries = [shortlists.titles[page] for page in shortlists.page]
        scores = self._model.scores(queries, [self._items[item].title for item in shortlists.item])
        relevance = (scores - self._unrelated) / self._range
        beside = shortlists.evidence[:, [Evidence._fields.index(name) for name in BESIDE]]
        return np.column_stack([beside, relevance])

    def logits(self, shortlists: Shortlists) -> np.ndarray:
        return self.inputs(shortlists) @ self._weights

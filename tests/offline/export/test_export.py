from dataclasses import replace

import faiss
import numpy as np
import pytest
import torch
from torch import nn

from app.bundle.manifest import Reach
from app.bundle.parts import NOBODY, STATE_SCALE
from app.engine.context import Context
from app.engine.covisit import DIRECT, SMOOTHING, covisits
from app.engine.graph import Graph
from app.engine.retrieval import Memories, retrieve
from app.engine.runtime import Network
from app.errors import SegueError
from app.learning import edges as counting
from app.learning import index as indexes
from offline.export import item_graph
from offline.export.memory import EncodedSequences, latest_lengths
from offline.export.networks import export, export_encoder
from offline.export.states import encode_positions
from offline.models.attentive_gru import AttentiveGru
from offline.models.sequence_model import SequenceModel, embedding
from offline.models.transformer import Transformer
from offline.settings import GruSettings, TransformerSettings
from tests.walks import sequences_of


def model_of(encoder, window=50):
    return SequenceModel(embedding(40, 16), encoder, 40, window).eval()


def edges(graph, item):
    own = slice(*graph.bounds[item : item + 2])
    return dict(zip(graph.neighbours[own].tolist(), graph.counts[own, :2].tolist(), strict=True))


def test_a_second_gru_in_one_process_keeps_its_free_axes():
    for _ in range(2):
        model = model_of(AttentiveGru(GruSettings(0.5, width=16)))
        vectors, last = torch.randn(5, 33, 16), torch.tensor([0, 1, 7, 20, 32])
        (states,) = Network(export_encoder(model, np.arange(1)).graph)(
            vectors=vectors.numpy(), last=last.numpy()
        )
        assert states == pytest.approx(model.encoder(vectors, last).detach().numpy(), abs=1e-4)


def test_a_graph_that_froze_its_length_is_refused():
    class Freezes(nn.Module):
        def forward(self, x):
            return x.sum(1) / int(x.shape[1])

    with pytest.raises(SegueError, match="Freezes disagrees with torch at batch size 1 and length 9"):
        export(Freezes(), lambda *shape: (torch.ones(shape),), {"x": {1: "length"}}, lengths=[4, 9])


def encode(model, sequences):
    states = encode_positions(model, model.table().numpy(force=True), sequences)
    return EncodedSequences(sequences, np.arange(len(sequences)), states)


def test_a_remembered_state_is_the_encoders_at_that_position():
    model = model_of(Transformer(TransformerSettings(0, width=16)), window=9)
    encoded = encode(model, sequences_of([1, 2], range(3, 23)))
    for row, context in {1: [1, 2], 2: [3], 7: range(3, 9), 8: range(6, 10), 21: range(18, 23)}.items():
        state = model.encoder(model.items(torch.tensor([list(context)])))[0, -1].detach()
        assert encoded.states[row] / STATE_SCALE == pytest.approx((state / state.norm()).numpy(), abs=0.03)


def test_the_memory_keeps_the_latest_sequences_and_only_the_prefixes_asked_for():
    model = model_of(Transformer(TransformerSettings(0, width=16)))
    sequences = sequences_of([1, 2, 3], [4, 5, 6], [7], [8, 9, 10])
    encoded = encode(
        model, sequences.prefixes(latest_lengths(sequences, np.array([3, 3, 0, 3]), most_rows=7))
    )
    memory, _ = encoded.memory(np.array([3, 2, 1, 3]))
    assert (memory.items.tolist(), memory.owners.tolist()) == ([4, 5, 0, 8, 9, 10], [1, 1, NOBODY, 3, 3, 3])
    assert faiss.vector_to_array(memory.index.id_map).tolist() == [4, 3, 0]


def test_an_index_by_session_has_each_sequences_last_state_alone():
    model = model_of(Transformer(TransformerSettings(0, width=16)))
    encoded = replace(encode(model, sequences_of([1, 2, 3], [4, 5, 6])), by_session=True)
    memory, _ = encoded.memory(np.array([3, 2]))
    assert sorted(memory.items[faiss.vector_to_array(memory.index.id_map)]) == [3, 5]


def matched_owners(sequences, row, k):
    model = model_of(Transformer(TransformerSettings(0, width=16)))
    memory, _ = encode(model, sequences).memory(sequences.lengths)
    context = Context(np.array([1]), np.array([1]), [], 10)
    found = retrieve(Memories(memory), memory.states[[row]].astype(np.float32), [context], k, Reach(0, 0))
    return set(memory.owners[found.rows[found.present]].tolist())


def test_a_bot_cannot_crowd_others_out_of_a_search():
    assert len(matched_owners(sequences_of([1, 2] * 500, *[[1, 3]] * 20), row=500, k=10)) == 10


def test_among_equal_histories_the_latest_are_found():
    assert min(matched_owners(sequences_of(*[[1, 2]] * 200), row=0, k=10)) > 150


def test_a_large_index_is_approximate_and_reports_its_true_recall(monkeypatch):
    monkeypatch.setattr(indexes, "MOST_EXACT_ROWS", 1000)
    keys = np.random.default_rng(0).normal(size=(4200, 8))
    states = (keys / np.linalg.norm(keys, axis=1, keepdims=True) * STATE_SCALE).round().astype(np.int8)
    rows, queries = np.arange(4000), np.arange(4000, 4200)
    index = indexes.train_index(states, rows)
    recall = indexes.fill_index(index, states, rows, queries)

    exact = np.argsort(states[queries].astype(int) @ states[rows].T)[:, -indexes.RECALL_DEPTH :]
    _, found = index.search(states[queries] / np.float32(STATE_SCALE), indexes.RECALL_DEPTH)
    assert indexes.WANTED_RECALL <= recall < 1
    assert recall == pytest.approx(np.mean(list(map(np.isin, found, exact))), abs=0.01)


def test_the_graph_counts_steps_one_way_and_nearness_both_ways():
    graph = item_graph.build_item_graph(sequences_of([0, 1, 2], [0, 1], [3]))
    assert [edges(graph, item) for item in range(4)] == [
        {1: [2, 2], 2: [0, 0.5], 0: [0, 0]},
        {0: [0, 2], 2: [1, 1], 1: [0, 0]},
        {1: [0, 1], 0: [0, 0.5], 2: [0, 0]},
        {},
    ]
    assert graph.popularity[:, 0].tolist() == [2, 2, 1, 1]
    assert graph.popularity[:, 1].argmax() == 3
    assert graph.popularity[:, 2].tolist() == [0.25 + 0.5, 0.5 + 1, 1, 1]


@pytest.mark.parametrize("block", [2, 99])
def test_two_hops_join_items_that_no_visitor_had_together(monkeypatch, block):
    monkeypatch.setattr(counting, "BLOCK", block)
    graph = item_graph.build_item_graph(sequences_of([0, 1], [1, 2], [1, 2], [1, 2], [3, 4]))
    shares, direct = (covisits(Graph.of(graph), np.array([0]), k).at(np.arange(5)) for k in (None, DIRECT))
    assert direct.any(0).nonzero()[0].tolist() == [1]
    assert shares[4] * (4 / 6 + SMOOTHING) == pytest.approx([1 / 6, 0, 3 / 6, 0, 0])


def test_a_bot_going_to_and_fro_counts_as_one_visitor():
    graph = item_graph.build_item_graph(sequences_of([0, 1] * 2000))
    assert edges(graph, 0)[1][0] == 1
    assert graph.totals.max() < 5
    assert graph.popularity[:, 0].tolist() == [1, 1]


def test_only_the_strongest_edges_are_kept_but_all_count_in_the_totals(monkeypatch):
    monkeypatch.setattr(counting, "MOST_EDGES", 1)
    graph = item_graph.build_item_graph(sequences_of([0, 1], [0, 2], [0, 2], [0, 3]))
    assert (edges(graph, 0), graph.totals[0, :2].tolist()) == ({2: [2, 2]}, [4, 4])

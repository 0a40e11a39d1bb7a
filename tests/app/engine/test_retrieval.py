import numpy as np
import pytest

from app.bundle.manifest import Reach, owner_hash
from app.bundle.parts import STATE_SCALE, Memory
from app.engine.context import Context
from app.engine.query import Query
from app.engine.retrieval import Memories, retrieve
from app.engine.runtime import SequenceEncoder
from app.learning.index import fill_index, train_index
from app.visitors import Visitor

MATCH = Reach().before


def memory_of(owners, indexed=None):
    """Row `r` holds item `r`, and is the less like the query the later it stands."""
    angles = np.linspace(0, 1, len(owners))
    states = (np.stack([np.cos(angles), np.sin(angles)], 1) * STATE_SCALE).astype(np.int8)
    rows = np.arange(len(owners) if indexed is None else indexed)
    index = train_index(states, rows)
    fill_index(index, states, rows, rows)
    return Memory(index, states, np.arange(len(owners)), np.zeros(len(owners)), np.array(owners))


def found_by(memory, history=(99,), owners=(), k=10):
    context = Context(np.array(history), np.array([], int), owners, 10)
    return retrieve(Memories(memory), np.array([[3.0, 0.0]], np.float32), [context], k, Reach())


def windows(found):
    return [items[present].tolist() for items, present in zip(found.items[0], found.present[0], strict=True)]


def test_three_sessions_are_all_that_k_of_10_finds_and_no_window_crosses_one():
    found = found_by(memory_of([1, 1, 1, 2, 2, 3, 3]))
    assert windows(found) == [[0, 1, 2], [3, 4], [5, 6]] + [[]] * 7


def test_an_empty_index_finds_nothing_and_not_the_last_row():
    assert not found_by(memory_of([1, 1, 2, 2], indexed=0)).present.any()


def test_a_visitors_own_rows_are_never_found():
    assert windows(found_by(memory_of([1, 1, 2, 2, 3, 3]), owners=[1, 3], k=2)) == [[2, 3], []]


def test_a_long_sequence_gets_one_match_like_any_other():
    found = found_by(memory_of([1] * 20 + [2] * 2), k=2)
    assert found.rows[0, 1, MATCH] == 20


def test_items_of_the_history_are_marked():
    found = found_by(memory_of([1, 1, 1, 2, 2]), history=[4, 1, 7])
    assert found.items[found.seen].tolist() == [1, 4]


def test_a_training_user_is_known_by_the_hash_that_their_rows_carry(bundle):
    user, events = next(bundle.user_histories())
    owner = owner_hash(bundle.manifest.salt, Visitor("user", user))
    assert bundle.vocabulary.ids(bundle.memory.items[bundle.memory.owners == owner]) == [e[0] for e in events]
    assert bundle.memory.timestamps[bundle.memory.owners == owner].tolist() == [e[1] for e in events]

    history = bundle.vocabulary.rows([item for item, *_ in events[:-1]])
    contexts = [Context(history, history, owners, 10) for owners in ([], [owner])]
    states = SequenceEncoder.of(bundle.ruel, bundle.manifest.serving.ruel_window).states(contexts)
    bare, owned = bundle.memory.owners[
        retrieve(Memories(bundle.memory), states, contexts, 10, Reach()).rows[..., MATCH]
    ]
    assert owner in bare
    assert owner not in owned


@pytest.mark.parametrize("model", ["ruel", "blend"])
def test_the_engine_passes_the_owner_on(bundle, engine, model):
    user, events = next(bundle.user_histories())
    history = [item for item, *_ in events[:-1]]
    visitors = [], [Visitor("session", user)], [Visitor("user", user)]
    bare, stranger, owned = (engine.rank([Query(history, model=model, visitors=v)]) for v in visitors)
    assert bare == stranger != owned

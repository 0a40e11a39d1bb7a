"""What every model promises."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.engine.engine import Engine
from app.engine.query import MODELS, Query
from app.visitors import MAX_HISTORY
from tests.walks import ITEMS

IDS = [f"i{k}" for k in range(ITEMS)]
some_ids = st.lists(st.sampled_from([*IDS, "new"]), max_size=150)
every_model = pytest.mark.parametrize("model", MODELS)


def ids(ranking):
    return [item.item_id for item in ranking.items]


@pytest.mark.parametrize("model", ["blend", "ruel", "issr", "covisit"])
@pytest.mark.parametrize("length", [1, 2, 7])
def test_the_next_step_of_the_walk_comes_first(engine, model, length):
    queries = [Query([IDS[k - back] for back in range(length, 0, -1)], model=model) for k in range(ITEMS)]
    firsts = [ranking.items[0].item_id for ranking in engine.rank(queries)]
    assert np.mean(np.array(firsts) == IDS) >= 0.95


@every_model
@pytest.mark.parametrize(
    ("history", "fallback", "unknown"),
    [
        ([], "empty_history", []),
        (["new"], "unknown_history", ["new"]),
        (["i3"], None, []),
        (["new", "i3", "new"], None, ["new"]),
    ],
)
def test_any_history_is_answered_and_labelled(engine, model, history, fallback, unknown):
    (ranking,) = engine.rank([Query(history, model=model)])
    assert len(ranking.items) == 10
    assert np.isfinite([item.score for item in ranking.items]).all()
    assert ranking.unknown_items == unknown
    assert ranking.fallback == (None if model == "popular" else fallback)
    assert ranking.model == ("popular" if fallback else model)


@every_model
@settings(max_examples=40)
@given(history=some_ids, exclude=some_ids, count=st.integers(1, 2 * ITEMS))
def test_a_list_is_full_sorted_and_free_of_excluded_items(engine, model, history, exclude, count):
    (ranking,) = engine.rank([Query(history, count, model, exclude=exclude)])
    allowed = set(IDS) - {*history, *exclude}
    assert len(set(ids(ranking)) & allowed) == len(ranking.items) == min(count, len(allowed))
    scores = [item.score for item in ranking.items]
    assert scores == sorted(scores, reverse=True)
    assert all(item.title == f"Item {item.item_id[1:]}" for item in ranking.items)


@every_model
@settings(max_examples=25)
@given(history=some_ids, only=some_ids)
def test_only_the_allowed_items_are_ranked_and_they_fill_the_list(engine, model, history, only):
    (ranking,) = engine.rank([Query(history, model=model, only=only)])
    allowed = set(only) - {*history, "new"}
    assert len(set(ids(ranking)) & allowed) == len(ranking.items) == min(10, len(allowed))


@every_model
def test_a_bot_that_has_seen_everything_gets_an_empty_list(engine, model):
    history = (IDS * MAX_HISTORY)[:MAX_HISTORY]
    nothing, repeats = engine.rank(
        [Query(history, model=model), Query(history, 10, model, exclude_seen=False)]
    )
    assert nothing.items == []
    assert len(repeats.items) == 10


@every_model
@pytest.mark.parametrize(
    ("repeats_are_rare", "asked", "left_out"),
    [(True, None, {"i1", "i2"}), (False, None, {"i2"}), (False, True, {"i1", "i2"}), (True, False, set())],
)
def test_exclude_seen_follows_the_data_unless_given(bundle, model, repeats_are_rare, asked, left_out):
    serving = bundle.manifest.serving.model_copy(update={"exclude_seen": repeats_are_rare})
    engine = Engine(replace(bundle, manifest=bundle.manifest.model_copy(update={"serving": serving})))
    (ranking,) = engine.rank([Query(["i1", "i2"], ITEMS, model, asked)])
    assert set(IDS) - set(ids(ranking)) == left_out


def test_a_batch_of_256_ranks_as_each_query_does_alone(engine):
    generator = np.random.default_rng(0)
    queries = [
        Query(generator.choice(IDS, generator.integers(70)).tolist(), model=MODELS[n % 5]) for n in range(256)
    ]
    for query, together in zip(queries, engine.rank(queries), strict=True):
        (alone,) = engine.rank([query])
        assert (ids(together), together.model) == (ids(alone), alone.model)
        assert [i.score for i in together.items] == pytest.approx([i.score for i in alone.items], abs=1e-3)

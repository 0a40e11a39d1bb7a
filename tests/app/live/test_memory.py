"""What posted events teach, and what they may not."""

from collections import Counter
from dataclasses import replace

import faiss
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.engine.query import MODELS, Query
from app.learning import index
from app.live import backlog, guard
from app.live import index as live_index
from app.store.events import now
from app.visitors import Visitor
from offline.export.item_graph import build_item_graph
from tests.posting import Live, logged, sessions, top, visit
from tests.walks import ITEMS, sequences_of

PROBES = [Query(history, 20, model) for history in (["i1"], ["i30"], ["i7", "i8"]) for model in MODELS]


def visitors(live, item):
    return live.knowledge.graph.popularity[live.knowledge.names.rows([item])[0], 0]


def retrieved(live, history, **options):
    (ranking,) = live.rank([Query(history.split(), shows_sessions=True, **options)])
    return [" ".join(item.item_id for item in session.items) for session in ranking.sessions]


@pytest.mark.parametrize("model", ["blend", "ruel", "covisit"])
def test_a_new_item_that_sessions_go_to_is_recommended(bundle, model):
    assert "new" in top(Live(bundle).learn(sessions(30, "i1 new")), "i1", model)


@pytest.mark.parametrize("model", ["blend", "ruel", "issr", "covisit"])
def test_a_new_item_works_as_history(bundle, model):
    live = Live(bundle).learn(sessions(10, "new i30 i31"))
    (ranking,) = live.rank([Query(["new"], 3, model)])
    assert (ranking.fallback, ranking.unknown_items) == (None, [])
    assert {item.item_id for item in ranking.items} & {"i30", "i31", "i32"}


def test_items_that_only_one_visitor_has_joined_to_each_other_say_nothing(bundle):
    (ranking,) = Live(bundle).learn(visit("a b")).rank([Query(["a", "b"])])
    assert (ranking.fallback, ranking.unknown_items) == ("unknown_history", ["a", "b"])


def test_a_burst_of_visitors_makes_an_item_popular(bundle, engine):
    last = top(engine, "", "popular", ITEMS)[-1]
    assert top(Live(bundle).learn(sessions(40, last)), "", "popular")[0] == last


def test_a_live_session_is_retrieved_but_not_for_its_own_visitor(bundle):
    live = Live(bundle).learn(visit("i50", session_id="s"))
    live.learn(visit("i3 i9", user_id="other")).learn(visit("i20 i40", session_id="s"))
    assert "i50 i20 i40" in retrieved(live, "i50 i20")
    assert "i50 i20 i40" not in retrieved(live, "i50 i20", visitors=[Visitor("session", "s")])


def test_the_index_grows_from_exact_to_lists_and_still_finds_and_forgets(bundle, monkeypatch):
    for module in (index, live_index):
        monkeypatch.setattr(module, "MOST_EXACT_ROWS", 50)
    live, generator = Live(bundle), np.random.default_rng(0)
    live.learn(visit("i50 i20 i40"))
    cut = now()
    for _ in range(2):
        live.learn([e for _ in range(15) for e in visit(" ".join(f"i{k}" for k in generator.permutation(9)))])
    assert isinstance(live.memory._index._index, faiss.IndexIVF)
    assert "i50 i20 i40" in retrieved(live, "i50 i20")
    live.memory.forget_before(cut)
    assert "i50 i20 i40" not in retrieved(live.learn(), "i50 i20")


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 7)), min_size=1, max_size=25), st.integers(1, 20))
def test_live_counts_are_those_that_training_would_make(bundle, events, page):
    live = Live(bundle)
    posted = [visit(f"n{item}", session_id=str(visitor))[0] for visitor, item in events]
    for start in range(0, len(posted), page):
        live.learn(posted[start : start + page])
    known = live.knowledge
    lists = [[f"n{item}" for visitor, item in events if visitor == v] for v in range(4)]
    trained = build_item_graph(sequences_of(*(known.names.rows(items) for items in lists if items)))
    for row in range(ITEMS, len(known.names)):
        own, edges = slice(*trained.bounds[row : row + 2]), known.graph.part(np.array([row]))
        expected, counted = np.zeros((2, len(known.names), 2))
        expected[trained.neighbours[own]], counted[edges.neighbours] = (
            trained.counts[own, :2],
            edges.counts[:, :2],
        )
        assert counted == pytest.approx(expected, abs=1e-5)
        assert edges.totals[0, :2] == pytest.approx(trained.totals[row, :2], abs=1e-5)
        assert known.graph.popularity[row, 0] == trained.popularity[row, 0]


def test_live_counts_add_to_the_versions_and_lead_on_through_a_third_item(bundle, engine):
    one, two, far = bundle.vocabulary.rows(["i1", "i2", "i42"])
    live = Live(bundle).learn(sessions(7, "i1 i2") + sessions(50, "i1 i41"))
    parts = (each.knowledge.graph.part(np.array([one])) for each in (engine, live))
    before, after = (dict(zip(edges.neighbours, edges.counts, strict=True)) for edges in parts)
    assert after[two][:2] - before[two][:2] == pytest.approx([7, 7])
    assert after[far][2] > before.get(far, np.zeros(3))[2] + 1


def test_what_has_aged_out_leaves_no_trace(bundle, engine):
    live = Live(bundle).learn(sessions(30, "i1 new i30 i8"))
    assert live.rank(PROBES) != engine.rank(PROBES)
    live.memory.forget_before(now())
    assert live.learn().rank(PROBES) == engine.rank(PROBES)
    assert live.rank([Query(["new"])])[0].unknown_items == ["new"]


def direct_edges(live):
    """Two hops depend on the order in which items are counted."""
    fresh = live.knowledge.graph.layers.fresh
    return dict(zip(map(live.knowledge.names.id, fresh.items), fresh.totals[:, :2].tolist(), strict=True))


def test_a_worker_counts_only_so_many_items_a_turn_and_the_rest_later(bundle, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_RECOUNTED", 2)
    live, events = Live(bundle), sessions(5, "i1 i9 i20 i30 i40 new")
    live.memory.take_in(logged(events))
    live.memory.publish(is_bounded=True)
    assert len(direct_edges(live)) == 2 and "new" in direct_edges(live)
    for _ in range(2):
        live.memory.publish(is_bounded=True)
    assert direct_edges(live) == direct_edges(Live(bundle).learn(events))


def test_only_the_items_with_most_live_events_keep_live_edges_but_a_refresh_has_all(bundle, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_FRESH", 2)
    live, first, second = Live(bundle), sessions(2, "i1 i9") + visit("i50 new"), sessions(3, "i20 i30")
    for events, kept in ((first, {"i1", "i9"}), (second, {"i20", "i30"})):
        live.memory.take_in(logged(events))
        live.memory.publish(is_bounded=True)
        assert direct_edges(live).keys() == kept
        assert top(live, "new i1")
    known = live.knowledge
    live.memory.publish(is_bounded=True)
    assert live.knowledge is known, "what has no room is no reason to count again"
    assert direct_edges(live.learn()) == direct_edges(Live(bundle).learn(first + second))


def test_a_full_memory_keeps_the_latest_events(bundle):
    live = Live(bundle, capacity=200).learn(sessions(30, "i1 old"))
    live.learn(sessions(500, "i30 recent"))
    assert 180 <= live.memory.ring.is_alive.sum() <= 200
    assert sum(map(len, live.memory._trails._trails.values())) <= 100
    assert (visitors(live, "old"), "recent" in top(live, "i30")) == (0, True)
    assert set(retrieved(live, "i30")) <= {"i30 recent", *retrieved(Live(bundle), "i30")}


def test_new_items_are_bounded_and_a_memory_says_when_they_have_all_gone(bundle):
    live = Live(bundle, most_new_items=4).learn(visit("i1 a b c d e f"))
    assert (live.knowledge.names.added_ids, live.memory.is_spent) == (["a", "b", "c", "d"], False)
    live.memory.forget_before(now())
    assert live.learn().memory.is_spent


@pytest.mark.parametrize("model", MODELS)
def test_an_item_outside_the_catalogue_needs_three_visitors_before_others_see_it(bundle, model):
    live = Live(bundle).learn(sessions(2, "i1 receipt receipt"))
    live.learn([event for n in range(9) for event in visit("i1 receipt", f"address {n}")])
    assert "receipt" not in top(live, "i1", model, 500) + top(live, "i1", model, only=["receipt"])
    assert "receipt" in top(live, "receipt i1", model, 500, exclude_seen=False)
    assert "receipt" in top(live.learn(visit("i1 receipt")), "i1", model, 500)


def test_one_users_sessions_are_one_visitor(bundle):
    live = Live(bundle).learn([e for _ in range(9) for e in visit("i1 receipt", user_id="ann")])
    assert visitors(live, "receipt") == 1


def test_keyless_events_introduce_no_item_but_teach_about_known_ones(bundle):
    live = Live(bundle).learn([e for n in range(30) for e in visit("i1 spam i40", f"address {n}")])
    assert not live.knowledge.names.added_ids
    assert "i40" in top(live, "i1")


def test_one_address_weighs_as_one_visitor(bundle):
    many, one = (Live(bundle).learn(sessions(count, "i1 i40", "address")) for count in (20, 1))
    assert many.rank(PROBES) == one.rank(PROBES)


@pytest.mark.parametrize(
    "flood",
    [
        lambda: visit(" ".join(f"i{k % ITEMS} i40" for k in range(25_000))),
        lambda: visit("i1 i40 new " * 2_000, user_id="u7"),
        lambda: sessions(1_000, "i1 i40", "address"),
        lambda: sessions(30, "i1 i40", "address"),
    ],
)
def test_a_flood_changes_no_list_even_by_its_first_events(bundle, engine, flood):
    live, events = Live(bundle), flood()
    live.learn(events[:20]).learn(events[20:])
    assert len(live.memory.flooders) == 1
    assert live.rank(PROBES) == engine.rank(PROBES)


def test_the_guard_forgets_quiet_senders_rather_than_grow(monkeypatch):
    monkeypatch.setattr(guard, "MOST_REMEMBERED", 50)
    keeper = guard.Guard()
    events = [e for n in range(200) for e in visit("i1 i2", f"address {n}") + visit(f"new{n}")]
    assert all(keeper.admits(event, 2 * (event.item_id[0] == "i")) for event in logged(events))
    assert len(keeper._records) <= 50 >= len(keeper._supporters)


def test_what_the_version_has_does_not_count_again(bundle, engine):
    user, history = next(bundle.user_histories())
    again = [visit(item, user_id=user, timestamp=time)[0] for item, time, _ in history]
    assert Live(bundle).learn(again).rank(PROBES) == engine.rank(PROBES)

    later = replace(bundle, manifest=bundle.manifest.model_copy(update={"log_position": now() + 10**9}))
    assert Live(later).learn(sessions(30, "i1 i40")).rank(PROBES) == engine.rank(PROBES)


def test_a_visitor_goes_on_from_their_training_history_and_from_before_logging_in(bundle):
    user, history = next(bundle.user_histories())
    live = Live(bundle).learn(visit("new", user_id=user))
    live.learn(visit("i30", user_id="ann"))
    live.learn(visit("i9", session_id="s") + visit("newer", session_id="s", user_id="ann"))
    for before, item in ((history[-1][0], "new"), ("i9", "newer")):
        row, new = live.knowledge.names.rows([before, item])
        edges = live.knowledge.graph.part(np.array([row]))
        assert edges.counts[edges.neighbours == new, 0] == 1


def test_events_of_one_batch_are_taken_in_time_order(bundle):
    posted = [
        visit(item, session_id="s", timestamp=now() - age)[0] for item, age in (("i40", 0), ("i50", 10**6))
    ]
    assert "i50 i40" in retrieved(Live(bundle).learn(posted), "i50")


def test_a_request_under_way_passes_over_rows_of_items_that_it_does_not_know(bundle):
    live = Live(bundle).learn(visit("i50 i20", session_id="s"))
    live.memory.take_in(logged(visit("new", session_id="s")))
    assert "i50 i20" in retrieved(live, "i50")


@pytest.mark.parametrize("asker", [Visitor("user", "ann"), Visitor("session", "s")])
def test_a_visitor_who_logged_in_gets_their_own_rows_under_neither_id(bundle, asker):
    live = Live(bundle).learn(visit("i50 i20", session_id="s"))
    live.learn(visit("i40", session_id="s", user_id="ann") + visit("i3", session_id="s"))
    assert "i50 i20" in retrieved(live, "i50") and "i40 i3" in retrieved(live, "i50 i20 i40")
    assert "i50 i20" not in retrieved(live, "i50", visitors=[asker])
    assert "i40 i3" not in retrieved(live, "i50 i20 i40", visitors=[asker])


def test_a_private_item_tells_a_stranger_nothing_of_its_visitor(bundle):
    live = Live(bundle).learn(visit("order-1 i50 i7", user_id="ann"))
    real, guessed = live.rank([Query([id], model="covisit", trusted=False) for id in ("order-1", "order-2")])
    assert (real.items, real.fallback, real.unknown_items) == (guessed.items, "unknown_history", ["order-1"])
    assert top(live, "order-1", "covisit", 2) == ["i50", "i7"]


def test_a_visitor_below_a_flood_ties_an_item_to_only_so_many_others(bundle, engine):
    live = Live(bundle).learn(visit(" ".join(f"i{k} i59" for k in range(59))))
    row = bundle.vocabulary.rows(["i59"])[0]
    added = live.knowledge.graph.whole().totals[row, 0] - engine.knowledge.graph.whole().totals[row, 0]
    assert added == guard.TRUSTED.visits


def test_a_past_that_is_posted_late_is_not_recent(bundle, engine):
    last = top(engine, "", "popular", ITEMS)[-1]
    live = Live(bundle).learn([visit(last, timestamp=10**15)[0] for _ in range(40)])
    assert top(live, "", "popular") == top(engine, "", "popular")


def test_a_much_visited_item_soon_leads_to_a_new_one(bundle):
    graph = replace(bundle.graph, counts=1_000 * bundle.graph.counts, totals=1_000 * bundle.graph.totals)
    live = Live(replace(bundle, graph=graph)).learn(sessions(4, "i1 new"))
    assert "new" not in top(live, "i1", "covisit")
    assert "new" in top(live.learn(sessions(26, "i1 new")), "i1", "covisit", 2)


def test_among_equal_histories_the_latest_are_found(bundle):
    live = Live(bundle).learn(sessions(200, "i1 i30")).learn(sessions(19, "i1 i50"))
    older = bundle.manifest.serving.neighbours - 19
    assert Counter(retrieved(live, "i1")) == {"i1 i50": 19, "i1 i30": older}


def test_short_of_time_it_encodes_steps_to_new_items_and_then_the_newest(bundle, monkeypatch):
    monkeypatch.setattr(live_index, "ROUND", 3)
    live = Live(bundle)
    live.memory.take_in(logged(visit("i1 new") + sessions(9, "i10 i30") + visit("i20 i50")))
    live.memory.publish()
    assert live.memory.encode(seconds=0) == 19
    assert "i1 new" in retrieved(live, "i1") and "i20 i50" in retrieved(live, "i20")
    assert "i10 i30" not in retrieved(live, "i10")

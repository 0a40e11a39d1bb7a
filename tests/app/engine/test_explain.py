from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.engine.blend import shortlists
from app.engine.context import Context
from app.engine.features import FEATURES
from app.engine.query import MODELS, Query
from app.engine.shapley import MEMBERS, PARTS, head_parts
from tests.posting import Live, sessions
from tests.walks import ITEMS


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=12)
@given(history=st.lists(st.integers(0, ITEMS).map("i{}".format), max_size=70), count=st.integers(1, 70))
def test_the_parts_add_up_to_the_score_that_is_given_without_them(engine, model, history, count):
    plain, explained = engine.rank([Query(history, count, model, explain=e) for e in (False, True)])
    assert [item[:3] for item in explained.items] == [pytest.approx(item[:3]) for item in plain.items]
    for _, score, _, why, *_ in explained.items:
        assert why.baseline + sum(part.score for part in why.parts.values()) == pytest.approx(score, abs=1e-3)
        assert sum(part.share for part in why.parts.values()) == pytest.approx(1)
        assert {cause.item_id for cause in why.because} <= set(history)


@pytest.mark.parametrize("model", ["blend", "ruel", "issr", "covisit"])
def test_the_reason_is_the_item_that_leads_there(engine, model):
    (ranking,) = engine.rank([Query(["i40", "i10", "i25"], model=model, explain=True)])
    (following,) = (item for item in ranking.items if item.item_id == "i26")
    assert following.explanation.because[0].item_id == "i25"


def test_an_earlier_item_can_be_the_reason(engine):
    (ranking,) = engine.rank([Query(["i40", "i10", "i25"], 20, "covisit", explain=True)])
    reasons = {item.item_id: item.explanation.because[0].item_id for item in ranking.items[:8]}
    assert reasons["i11"] == "i10"


def test_the_supporting_sessions_are_those_that_were_retrieved(bundle):
    live = Live(bundle).learn(sessions(7, "i1 new"))
    (ranking,) = live.rank([Query(["i1"], 60, explain=True, shows_sessions=True)])
    support = {item.item_id: item.explanation.similar_sessions for item in ranking.items}
    assert support["new"] == 7
    assert support == {
        id: sum(any(i.item_id == id for i in s.items) for s in ranking.sessions) for id in support
    }
    assert sum(session.weight for session in ranking.sessions) == pytest.approx(1)
    assert ranking.sessions[0].items[ranking.sessions[0].match].item_id == "i1"


def test_a_parts_value_is_what_it_adds_on_average_over_every_order_of_arrival(engine):
    history, head = np.array([3, 4]), engine.knowledge.head
    ((_, features, _),) = shortlists(engine.knowledge, [Context(history, history[:0], [], 10)])
    orders, added = list(permutations(range(len(PARTS)))), np.zeros(len(PARTS))
    for order in orders:
        shown = np.vstack([np.zeros(len(FEATURES), bool), np.logical_or.accumulate(MEMBERS[list(order)])])
        added[list(order)] += np.diff(head(features=np.where(shown, features[0], features.mean(0)))[0])
    values = [part[0] for part in head_parts(head, features).values()]
    assert values == pytest.approx(added / len(orders), abs=1e-4)

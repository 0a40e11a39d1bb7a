"""Rules on a catalogue that is much larger than any model's candidates."""

from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np
import pytest

from app.bundle.versions import ModelStore
from app.catalogue.conditions import parse_filter
from app.catalogue.items import DELETED, Change
from app.engine import knowledge, search
from app.engine.engine import Engine
from app.engine.models import SCORERS
from app.engine.query import Query
from app.engine.retrieval import unit
from app.engine.rules import Boost, Cap, Pin, Rules
from app.item_edits import edits
from app.store.documents import Shelf
from offline.export import item_index
from tests.app.engine.oracle import COMPARISONS, Oracle
from tests.posting import Live, sessions
from tests.shop import BRANDS, FILED, GENRES, SOLD_OUT
from tests.walks import ITEMS

ROUNDS = 30
TRAINED = [f"i{k}" for k in range(ITEMS)]
NEWCOMERS = [f"new{k}" for k in range(30)]
VALUES = {
    "genres": GENRES,
    "brand": BRANDS,
    "price": [0.5, 3.5, 20, 50.5, 97.5],
    "added": ["2024-01-15", "2024-06-01", "2024-12-15"],
}

every_model = pytest.mark.parametrize("model", SCORERS)


@pytest.fixture(scope="module", params=["scanned", "indexed"])
def shop(shop_store, request):
    """As it is, and treated as a catalogue of a million items would be."""
    bundle = ModelStore(shop_store).current()
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "indexed":
            patch.setattr(item_index, "MOST_SCANNED", 100)
            patch.setattr(search, "MOST_SCORED", 30)
            patch.setattr(knowledge, "LEADERS", 100)
        yield item_index.with_item_indexes(bundle)


@pytest.fixture(scope="module")
def ask(shop):
    engine = Engine(shop)
    return lambda model, count=10, **options: engine.rank([Query(["i3", "i4"], count, model, **options)])[0]


def ids(ranking):
    return [item.item_id for item in ranking.items]


class Trial(Random):
    """Changes an engine and its oracle alike, and makes up queries."""

    def __init__(self, bundle, seed):
        super().__init__(seed)
        self.engine, self.oracle, self._shelf = Live(bundle), Oracle(), Shelf()

    def change_something(self):
        id, action = self._id(), self.choice(["put", "put", "delete", "visit"])
        if action == "visit":
            id, visitors = self.choice(NEWCOMERS), self.choice([1, 4])
            if id not in self.oracle.private:
                self.oracle.visit(id, visitors)
                self.engine.learn(sessions(visitors, f"{self.choice(TRAINED)} {id}"))
        elif action == "delete":
            self.oracle.delete(id)
            self._store(id, DELETED)
        else:
            available = self.choice([None, True, False])
            attributes = {
                name: self.choice([None, self.choice(VALUES[name]), self.sample(VALUES[name], 2)])
                for name in self.sample(list(VALUES), 2)
            }
            self.oracle.put(id, available, attributes)
            self._store(id, Change(None, available, attributes))

    def query(self, model):
        """With its filters as they were written."""
        filters, count = self._some(self._filter, 2), self.choice([1, 3, 10, 10, 40, 200])
        rules = Rules(
            filters=list(map(parse_filter, filters)),
            boosts=self._some(self._boost, 3),
            pins=self._some(lambda: Pin(self.randrange(min(2 * count, 15)), self._id()), 6),
            caps=self._some(lambda: Cap(self.choice(list(VALUES)), self.choice([1, 2, 9])), 2),
            diversity=self.choice([0, 0, 0.3, 1]),
        )
        history = self.choice([[], ["nothing"], *([self._id() for _ in range(n)] for n in (1, 2, 3, 5, 9))])
        only = [self._id() for _ in range(self.choice([0, 8, 60, 400]))] if self.random() < 0.3 else None
        options = {"exclude": self._some(self._id, 40), "only": only, "explain": self.random() < 0.15}
        return Query(history, count, model, self.random() < 0.5, rules=rules, **options), filters

    def _store(self, id, change):
        contents = edits([(id, change)])(self._shelf)
        for name, content in contents.items():
            self._shelf.put(name, content)
        self.engine.catalogue.update(contents)

    def _some(self, make, most):
        return [make() for _ in range(self.randint(1, most))] if self.random() < 0.5 else []

    def _id(self):
        return self.choice(self.choice([TRAINED, NEWCOMERS, list(FILED)]))

    def _boost(self):
        items = self.choice([parse_filter(self._filter()), self._some(self._id, 9)])
        return Boost(self.choice([0.001, 0.5, 3, 1_000]), items)

    def _filter(self):
        if self.random() < 0.3:
            members = self._some(self._filter, 3)
            return self.choice([{"and": members}, {"or": members}, {"not": self._filter()}])
        return {name: self._test(name) for name in self.sample(list(VALUES), self.choice([1, 1, 2]))}

    def _test(self, name):
        one, several = self.choice(VALUES[name]), self.sample(VALUES[name], 3)
        tests = [one, several, {"eq": one}, {"ne": one}, {"in": several}, {"exists": self.random() < 0.7}]
        if name in ("price", "added"):
            tests += [dict(zip(self.sample(list(COMPARISONS), n), several, strict=False)) for n in (1, 1, 2)]
        return self.choice(tests)


def assert_obeys(ranking, query, allowed, oracle):
    shown, caps = ids(ranking), query.rules.caps
    assert len(set(shown) & allowed) == len(shown) <= query.count
    assert oracle.keeps_caps(shown, caps)
    others = allowed - set(shown)
    assert ranking.has_more == bool(others)

    pinned = {place: item.item_id for place, item in enumerate(ranking.items) if item.is_pinned}
    if len(shown) == query.count:
        assert pinned == oracle.pins(query, allowed)
    else:
        assert list(pinned.values()) == list(oracle.pins(query, allowed).values())
        assert not any(oracle.keeps_caps([*shown, id], caps) for id in others)

    for item in ranking.items:
        assert np.isfinite(item.score)
        if why := item.explanation:
            total = why.baseline + sum(part.score for part in why.parts.values())
            assert total == pytest.approx(item.score, rel=1e-4, abs=1e-3 + 1e-5 * abs(why.baseline))
        else:
            assert not query.explain or item.is_pinned or item.item_id in NEWCOMERS


def next_page(query, shown):
    pins = [Pin(position - len(shown), id) for position, id in query.rules.pins]
    return replace(query, exclude=[*query.exclude, *shown], rules=replace(query.rules, pins=pins))


@every_model
def test_no_mix_of_rules_and_changes_gives_a_forbidden_item_a_repeat_or_a_short_list(shop, model):
    trial, fallbacks = Trial(shop, seed=model), set()
    for _ in range(ROUNDS):
        query, filters = trial.query(model)
        for _ in range(2):
            trial.change_something()
            (ranking,) = trial.engine.rank([query])
            assert_obeys(ranking, query, trial.oracle.allowed(query, filters), trial.oracle)
            fallbacks.add(ranking.fallback)
            query = next_page(query, ids(ranking))
    assert model == "popular" or fallbacks >= {None, "empty_history", "unknown_history"}


def worst_first(ask, model):
    first = ids(ask(model, 500))
    return [*first, *ids(ask(model, 500, exclude=first))][::-1]


@every_model
@pytest.mark.parametrize(("allowed", "expected"), [(12, 10), (3, 3)])
def test_the_lowest_scored_of_1000_items_fill_a_list(ask, model, allowed, expected):
    order = worst_first(ask, model)
    assert len(order) == len(FILED) - len(SOLD_OUT) - 2
    shown = ids(ask(model, only=order[:allowed]))
    assert len(set(shown) & set(order[:allowed])) == len(shown) == expected


@every_model
def test_a_strong_boost_lifts_an_item_from_far_outside_the_candidates(ask, model):
    far = worst_first(ask, model)[100]
    top = ask(model, rules=Rules(boosts=[Boost(1_000, [far])] * 3), explain=True).items[0]
    assert top.item_id == far
    assert max(top.explanation.parts.items(), key=lambda part: part[1].score)[0] == "boost"


@every_model
def test_a_boost_of_1_changes_nothing_and_one_below_it_lowers(ask, model):
    plain = ids(ask(model))
    assert ids(ask(model, rules=Rules(boosts=[Boost(1, plain[5:])]))) == plain
    assert ids(ask(model, rules=Rules(boosts=[Boost(0.001, plain[:1])] * 3)))[:3] == plain[1:4]


@every_model
def test_diversity_keeps_the_best_item_and_makes_the_rest_less_alike(shop, ask, model):
    def likeness(ranking):
        vectors = unit(shop.ruel.vectors[shop.vocabulary.rows(ids(ranking))])
        return np.mean([one @ other for one, other in combinations(vectors, 2)])

    plain, diverse = (ask(model, rules=Rules(diversity=diversity)) for diversity in (0, 1))
    assert diverse.items[0].item_id == plain.items[0].item_id
    assert likeness(diverse) < likeness(plain)


def test_a_cap_passes_over_only_what_it_must(ask):
    brands = {}
    for id in ids(ask("issr", 500)):
        brands.setdefault(FILED[id].get("brand", id), id)
    assert ids(ask("issr", 7, rules=Rules(caps=[Cap("brand", 1)]))) == list(brands.values())[:7]

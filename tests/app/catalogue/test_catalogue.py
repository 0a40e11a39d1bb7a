"""How values compare, how changes add up, and what a worker that starts later makes of them."""

from functools import reduce

import numpy as np
import pytest

from app.catalogue import column
from app.catalogue.column import Column
from app.catalogue.conditions import parse_filter
from app.catalogue.items import DELETED, Change, Item
from app.catalogue.live import LiveCatalogue

FILED = Item("Filed", False, {"Brand": "Acme", "price": 5})


@pytest.mark.parametrize(
    ("held", "test", "passes"),
    [
        (" ACME ", "acme", True),
        ("é", "e\u0301", True),
        ("Acme Ltd", "Acme", False),
        ("a|b", "B", True),
        ("a|b", "a|b", True),
        (7.0, "7", True),
        ("7.50", 7.5, True),
        ("007", 7, False),
        (True, "TRUE", True),
        (True, 1, False),
        (9007199254740992, 9007199254740993, False),
        ("10", {"gt": 9}, True),
        ("ask", {"lt": 9}, False),
        ("2024-01-31", {"lt": "2024-01-31T00:00:01Z"}, True),
        ("2024-01-31T01:00:00+02:00", {"gte": "2024-01-31"}, False),
        (0, {"exists": True}, True),
        (" ", {"exists": True}, False),
        ([], {"exists": True}, False),
    ],
)
def test_values_compare_by_what_they_mean(held, test, passes):
    assert Column([held]).passes(parse_filter({"a": test}), 1).tolist() == [passes]


@pytest.mark.parametrize(
    ("changes", "item"),
    [
        ([Change()], FILED),
        ([Change("New"), Change(available=True)], Item("New", True, FILED.attributes)),
        ([Change("")], FILED._replace(title=None)),
        ([Change(attributes={"BRAND": "Apex", "price": None})], Item("Filed", False, {"BRAND": "Apex"})),
        ([Change(attributes={"Available": "yes"})], FILED._replace(available=True)),
        ([Change(available=True), DELETED], Item(available=False)),
        (
            [Change("Old", False, {"old": 1}), DELETED, Change(attributes={"a": 1})],
            Item(None, True, {"a": 1}),
        ),
    ],
)
def test_changes_merge_by_field_and_attribute_and_win_over_the_file(changes, item):
    stored = reduce(Change.then, changes, Change()).encode()
    assert Change.decode(stored).applied_to(FILED) == item


@pytest.mark.parametrize("last", [DELETED, Change(attributes={"sale": None})])
def test_a_worker_that_sees_only_the_last_change_still_knows_an_attribute_that_has_gone(bundle, last):
    catalogue = LiveCatalogue(bundle)
    catalogue.update({"i1": Change(attributes={"Sale": True}).then(last).encode()})
    assert catalogue.names == {"sale"}
    assert not catalogue.passes(parse_filter({"sale": {"exists": True}})).any()


@pytest.mark.parametrize("recent_share", [0, 0.2])
def test_an_index_that_followed_changes_agrees_with_each_item_alone(bundle, monkeypatch, recent_share):
    monkeypatch.setattr(column, "RECENT_SHARE", recent_share)
    generator, catalogue = np.random.default_rng(0), LiveCatalogue(bundle)
    values = [None, 1, 2.5, "2.50", 7, "a", "a|b", ["b", 7], True]
    tests = [7, 2.5, ["a", True], {"gt": 2.5}, {"gte": 2.5}, {"lt": 7}, {"lte": 7}, {"exists": True}]
    conditions = [parse_filter({"a": test}) for test in tests]
    for count in [40, *[2] * 12]:
        ids = [f"i{number}" for number in generator.integers(len(catalogue) + 10, size=count)]
        drawn = (values[generator.integers(len(values))] for _ in ids)
        catalogue.update({id: Change(attributes={"A": next(drawn)}).encode() for id in ids})
        alone = [Column([catalogue.item(entry).attribute("a")]) for entry in range(len(catalogue))]
        for condition in conditions:
            assert catalogue.passes(condition).tolist() == [each.passes(condition, 1)[0] for each in alone]

"""Accuracy on published titles that the weights were not fitted to, from the folder SEGUE_TEST_DATA."""

import os
from pathlib import Path

import pytest

from benchmarks import linking_cases as made
from benchmarks.linking import judged, precision_and_recall
from offline.linking.linker import Linker
from offline.linking.ranker import LinearRanker

DATA = Path(os.environ.get("SEGUE_TEST_DATA", ""))
pytestmark = pytest.mark.skipif(not os.environ.get("SEGUE_TEST_DATA"), reason="SEGUE_TEST_DATA is not set")


@pytest.mark.parametrize("as_pages", [False, True])
def test_movietweetings_links_to_movielens(as_pages):
    cases = made.films(DATA, "held-out")
    if as_pages:
        cases = made.dressed(cases, made.REPORT_DRESS) + made.unrelated(cases, made.REPORT_OTHER)
    linker = Linker(cases.items, {page.title for page in cases.pages})
    precision, recall = precision_and_recall(judged(cases, linker, LinearRanker()))
    assert precision >= 0.99
    assert recall >= 0.94


def test_a_year_or_a_site_does_not_pass_for_a_title_of_another_catalogue():
    cases = made.dressed(made.films(DATA, "held-out", "ml-1m/movies.dat"), made.LOOSE_DRESS)
    precision, recall = precision_and_recall(judged(cases, Linker(cases.items, []), LinearRanker()))
    assert precision >= 0.98
    assert recall >= 0.9

"""Figures for the shared version, whose users go from i(k) to i(k + 1)."""

from dataclasses import replace

import numpy as np
import pytest

from app.engine.context import Context
from app.engine.engine import Engine
from app.engine.query import Query
from app.engine.runtime import SequenceEncoder
from app.visitors import Visitor
from offline.evaluation.cases import Case
from offline.evaluation.page import as_html
from offline.evaluation.ranking import ask_all, transformer_alone
from offline.evaluation.report import measure
from offline.evaluation.splits import leave_one_out
from tests.walks import as_read, table


def split_of(*cases, **changes):
    """From the visitor, history and targets of each case."""
    cases = [
        Case([Visitor("user", who)], history.split(), targets.split()) for who, history, targets in cases
    ]
    return replace(leave_one_out(as_read(table(ann="a b")), 0), cases=cases, **changes)


def test_the_transformer_alone_scores_with_the_bare_encoder(bundle, engine):
    query = Query(["i3", "i4"], model="ruel")
    encoder = SequenceEncoder.of(bundle.ruel, bundle.manifest.serving.ruel_window)
    context = Context(bundle.vocabulary.rows(query.history), np.array([], int), [], 10)
    (logits,) = encoder.states([context]) @ bundle.ruel.vectors.T
    for ranker, bare in ((Engine(transformer_alone(bundle)), True), (engine, False)):
        ids, scores, *_ = zip(*ranker.rank([query])[0].items, strict=True)
        assert np.allclose(scores, logits[bundle.vocabulary.rows(ids)], atol=1e-4) == bare


def test_a_window_hides_the_earlier_items_but_still_excludes_them(bundle, engine):
    history = [f"i{k}" for k in (*range(15, 40), *range(10, 15))]
    answers = ask_all(bundle, split_of(("ann", " ".join(history), "i40"), window=5), top=10)
    for (answer,) in answers.values():
        assert len(answer.items) == 10 and set(answer.items).isdisjoint(history)
    (ranking,) = engine.rank([Query(history[-5:], 60, "issr")])
    assert answers["issr"][0].items == [i.item_id for i in ranking.items if i.item_id not in history][:10]


def test_each_visitor_counts_once_and_hopeless_targets_are_misses(bundle):
    hits = [("bot", "i1", "i2")] * 97
    misses = [("ann", "i1", "novel"), ("bob", "i7 i1", "i7"), ("cy", "novel", "unheard-of")]
    report = measure(bundle, split_of(*hits, *misses), top=1)
    counts, figures = report.counts, report.models["covisit"]

    assert (counts.visitors, counts.targets, counts.unseen_targets, counts.excluded_targets) == (4, 100, 2, 1)
    assert {estimate.mean for estimate in figures.accuracy.values()} == {1 / 4}
    assert (figures.fallbacks, figures.coverage) == (1, pytest.approx(2 / 60))
    assert report.verdict.certainty == "unproven"
    groups = {
        group.name: (group.visitors, group.models["covisit"]["HR"].mean)
        for groups in report.breakdowns.values()
        for group in groups
    }
    expected = {"1": (3, 1 / 3), "2 to 4": (1, 0), "never seen": (2, 0), "new": (3, 1 / 3), "repeat": (1, 0)}
    assert expected.items() <= groups.items()


def test_popularity_bias_is_the_share_from_the_top_tenth(bundle):
    report = measure(bundle, split_of(("ann", "novel", "i1")), top=60)
    assert report.models["popular"].popularity_bias.mean == pytest.approx(0.1)


def test_the_page_keeps_a_users_text_as_text_and_fetches_nothing(bundle):
    report = measure(
        bundle, split_of(("ann", "i1", "novel"), ("bob", "i1", "i1")), events="<b>é&.csv", shuffled=False
    )
    page = as_html(report).decode()
    assert "&lt;b&gt;é&amp;.csv" in page and "<b>é" not in page
    assert report.verdict.headline in page and "<svg" in page
    assert not any(sign in page for sign in ("<script", "src=", "href=", "url(", "@import", "nan%"))

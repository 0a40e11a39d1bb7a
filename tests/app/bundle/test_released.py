"""Each folder of `released/` is a small store as a release wrote it, with the rankings that it gave then."""

import json
from pathlib import Path

import pytest

from app.bundle.manifest import FORMAT
from app.bundle.versions import ModelStore
from app.engine.engine import Engine
from app.engine.query import MODELS, Query
from app.visitors import Visitor


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_version_in_any_released_format_opens_whole_and_ranks_as_it_did(number):
    folder = Path(__file__).with_name("released") / f"format_{number}"
    bundle, expected = ModelStore(folder).current(), json.loads((folder / "rankings.json").read_text())
    assert bundle.manifest.format == number
    assert len(dict(bundle.user_histories())) == 150
    for model in MODELS:
        (ranking,) = Engine(bundle).rank(
            [Query(["i7", "i3", "i4"], 5, model, visitors=[Visitor("user", "u149")])]
        )
        assert {item.item_id: item.score for item in ranking.items} == pytest.approx(
            expected[model], abs=1e-3
        )

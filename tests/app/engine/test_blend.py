import numpy as np
import pytest

from app.engine.blend import shortlists
from app.engine.context import Context
from app.engine.features import FEATURES


def test_each_feature_stands_under_its_name(bundle, engine):
    history = bundle.vocabulary.rows(["i3", "i9", "i3", "i4"]).astype(np.intp)
    ((items, features, _),) = shortlists(engine.knowledge, [Context(history, history[:0], [], 10)])
    twice, latest, following = (
        dict(zip(FEATURES, features[items.tolist().index(row)], strict=True))
        for row in bundle.vocabulary.rows(["i3", "i4", "i5"])
    )
    assert (twice["seen_lately"], twice["visits"], twice["is_latest"]) == pytest.approx(
        (0.8 + 0.8**3, np.log(3), 0)
    )
    assert twice["like_recent"] == pytest.approx(1) != twice["like_latest"]
    assert (latest["like_latest"], latest["is_latest"], latest["history_length"]) == pytest.approx(
        (1, 1, np.log(4))
    )
    assert twice["latest_popularity"] == latest["popularity"] > latest["closing_popularity"]
    assert following["confidence"] == features[:, FEATURES.index("ruel")].max()
    for name in ("votes_next", "next_short", "nearby_short"):
        assert following[name] == features[:, FEATURES.index(name)].max()

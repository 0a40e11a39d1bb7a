import numpy as np
import pytest

from benchmarks import ablations
from tests.walks import as_read, walks


@pytest.mark.parametrize(("study", "variants"), [(ablations.ruel_study, 12), (ablations.issr_study, 13)])
def test_every_variant_trains_a_model_of_its_own_and_is_scored(monkeypatch, study, variants):
    models, score = set(), ablations._score

    def note_model(bundle, *rest):
        models.add((bundle.ruel.graph, bundle.issr.graph))
        return score(bundle, *rest)

    monkeypatch.setattr(ablations, "_score", note_model)
    rows = list(study(as_read(walks(users=40, items=30)), schedule=0, seed=0))
    assert len(rows) == len(models) == variants
    for _, figures in rows:
        assert all(0 < np.mean(values) <= 1 for values in figures.values())

import numpy as np
import pytest

from benchmarks import ablations
from benchmarks.variants import issr_variants, ruel_variants
from offline.recipes import paper
from tests.walks import as_read, sequences_of, walks


@pytest.mark.parametrize(
    ("variants", "study"), [(ruel_variants, ablations.ruel_study), (issr_variants, ablations.issr_study)]
)
def test_every_variant_is_a_recipe_of_its_own_that_trains_and_ranks(variants, study):
    recipes = [variant.recipe for variant in variants(paper(sequences_of([0, 1])))]
    assert len(set(recipes)) == len(recipes)

    rows = list(study(as_read(walks(users=40, items=30)), schedule=0, seed=0))
    assert len(rows) == len(recipes)
    for _, figures in rows:
        assert all(0 < np.mean(values) <= 1 for values in figures.values())

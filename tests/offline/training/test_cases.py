import numpy as np
import pytest

from offline.data.dataset import assemble
from offline.recipes import default
from offline.training.cases import winnable_cases
from offline.training.task import Task
from tests.walks import as_read, sequences_of, table


def test_a_repeat_is_a_case_only_where_seen_items_may_be_served():
    sequences, positions, owners = sequences_of([0, 1, 1, 2]), np.array([2, 3]), np.array([7])
    assert winnable_cases(sequences, positions, owners, exclude_seen=True).targets.tolist() == [2]
    assert winnable_cases(sequences, positions, owners, exclude_seen=False).targets.tolist() == [1, 2]


def test_newcomers_keep_their_target_and_exclude_only_what_they_have_seen():
    cases = winnable_cases(sequences_of(range(99)), np.arange(20, 99), np.array([7]), exclude_seen=True)
    mixed = cases.with_newcomers(np.random.default_rng(0))
    lengths = [len(context.history) for context in mixed.contexts]
    assert [length for length in lengths if length >= 20] == list(range(20, 99))
    assert {length for length in lengths if length < 20} == {1, 2, 3, 5}
    for context, target in zip(mixed.contexts, mixed.targets, strict=True):
        assert context.history[-1] + 1 == target
        assert context.excluded.tolist() == context.history.tolist()


@pytest.mark.parametrize(("items", "steps"), [(range(400), {1, 2, 3, 4, 5}), ([*range(200)] * 2, {1})])
def test_the_head_wants_later_items_too_unless_visitors_come_back(items, steps):
    dataset = assemble(as_read(table(**{user: " ".join(map(str, items)) for user in "abcdefghij"})))
    cases = Task.of(dataset, default(dataset.sequences), 0, "00").head_cases(later_share=0.5)
    assert set(cases.targets - [context.history[-1] for context in cases.contexts]) == steps

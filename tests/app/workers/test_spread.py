"""Two workers' counts in one list, with callers who connect again when they are sent away."""

from random import Random

import pytest

from app.workers.spread import ABSENT, Spread


@pytest.fixture
def workers():
    counts = [ABSENT] * 2
    workers = [Spread(counts, place) for place in range(2)]
    for worker in workers:
        worker.set_accepting(True)
    return workers


def moves_in(rounds, holders, workers):
    """`holders` has each connection's worker."""
    moves, random = 0, Random(0)
    for connection in list(holders) * rounds:
        if holders[connection].sends_away(connection):
            holders[connection].discard(connection)
            holders[connection] = random.choice(workers)
            holders[connection].add(connection)
            moves += 1
    return moves


@pytest.mark.parametrize(("count", "shares"), [(1, [0, 1]), (2, [1, 1]), (16, [8, 8]), (17, [8, 9])])
def test_connections_on_one_worker_spread_evenly_and_then_stay(workers, count, shares):
    holders = dict.fromkeys(range(count), workers[0])
    moves_in(200, holders, workers)
    assert sorted(len(worker.busy) for worker in workers) == shares
    assert moves_in(200, holders, workers) == 0


def test_nobody_is_sent_to_a_worker_that_is_not_accepting(workers):
    workers[1].set_accepting(False)
    assert moves_in(50, dict.fromkeys(range(16), workers[0]), workers) == 0


def test_idle_connections_do_not_count(workers):
    for idle in range(100, 200):
        workers[1].add(idle)
    for _ in range(2):
        workers[1].forget_idle()
    moves_in(200, dict.fromkeys(range(16), workers[0]), workers)
    assert len(workers[0].busy) == 8

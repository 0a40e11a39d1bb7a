from benchmarks.serving.histories import Histories


def test_the_serving_benchmarks_histories_are_each_real_stretch_once(model_store, bundle):
    users = [[item for item, *_ in events] for _, events in bundle.user_histories()]
    stretches = [tuple(items[start : start + 5]) for items in users for start in range(len(items) - 4)]
    assert len(set(stretches)) < len(stretches)
    histories = Histories(model_store, 5)
    assert sorted(map(tuple, histories.latest(len(histories)))) == sorted(set(stretches))

"""What callers see while Redis is away or the service is killed, and afterwards."""

import shutil

import pytest

from tests.servers import RedisServer, SegueServer, eventually


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture(scope="module")
def server(model_store, redis):
    with SegueServer(model_store, redis.folder, redis_url=redis.url) as server:
        yield server


def post(server, visitor, item):
    return server.client.post(
        "/events", json={"events": [{"user_id": visitor, "item_id": item, "event_id": item}]}
    )


def assert_degraded(server, visitor):
    answer = server.recommend(user_id=visitor)
    assert (answer["fallback"], answer["model"], len(answer["items"])) == ("store_unavailable", "popular", 10)
    assert server.recommend(history=["i1"], user_id=visitor)["fallback"] is None
    refusal = post(server, visitor, "during")
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "store_unavailable")
    eventually(lambda: server.keyless.get("/readyz").raise_for_status().json()["status"] == "degraded")
    assert "segue_store_up 0.0" in server.keyless.get("/metrics").text


def assert_recovers(server, visitor):
    eventually(lambda: post(server, visitor, "during").is_success)
    eventually(lambda: server.recommend(user_id=visitor)["unknown_items"] == ["before", "during"])
    eventually(lambda: server.keyless.get("/readyz").json()["status"] == "ok")


def test_redis_paused(server, redis, visitor):
    post(server, visitor, "before").raise_for_status()
    with redis.paused():
        assert_degraded(server, visitor)
    assert_recovers(server, visitor)
    assert sum(visitor.encode() in fields[b"event"] for _, fields in redis.client.xrange("{segue}:log")) == 2


def test_redis_killed_and_restarted(server, redis, visitor):
    post(server, visitor, "before").raise_for_status()
    redis.kill()
    assert_degraded(server, visitor)
    redis.start()
    assert_recovers(server, visitor)


def test_training_users_return_to_a_redis_that_lost_its_data(server, redis):
    redis.kill()
    shutil.rmtree(redis.folder / "appendonlydir")
    redis.start()
    eventually(lambda: server.recommend(user_id="u7")["fallback"] is None)


def test_a_service_that_starts_before_redis_is_ready_only_after_it(model_store, tmp_path):
    redis = RedisServer(tmp_path)
    url = redis.url.replace("//", "//default:hunter2@")
    with SegueServer(model_store, tmp_path, redis_url=url, probe="/healthz") as server:
        assert server.keyless.get("/readyz").status_code == 503
        assert server.recommend(user_id="u7")["fallback"] == "store_unavailable"
        assert f"{redis.port}" in server.output and "hunter2" not in server.output
        with redis:
            eventually(lambda: server.keyless.get("/readyz").is_success)
            assert server.recommend(user_id="u7")["fallback"] is None


def test_an_acknowledged_event_survives_a_kill_on_sqlite(model_store, tmp_path, visitor):
    with SegueServer(model_store, tmp_path) as server:
        post(server, visitor, "before").raise_for_status()
        server.kill()
        server.start()
        assert server.recommend(user_id=visitor)["unknown_items"] == ["before"]
        assert post(server, visitor, "before").json()["duplicates"] == 1

"""Running services for the tests that leave them running. Tests share them, each with its own visitors.

They have no live memory, through which one test's events would change another's lists.
"""

from uuid import uuid4

import pytest

from tests.servers import RedisServer, SegueServer


@pytest.fixture(scope="session")
def on_sqlite(model_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("on_sqlite")
    with SegueServer(
        model_store,
        folder,
        workers=2,
        live_events="0",
        archive_seconds=0.5,
        allowed_origins="https://shop.example",
    ) as server:
        yield server


@pytest.fixture(scope="session")
def on_redis(model_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("on_redis")
    with (
        RedisServer(folder) as redis,
        SegueServer(
            model_store, folder, workers=2, live_events="0", archive_seconds=0.5, redis_url=redis.url
        ) as server,
    ):
        yield server


@pytest.fixture(params=["on_sqlite", "on_redis"])
def on_either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def visitor():
    """An id that no other test uses, and that needs no key as a session's."""
    return str(uuid4())

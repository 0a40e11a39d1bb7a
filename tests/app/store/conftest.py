"""Runs each test of the store on both backends."""

import pytest

from app.store.interface import DAY, Retention
from app.store.redis import RedisStore
from app.store.sqlite import SqliteStore


@pytest.fixture(params=["sqlite", "redis"])
async def connect(request, tmp_path):
    """Opens one more connection to the same, initially empty store, as another worker would."""
    redis = request.getfixturevalue("shared_redis") if request.param == "redis" else None
    if redis:
        redis.client.flushdb()
    opened = []

    def connect(**limits):
        retention = Retention(**{"session": DAY, "user": DAY} | limits)
        opened.append(RedisStore(redis.url, retention) if redis else SqliteStore(tmp_path / "db", retention))
        return opened[-1]

    yield connect
    for store in opened:
        await store.aclose()


@pytest.fixture
async def store(connect):
    return connect()

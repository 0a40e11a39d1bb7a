"""Opens the store that the settings ask for."""

from app.settings import Settings
from app.store.interface import DAY, Retention, Store
from app.store.redis import RedisStore
from app.store.sqlite import SqliteStore


def open_store(settings: Settings) -> Store:
    retention = Retention(session=settings.session_days * DAY, user=settings.user_days * DAY)
    if settings.redis_url:
        return RedisStore(settings.redis_url.get_secret_value(), retention)
    return SqliteStore(settings.database, retention)

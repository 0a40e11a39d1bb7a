"""What a data folder's last whole purge covered. Without the file, the next one covers everything."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from app.durable import overwrite
from app.privacy.tombstones import Tombstones
from app.settings import Settings
from app.store.archive import LINGER_SECONDS
from app.store.events import SECOND

ARCHIVE_TURNS = 3
"""Exposures, and events that were on their way during a deletion, have left the logs by then."""


class Ledger(BaseModel):
    began: int = 0
    """It obeyed the tombstones that had been made by then."""
    versions: list[str] = []

    @classmethod
    def read(cls, settings: Settings) -> "Ledger":
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_path(settings).read_bytes())
        return cls()

    def write(self, settings: Settings) -> None:
        overwrite(_path(settings), self.model_dump_json().encode())

    def lacks(self, tombstones: Tombstones, settings: Settings) -> bool:
        """Whether some deletion may have left something since."""
        settled = self.began - (ARCHIVE_TURNS * settings.archive_seconds + LINGER_SECONDS) * SECOND
        return any(made > settled for made in tombstones.made())

    def oldest_waiting(self, tombstones: Tombstones) -> int | None:
        return min((made for made in tombstones.made() if made > self.began), default=None)


def _path(settings: Settings) -> Path:
    return settings.data_dir / "purged.json"

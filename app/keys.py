"""The service's two keys: as set, or else generated on first start and kept in the data folder."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import SecretStr

from app.durable import create_once
from app.errors import SegueError
from app.settings import Settings

KEY_BYTES = 32
"""What HS256 asks of the key that signs visitors' tokens."""


@dataclass(frozen=True)
class Keys:
    server: bytes = field(repr=False)
    admin: bytes = field(repr=False)


def prepare_data_dir(settings: Settings) -> Keys:
    """Creates the folder and any key that is not set. Workers that race here get the same keys."""
    folder = settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Keys(
            server=_key(settings.server_key, folder / "server.key"),
            admin=_key(settings.admin_key, folder / "admin.key"),
        )
    except OSError as error:
        raise SegueError(f"Cannot use {folder} for data: {error}. Check SEGUE_DATA_DIR.") from error


def _key(given: SecretStr | None, path: Path) -> bytes:
    if given:
        return given.get_secret_value().encode()
    if not path.exists():
        create_once(path, f"{secrets.token_hex(KEY_BYTES)}\n".encode())
    if key := path.read_bytes().strip():
        return key
    raise SegueError(f"{path} is empty. Delete it, and a new key will be generated.")

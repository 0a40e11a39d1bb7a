"""What the first start leaves in the data folder: the folder's id, and any key that is not set."""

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
    """Creates the folders and any key that is not set. Workers that race here get the same keys."""
    try:
        for folder in (settings.snapshot.parent, settings.data_dir):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Keys(
            server=_key(settings.server_key, folder / "server.key"),
            admin=_key(settings.admin_key, folder / "admin.key"),
        )
    except OSError as error:
        setting = "SEGUE_DATA_DIR" if folder == settings.data_dir else "SEGUE_LOCAL_DIR"
        raise SegueError(f"Cannot use {folder} for data: {error}. Check {setting}.") from error


def data_dir_id(settings: Settings) -> str:
    """The same on all machines that share the folder, wherever each mounts it."""
    return _generated(settings.data_dir / "folder.id").decode()


def _key(given: SecretStr | None, path: Path) -> bytes:
    return given.get_secret_value().encode() if given else _generated(path)


def _generated(path: Path) -> bytes:
    if not path.exists():
        create_once(path, f"{secrets.token_hex(KEY_BYTES)}\n".encode())
    if content := path.read_bytes().strip():
        return content
    raise SegueError(f"{path} is empty. Delete it, and a new one will be generated.")

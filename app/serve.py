"""`segue serve`: checks whatever could stop the service, and then runs its workers."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from app.errors import SegueError
from app.keys import KEY_BYTES, prepare_data_dir
from app.local_versions import versions_to_serve
from app.logs import configure_logs
from app.settings import Settings
from app.store.backends import open_store
from app.store.interface import StoreUnavailableError
from app.workers.server import Server
from app.workers.supervisor import supervise

logger = logging.getLogger(__name__)


def serve(
    *,
    store: Path | None = None,
    host: str = "127.0.0.1",
    port: Annotated[int, Parameter(validator=Number(gte=0, lte=65_535))] = 8000,
    workers: Annotated[int, Parameter(validator=Number(gte=1))] = 1,
    on_listening: Annotated[Callable[[int], None] | None, Parameter(parse=False)] = None,
) -> None:
    """Serve the current version.

    Parameters
    ----------
    store
        The folder of trained versions. Left out, it is SEGUE_MODEL_STORE, or else ./model_store.
    host
        The address to listen on. 0.0.0.0 opens the service to other machines.
    port
        The port to listen on.
    workers
        The number of processes. Each uses one core.
    """
    if store:
        os.environ["SEGUE_MODEL_STORE"] = str(store)
    settings = Settings()
    version = versions_to_serve(settings).serviceable().bundle.manifest.version
    with _listen(host, port) as listener:
        prepare_data_dir(settings)
        asyncio.run(_check_store(settings))
        configure_logs()
        _describe_keys(settings)
        host, port = listener.getsockname()[:2]
        logger.info("Serving version %s at http://%s:%d", version, f"[{host}]" if ":" in host else host, port)
        if on_listening:
            on_listening(port)
        if workers > 1:
            supervise(listener, workers)
        else:
            # A lone worker needs no shared counts, and must not add to an earlier run's.
            os.environ.pop("PROMETHEUS_MULTIPROC_DIR", None)
            Server().work(listener)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise SegueError(
            f"Cannot listen on {host}:{port}: {reason}. Choose another --port or --host."
        ) from error


def _describe_keys(settings: Settings) -> None:
    for name, key in (("server", settings.server_key), ("admin", settings.admin_key)):
        if key is None:
            logger.info("The %s key is in %s", name, settings.data_dir / f"{name}.key")
        elif len(key) < KEY_BYTES:
            logger.warning("The %s key could be guessed: give it %d characters or more.", name, KEY_BYTES)


async def _check_store(settings: Settings) -> None:
    # A store that is away is the workers' to report and wait for.
    with suppress(StoreUnavailableError):
        async with aclosing(open_store(settings)) as store:
            await store.check()

"""The services that Segue is set against, each under uvicorn."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from tests.servers import Process

WORKERS = 2

HERE = Path(__file__).parent
RECTOOLS = HERE / "rectools_service.py"
EMPTY = HERE / "empty_service.py"


class Rival(Process):
    """Serves the `app` of a file. Its catalogue's ids are the numbers below `items`."""

    def __init__(self, source: Path, folder: Path, items: int, python: Path | None = None) -> None:
        super().__init__(folder)
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [Path(python or sys.executable).absolute(), "-m", "uvicorn", f"{source.stem}:app"]
        self.command += ["--app-dir", str(source.resolve().parent), "--workers", str(WORKERS)]
        self.command += ["--port", str(self.port), "--no-access-log", "--timeout-worker-healthcheck", "60"]
        self.environment = os.environ | {"ITEMS": str(items)}

    def answers(self) -> bool:
        with suppress(httpx.TransportError):
            started = self.output.count("Application startup complete")
            return started == WORKERS and httpx.get(f"{self.url}/docs", trust_env=False).is_success
        return False


class TorchServer(Rival):
    """The yardstick. By default its catalogue is as large as ML-1M's."""

    def __init__(self, folder: Path, items: int = 3_416) -> None:
        super().__init__(HERE.parent / "torch_service.py", folder, items)

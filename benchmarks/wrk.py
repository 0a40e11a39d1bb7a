"""Posts as fast as a service answers, with wrk."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import NamedTemporaryFile

import orjson

from tests.servers import SERVER_KEY

SCRIPT = Path(__file__).with_name("post.lua")


def post(url: str, bodies: Iterable[object], connections: int, seconds: int) -> dict[str, float]:
    """Returns the figures that the script prints."""
    with NamedTemporaryFile() as file:
        file.write(b"\n".join(map(orjson.dumps, bodies)))
        file.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", f"--timeout={seconds + 1}s", "-s", str(SCRIPT)]
        output = subprocess.check_output(["wrk", *options, url, "--", file.name, SERVER_KEY], text=True)
    return orjson.loads(output.splitlines()[-1])

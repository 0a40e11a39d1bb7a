"""Training time and memory beside RecTools: `python -m benchmarks.training_time EVENTS RECTOOLS_PYTHON`."""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts

from tests.servers import SEGUE

RIVAL = Path(__file__).with_name("rectools_epochs.py")


def main(events: Path, rectools_python: Path, *, epochs: int = 1) -> None:
    """Time `segue train`, from the file to a published version, and then epochs of RecTools' SASRec.

    Parameters
    ----------
    events
        A CSV of `user_id` and `item_id`, in time order.
    rectools_python
        The Python of an environment with `rectools[torch]`, which needs an older NumPy than Segue does.
    epochs
        How many of RecTools' epochs to time. The fastest counts.
    """
    with TemporaryDirectory() as store:
        started = time.perf_counter()
        subprocess.run([SEGUE, "train", events, "--store", store], check=True)
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"segue train: {seconds:.0f} s, {peak / 1e9:.2f} GB at its peak")

    printed = subprocess.check_output(
        [rectools_python, "-P", RIVAL, events.resolve(), str(epochs)], text=True
    )
    epoch = min(map(float, printed.split()))
    print(f"RecTools' SASRec: {epoch:.0f} s an epoch. Segue took the time of {seconds / epoch:.1f} epochs.")


if __name__ == "__main__":
    cyclopts.run(main)

"""What a long command shows while it works."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich
from rich.progress import Progress, TimeElapsedColumn

Advance = Callable[[], None]


def say(text: str) -> None:
    """Print a line as it is: it may hold file names and ids, which are not markup."""
    rich.get_console().print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def stage(title: str, steps: int | None = None) -> Iterator[Advance]:
    """A bar in a terminal while the work lasts, and everywhere one line when it is done."""
    started = time.perf_counter()
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, transient=True, disable=not rich.get_console().is_terminal) as progress:
        task = progress.add_task(title, total=steps)
        yield lambda: progress.advance(task)
    say(f"{title}: {time.perf_counter() - started:.1f} s")

"""Makes one call of all those that are waiting, where a call costs much the same for many as for one."""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class Grouped(Generic[Job, Result]):
    """One group runs at a time, and the next gathers meanwhile. If a group fails, so do all its jobs."""

    def __init__(
        self,
        run: Callable[[list[Job]], Awaitable[Sequence[Result]]],
        most: float = math.inf,
        size: Callable[[Job], int] = lambda job: 1,
    ) -> None:
        """A group is closed once the sizes of its jobs come to `most`."""
        self._run, self._most, self._size = run, most, size
        self._waiting: deque[tuple[Job, asyncio.Future[Result]]] = deque()
        self._draining: asyncio.Task[None] | None = None

    def submit(self, job: Job) -> asyncio.Future[Result]:
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, outcome))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return outcome

    async def finish(self) -> None:
        if self._draining:
            await self._draining

    def _next_group(self) -> list[tuple[Job, asyncio.Future[Result]]]:
        group, size = [], 0
        while self._waiting and size < self._most:
            job, outcome = self._waiting.popleft()
            if not outcome.cancelled():
                group.append((job, outcome))
                size += self._size(job)
        return group

    async def _drain(self) -> None:
        while group := self._next_group():
            try:
                results = await self._run([job for job, _ in group])
            except Exception as error:
                for _, outcome in group:
                    if not outcome.cancelled():
                        outcome.set_exception(error)
            else:
                for (_, outcome), result in zip(group, results, strict=True):
                    if not outcome.cancelled():
                        outcome.set_result(result)

"""Makes one call of all those that are waiting, where a call costs much the same for many as for one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class Grouped(Generic[Job, Result]):
    """One group runs at a time, and the next gathers meanwhile. If a group fails, so do all its jobs."""

    def __init__(
        self, run: Callable[[list[Job]], Awaitable[Sequence[Result]]], most: int | None = None
    ) -> None:
        self._run, self._most = run, most
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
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

    async def _drain(self) -> None:
        while group := self._waiting[: self._most]:
            del self._waiting[: len(group)]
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

"""A worker's background duties: watching the store, keeping training users in it, and archiving."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.bundle.parts import Bundle
from app.errors import SegueError
from app.settings import Settings
from app.store.archive import Archiver
from app.store.interface import Store, StoreUnavailableError
from app.store.training_users import keep_users

logger = logging.getLogger(__name__)

WATCH_SECONDS = 1
"""How soon a worker notices that its store is back, or has come back empty."""

LEASE_TURNS = 2
"""The archive's lease outlasts the wait between turns, so that one worker keeps the job."""


class Upkeep:
    def __init__(self, settings: Settings, bundle: Bundle, store: Store) -> None:
        self._settings = settings
        self._bundle = bundle
        self._store = store
        self.ready = False
        """The store has been found in a known format and with the training users. An outage leaves it set."""
        self.fault: str | None = None
        """Why the store could not be used at the last look."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Prepares the store first. If that is away the worker starts anyway, as it can rank without it."""
        await self._prepare()
        duties = [asyncio.create_task(self._watch()), asyncio.create_task(self._archive())]
        try:
            yield
        finally:
            for duty in duties:
                duty.cancel()
            await asyncio.wait(duties)

    async def _prepare(self) -> None:
        manifest, count = self._bundle.manifest, len(self._bundle.histories.user_ids)
        try:
            await self._store.check()
            await keep_users(
                self._store, manifest.version, manifest.created, count, self._bundle.user_histories
            )
        except StoreUnavailableError as error:
            self._report(str(error))
        else:
            self.ready = True
            self._report(None)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            try:
                await self._prepare()
            except SegueError as error:
                self.ready = False
                self._report(str(error))

    async def _archive(self) -> None:
        archiver = Archiver(self._store, self._settings.data_dir / "archive")
        while True:
            try:
                if self.ready and not self.fault:
                    await archiver.run(LEASE_TURNS * self._settings.archive_seconds)
            except Exception:
                logger.exception("The log could not be archived. It keeps its events until it can be.")
            await asyncio.sleep(self._settings.archive_seconds)

    def _report(self, fault: str | None) -> None:
        if fault and not self.fault:
            logger.warning("The store cannot be used, so events are refused for now. %s", fault)
        elif self.fault and not fault:
            logger.info("The store is back.")
        self.fault = fault

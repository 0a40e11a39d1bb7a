"""A worker's background duties: watching the store, archiving, and taking up the current version."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.bundle.versions import ModelStore
from app.errors import SegueError
from app.release import Release
from app.settings import Settings
from app.store.archive import Archiver
from app.store.interface import Store, StoreUnavailableError

logger = logging.getLogger(__name__)

WATCH_SECONDS = 1
"""How soon a worker notices that its store is back, perhaps empty, or that another version is current."""

LEASE_TURNS = 2
"""The archive's lease outlasts the wait between turns, so that one worker keeps the job."""


class Upkeep:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._versions = ModelStore(settings.model_store)
        self._change_seen = self._versions.last_change()
        self.release = self._open_release(None)
        self.ready = False
        """The store has been found in a known format and with the training users. An outage leaves it set."""
        self.fault: str | None = None
        """Why the store could not be used at the last look."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Prepares the store first. If that is away the worker starts anyway, as it can rank without it."""
        await self._prepare()
        await self.release.start()
        duties = list(map(asyncio.create_task, (self._watch(), self._archive(), self._take_up_versions())))
        try:
            yield
        finally:
            for duty in duties:
                duty.cancel()
            await asyncio.wait(duties)
            await self.release.stop()

    async def _prepare(self) -> None:
        try:
            await self._store.check()
            await self.release.keep_users()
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
        archiver = Archiver(self._store, self._settings.archive)
        while True:
            try:
                if self.ready and not self.fault:
                    await archiver.run(LEASE_TURNS * self._settings.archive_seconds)
            except Exception:
                logger.exception("The log could not be archived. It keeps its events until it can be.")
            await asyncio.sleep(self._settings.archive_seconds)

    async def _take_up_versions(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            change, follower = self._versions.last_change(), self.release.follower
            if self.fault or (change == self._change_seen and not (follower and follower.needs_renewal)):
                continue
            try:
                await self._swap()
            except StoreUnavailableError:
                continue
            except Exception as error:
                unforeseen = not isinstance(error, SegueError)
                logger.error(
                    "Version %s goes on serving. %s", self.release.version, error, exc_info=unforeseen
                )
            self._change_seen = change

    async def _swap(self) -> None:
        """The old release answers until the new one is ready in every way."""
        new = await asyncio.to_thread(self._open_release, self.release)
        await new.keep_users()
        await new.start()
        old, self.release = self.release, new
        await old.stop()
        logger.info("Serving version %s.", new.version)

    def _open_release(self, before: Release | None) -> Release:
        return Release(self._versions.current(), self._store, self._settings, before)

    def _report(self, fault: str | None) -> None:
        if fault and not self.fault:
            logger.warning("The store cannot be used, so events are refused for now. %s", fault)
        elif self.fault and not fault:
            logger.info("The store is back.")
        self.fault = fault

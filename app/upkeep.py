"""A worker's background duties: watching the store, archiving, purging, and taking up the current version."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from app.errors import SegueError
from app.experiments.roster import Roster
from app.heap import give_back_memory
from app.keys import data_dir_id
from app.local_versions import LocalVersions, versions_to_serve
from app.privacy.purger import Purger
from app.release import Release
from app.settings import Settings
from app.side_releases import SideReleases
from app.store.archive import Archiver
from app.store.documents import Documents
from app.store.interface import DAY, STREAMS, Store, StoreUnavailableError
from app.store.snapshot import Snapshot

logger = logging.getLogger(__name__)

WATCH_SECONDS = 1
"""How soon a worker notices that its store is back, perhaps empty, or that another version is current."""

REFUSAL_SECONDS = 30
"""How often a refused version is opened again, as it may have been restored."""

PURGE_SECONDS = 10
"""How often a worker looks whether a purge is due."""

FOLDER_SECONDS = 10
"""How often a worker on Redis looks whether another replica has a data folder of its own."""

TRIM_SECONDS = 10
"""How long a worker may keep the memory that live memory's turns, or an old version, have freed."""

LEASE_TURNS = 2
"""A lease outlasts the wait between turns, so that its holder keeps it."""

OTHER_FOLDER = (
    "Another replica on this Redis has a different data folder. Each then has only part of the archive, so "
    "deletions, reports and refreshes miss events, and generated keys differ. Share SEGUE_DATA_DIR."
)


class Upkeep:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        documents: Documents,
        roster: Roster,
        version: str | None = None,
    ) -> None:
        self._settings, self._store, self._documents, self._roster = settings, store, documents, roster
        self._snapshot = Snapshot(settings.snapshot, documents)
        self._snapshot.load()
        documents.backup = self._snapshot
        self.purger = Purger(settings, store)
        self._versions = versions_to_serve(settings)
        self._change_seen = self._versions.last_change()
        bundle, refusal = (self._versions.open(version), None) if version else self._versions.serviceable()
        self.release = Release(bundle, store, documents, settings)
        self.side = SideReleases(
            self._versions, partial(Release, store=store, documents=documents, settings=settings)
        )
        self.version_refused = bool(refusal)
        if refusal:
            logger.error("Version %s goes on serving. %s", self.release.version, refusal)
        self.failing: set[str] = set()
        """The duties whose last turn failed."""
        self._shares_folder = True
        self.ready = False
        """The store has been found in a known format and with the training users. An outage leaves it set."""
        self.fault: str | None = None
        """Why the store could not be used at the last look."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Prepares the store first. If that is away the worker starts anyway, as it can rank without it."""
        await self._prepare()
        await self.release.start()
        settings = self._settings
        await self.follow_experiments()
        archivers = [
            Archiver(
                self._store, settings.archive_of(stream), lifetime=settings.archive_days * DAY, stream=stream
            )
            for stream in STREAMS
        ]
        chores = (
            self._repeat("archive", partial(self._archive, archivers), settings.archive_seconds),
            self._repeat("opening of arms' versions", self.follow_experiments, WATCH_SECONDS),
            self._repeat("snapshot", self._snapshot.save, WATCH_SECONDS),
            self._repeat("purge", self._purge, min(PURGE_SECONDS, 60 * settings.purge_minutes)),
            self._repeat("removal of copied versions", self._drop_copies, PURGE_SECONDS),
            self._repeat(
                "return of freed memory", partial(asyncio.to_thread, give_back_memory), TRIM_SECONDS
            ),
            self._repeat("comparison of data folders", self._compare_folders, FOLDER_SECONDS),
        )
        duties = list(map(asyncio.create_task, (self._watch(), self._take_up_versions(), *chores)))
        try:
            yield
        finally:
            for duty in duties:
                duty.cancel()
            await asyncio.wait(duties)
            await self.release.stop()
            await self.side.stop()

    async def follow_experiments(self) -> None:
        await self.side.follow(lambda: self._arms_versions() - {self.release.version})

    def _arms_versions(self) -> set[str]:
        return {version for experiment in self._roster.unended for version in experiment.versions}

    async def catch_up(self) -> None:
        """For a command, in place of `running`. It starts no duty, and raises if the store is away."""
        await self._store.check()
        await self._documents.catch_up()
        await self.release.obey()
        self.ready = True

    async def _prepare(self) -> None:
        try:
            try:
                await self._store.check()
                await self._documents.reconcile()
            finally:  # If the store is away, the snapshot is obeyed.
                await self.release.obey()
            await self.release.keep_users()
        except StoreUnavailableError as error:
            self._report(str(error))
        else:
            self.ready = True
            self._report(None)

    async def _watch(self) -> None:
        await asyncio.sleep(WATCH_SECONDS)  # `running` has just looked.
        await self._repeat("look at the store", self._look, WATCH_SECONDS, needs_store=False)

    async def _look(self) -> None:
        try:
            await self._prepare()
        except SegueError as error:
            self.ready = False
            self._report(str(error))

    async def _repeat(
        self, duty: str, turn: Callable[[], Awaitable[None]], seconds: float, needs_store: bool = True
    ) -> None:
        """A run of failures is logged once, and not while the store's outage explains it."""
        is_reported = False
        while True:
            try:
                if self.ready or not needs_store:
                    await turn()
                    self.failing.discard(duty)
                    is_reported = False
            except Exception:
                if not (is_reported or (needs_store and self.fault)):
                    logger.exception("The %s has failed. It loses nothing, and is tried again.", duty)
                    is_reported = True
                self.failing.add(duty)
            await asyncio.sleep(seconds)

    async def _archive(self, archivers: list[Archiver]) -> None:
        for archiver in archivers:
            await archiver.run(LEASE_TURNS * self._settings.archive_seconds)

    async def _purge(self) -> None:
        await self.purger.look(self.release.tombstones)

    async def _drop_copies(self) -> None:
        if isinstance(versions := self._versions, LocalVersions):
            wanted = {self.release.version, versions.current_version(), *self._arms_versions()}
            await asyncio.to_thread(versions.drop_copies, but=wanted)

    async def _compare_folders(self) -> None:
        if self._settings.redis_url:
            own = data_dir_id(self._settings)
            is_shared = await self._store.lease("data-folder", own, LEASE_TURNS * FOLDER_SECONDS)
            if self._shares_folder and not is_shared:
                logger.warning(OTHER_FOLDER)
            self._shares_folder = is_shared

    async def _take_up_versions(self) -> None:
        tried = time.monotonic()
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            change = self._versions.last_change()
            is_due = (
                time.monotonic() > tried + REFUSAL_SECONDS
                if self.version_refused
                else self.release.needs_renewal
            )
            if self.fault or (change == self._change_seen and not is_due):
                continue
            tried = time.monotonic()
            try:
                await self._swap()
            except StoreUnavailableError:
                continue
            except Exception as error:
                self.version_refused = True
                unforeseen = not isinstance(error, SegueError)
                logger.error(
                    "Version %s goes on serving. %s", self.release.version, error, exc_info=unforeseen
                )
            self._change_seen = change

    async def _swap(self) -> None:
        """The old release answers until the new one is ready in every way."""
        new = await asyncio.to_thread(self._open_release)
        await new.obey()
        await new.keep_users()
        await new.start()
        old, self.release = self.release, new
        self.version_refused = False
        if old.version in self._arms_versions() - {new.version}:
            await self.side.adopt(old)
        else:
            await old.stop()
        logger.info("Serving version %s.", new.version)

    def _open_release(self) -> Release:
        return Release(self._versions.current(), self._store, self._documents, self._settings, self.release)

    def _report(self, fault: str | None) -> None:
        if fault and not self.fault:
            logger.warning("The store cannot be used, so events are refused for now. %s", fault)
        elif self.fault and not fault:
            logger.info("The store is back.")
        self.fault = fault

"""A version as one worker serves it: its engine, its live memory and its users in the store."""

import asyncio

from app.bundle.parts import Bundle
from app.engine.engine import Engine
from app.live.follower import Follower
from app.settings import Settings
from app.store.interface import Store
from app.store.training_users import keep_users


class Release:
    def __init__(
        self, bundle: Bundle, store: Store, settings: Settings, before: "Release | None" = None
    ) -> None:
        self._bundle, self._store = bundle, store
        self.version = bundle.manifest.version
        self.users = bundle.manifest.trained_as or self.version
        """The name of its training users in the store. A refresh leaves them as they are."""
        self.engine = Engine(bundle)
        self.engine.warm_up()
        flooders = list(before.follower.memory.flooders) if before and before.follower else []
        self.follower: Follower | None = (
            Follower(self.engine, store, settings, flooders) if settings.live_events else None
        )
        self._following: asyncio.Task[None] | None = None

    async def keep_users(self) -> None:
        bundle = self._bundle
        count = len(bundle.histories.user_ids)
        await keep_users(self._store, self.users, bundle.manifest.created, count, bundle.user_histories)

    async def start(self) -> None:
        """Returns once live memory has caught up, unless the store is away."""
        if self.follower:
            await self.follower.warm_up()
            self._following = asyncio.create_task(self.follower.follow())

    async def stop(self) -> None:
        if self._following:
            self._following.cancel()
            await asyncio.wait([self._following])

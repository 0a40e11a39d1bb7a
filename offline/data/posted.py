"""The events that were posted to the service, from its archive and its log, for training and refreshing."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from typing import NamedTuple

import polars as pl

from app.engine.knowledge import SUPPORT
from app.errors import SegueError
from app.live.guard import Guard, Status
from app.settings import Settings
from app.store.backends import open_store
from app.store.events import LoggedEvent
from app.store.history import SAME_EVENT_GAP
from app.store.interface import StoreUnavailableError
from app.store.replay import Replay, Span
from offline.data.visitors import by_visitor, without_copies

COLUMNS = {"user_id": pl.String, "session_id": pl.String, "item_id": pl.String, "timestamp": pl.Int64}
NO_EVENTS = pl.DataFrame(schema=COLUMNS | {"type": pl.String})


class Joined(NamedTuple):
    events: pl.DataFrame
    """A column says which were `posted`."""
    log_position: int
    notes: list[str]


def has_service(settings: Settings) -> bool:
    return bool(settings.redis_url) or settings.database.is_file() or settings.archive.is_dir()


def replay(settings: Settings, span: Span, take: Callable[[list[LoggedEvent]], bool]) -> None:
    """Gives `take` the events, a page at a time, for as long as it returns True."""

    async def read() -> None:
        async with AsyncExitStack() as stack:
            store = await stack.enter_async_context(aclosing(open_store(settings))) if has_store else None
            if store:
                await store.check()
            async with aclosing(Replay(store, settings.archive, span).pages()) as pages:
                async for events in pages:
                    if not take(events):
                        break

    has_store = settings.redis_url or settings.database.is_file()
    if not has_service(settings):
        raise SegueError(
            f"No service keeps its events in {settings.data_dir}. "
            "Set SEGUE_DATA_DIR and SEGUE_REDIS_URL as they are for `segue serve`."
        )
    try:
        asyncio.run(read())
    except StoreUnavailableError as error:
        raise SegueError(f"The latest events cannot be read from the store. {error}") from error


def with_posted(events: pl.DataFrame, catalogue: pl.DataFrame | None, settings: Settings) -> Joined:
    """A file's events, and the posted ones that live memory would learn from and that the file lacks."""
    listed = [] if catalogue is None else catalogue["item_id"].to_list()
    statuses = dict.fromkeys(listed, Status.UNVISITED)
    statuses |= dict.fromkeys(events["item_id"].unique(), Status.VISITED)
    guard = Guard()
    schema = COLUMNS | {"source": pl.String}
    pages, read, position = [pl.DataFrame(schema=schema)], 0, 0

    def take(page: list[LoggedEvent]) -> bool:
        nonlocal read, position
        read, position = read + len(page), max(position, page[-1].position)
        admitted = (
            event for event in page if guard.admits(event, statuses.get(event.item_id, Status.UNLISTED))
        )
        rows = [(e.user_id, e.session_id, e.item_id, e.timestamp, e.source) for e in admitted]
        pages.append(pl.DataFrame(rows, schema, orient="row"))
        return True

    replay(settings, Span(), take)
    admitted = pl.concat(pages).remove(pl.col("source").is_in(guard.caught()))
    parts = (
        events.with_columns(posted=False),
        admitted.drop("source").with_columns(type=pl.lit("view"), posted=True),
    )
    # Together, since a login in either may tell whose a session of the other is.
    both = by_visitor(pl.concat(parts, how="diagonal"))
    is_supported = pl.col("sequence").n_unique().over("item_id") >= SUPPORT
    supported = both.filter("posted").filter(is_supported | pl.col("item_id").is_in(list(statuses)))
    new = _without_twins(supported, both.remove("posted")).with_columns(user_id=pl.when("is_user").then("id"))
    new = without_copies(new.sort("order").select(parts[0].columns), events)
    left_out = {
        "they went past what one visitor or address may teach": read - len(admitted),
        f"their item is in no file, and fewer than {SUPPORT} visitors had it": len(admitted) - len(supported),
        "the file has them too": len(supported) - len(new),
    }
    notes = [f"Read {read:,} posted events."]
    notes += [f"Posted events left out because {why}: {count:,}." for why, count in left_out.items() if count]
    return Joined(pl.concat([parts[0], new]), position, notes)


def _without_twins(posted: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """As in a stored history, each event of the file stands for one posted event of its visitor and item.

    That one was posted within the file's time, give or take what an export's clock may be out by.
    """
    time, key = pl.col("timestamp"), ["sequence", "item_id"]
    claims = events.group_by(key).agg(claims=pl.len(), since=time.min(), until=time.max())
    is_near = time.is_between(pl.col("since") - SAME_EVENT_GAP, pl.col("until") + SAME_EVENT_GAP)
    return (
        posted.join(claims, on=key, how="left", maintain_order="left")
        .with_columns(is_near=is_near.fill_null(True))
        .remove(pl.col("is_near") & (pl.col("is_near").cum_sum().over(key) <= pl.col("claims")))
    )

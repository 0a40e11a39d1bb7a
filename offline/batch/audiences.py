"""Whom or what the lists are for."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Protocol

import polars as pl

from app.release import Release
from app.store.history import Entry
from app.visitors import MAX_HISTORY
from offline.data.deleted import is_deleted
from offline.data.visitors import by_visitor

USER, SESSION, ITEM = "user_id", "session_id", "similar_to"


class Subject(NamedTuple):
    column: str
    """Which kind of id it has."""
    id: str
    history: list[Entry] | None = None
    """Given in place of the stored one."""


class Audience(Protocol):
    columns: Sequence[str]
    """Those that its subjects' ids go under."""
    is_looked_up: bool
    """Whether its histories come from the store."""

    def subjects(self, release: Release) -> Iterator[Subject]: ...


class EveryUser:
    columns: Sequence[str] = (USER,)
    is_looked_up = True

    def subjects(self, release: Release) -> Iterator[Subject]:
        return (Subject(USER, id) for id in release.user_ids)


class EveryItem:
    columns: Sequence[str] = (ITEM,)
    is_looked_up = False

    def subjects(self, release: Release) -> Iterator[Subject]:
        catalogue = release.engine.catalogue
        return (Subject(ITEM, catalogue.id(entry), []) for entry in catalogue.entries_after(None))


class NamedVisitors:
    is_looked_up = True

    def __init__(self, visitors: pl.DataFrame) -> None:
        self._visitors, self.columns = visitors, _columns(visitors)

    def subjects(self, release: Release) -> Iterator[Subject]:
        rows = self._visitors.select("is_user", "id").iter_rows()
        return (Subject(USER if is_user else SESSION, id) for is_user, id in rows)


class FiledHistories:
    is_looked_up = False

    def __init__(self, events: pl.DataFrame) -> None:
        self._events = by_visitor(events)
        self.columns = _columns(self._events)

    def subjects(self, release: Release) -> Iterator[Subject]:
        """A deleted visitor's history is empty."""
        is_kept = ~is_deleted(self._events, release.tombstones).alias("is_kept")
        entries = pl.col("timestamp").fill_null(0), "item_id", "type"
        rows = self._events.select("is_user", "id", is_kept, *entries).iter_rows()
        for (is_user, id), own in groupby(rows, itemgetter(0, 1)):
            history = [row[3:] for row in own if row[2]]
            yield Subject(USER if is_user else SESSION, id, history[-MAX_HISTORY:])


def _columns(visitors: pl.DataFrame) -> Sequence[str]:
    return [USER] * visitors["is_user"].any() + [SESSION] * (not visitors["is_user"].all())

"""What must change for the service's catalogue to agree with a file."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import orjson
import polars as pl
from pydantic import ValidationError

from app.api.schemas.common import describe
from app.api.schemas.items import PutItem
from app.catalogue.items import Change, Item
from app.catalogue.live import LiveCatalogue
from app.catalogue.values import plain
from app.errors import SegueError
from app.store.documents import Shelf

NOTHING = Change()
MISSING = Change(available=False, is_missing=True)

Changes = list[tuple[str, Change]]


class Differences(NamedTuple):
    added: Changes
    changed: Changes
    unchanged: int
    lacked: Changes
    """These would hide the available items that the file lacks."""


def compare(filed: pl.DataFrame, served: LiveCatalogue, shelf: Shelf) -> Differences:
    """It raises if `PUT /items` would refuse one of the changes."""
    entries = served.entries(filed["item_id"].to_list())
    added, changed = Changes(), Changes()
    for entry, (id, title, attributes) in zip(entries.tolist(), filed.iter_rows(), strict=True):
        if served.is_as_filed(entry, title, attributes):
            continue
        # This takes the availability out of the attributes.
        said = NOTHING.then(Change(title or None, None, orjson.loads(attributes)))
        is_new = not served.has(entry)
        change = _news(said, Item() if is_new else served.item(entry))
        if shelf[id] and Change.decode(shelf[id]).is_missing:
            change = replace(change, available=said.available is not False)
        if is_new or change != NOTHING:
            (added if is_new else changed).append((id, _checked(id, change)))
    available = served.is_available.nonzero()[0]
    lacked = available[~np.isin(available, entries)].tolist()
    unchanged = len(filed) - len(added) - len(changed)
    return Differences(added, changed, unchanged, [(served.id(entry), MISSING) for entry in lacked])


def _news(said: Change, item: Item) -> Change:
    """The part of what is `said` that is not so already."""
    held = {plain(name): value for name, value in item.attributes.items()}
    return Change(
        title=None if said.title == item.title else said.title,
        available=None if said.available == item.available else said.available,
        attributes={
            name: value for name, value in said.attributes.items() if _differs(value, held.get(plain(name)))
        },
    )


def _differs(a: Any, b: Any) -> bool:
    """To Python `True` is 1, but not to a filter."""
    return a != b or isinstance(a, bool) != isinstance(b, bool)


def _checked(id: str, change: Change) -> Change:
    fields = {"title": change.title, "available": change.available, "attributes": change.attributes}
    try:
        return PutItem.model_validate({"item_id": id, **fields}).change
    except ValidationError as error:
        raise SegueError(f"Nothing was imported, because of item {id!r}. {describe(error)}.") from None

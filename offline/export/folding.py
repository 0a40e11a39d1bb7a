"""Writing what a live memory has learned into a version."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from app.bundle.manifest import owner_hash
from app.bundle.parts import NOBODY, Bundle, Encoder, Memory
from app.engine.engine import Engine
from app.engine.runtime import SequenceEncoder
from app.learning.edges import ranges
from app.live.memory import LiveMemory
from app.live.ring import Ring
from app.visitors import MAX_HISTORY
from offline.data.sequences import Sequences
from offline.export.catalogue import items_of, with_items
from offline.export.memory import EncodedSequences, latest_lengths
from offline.export.spilling import spilled
from offline.settings import RuelSettings


def fold(bundle: Bundle, engine: Engine, memory: LiveMemory) -> Bundle:
    """The version that ranks as `engine` does with this live memory."""
    memory.publish()
    memory.encode(math.inf)
    known, ring, manifest = engine.knowledge, memory.ring, bundle.manifest
    if added := known.names.added_ids:
        items = pl.concat([items_of(bundle), pl.DataFrame({"item_id": added})], how="diagonal")
        bundle = with_items(bundle, items.fill_null(""))
    if manifest.latest_time is not None:
        latest = max(manifest.latest_time, int(ring.timestamps[ring.is_alive].max()))
        manifest = manifest.model_copy(update={"latest_time": latest})
    owner = partial(owner_hash, manifest.salt)
    users = {owner(session): owner(user) for session, user in memory.logins.pairs()}
    return replace(
        bundle,
        manifest=manifest,
        ruel=_settled(bundle.ruel, known.ruel),
        issr=_settled(bundle.issr, known.issr),
        standing=known.standing,
        graph=spilled(known.graph.whole()),
        memory=_joined(bundle.memory, ring, users)
        if memory.extends_index
        else _appended(bundle.memory, ring),
    )


def _settled(stored: Encoder, live: SequenceEncoder) -> Encoder:
    targets = live.targets.whole() if live.targets else None
    return spilled(replace(stored, vectors=live.vectors.whole(), targets=targets))


def _appended(stored: Memory, ring: Ring) -> Memory:
    """The index stays as it is. The live rows only record what each visitor has been counted for."""
    live = ring.where(ring.is_alive)
    live = live[ring.owners[live].argsort(kind="stable")]
    names = ("owners", "items", "timestamps", "states")
    return replace(stored, **{name: _column(name, stored, ring, live) for name in names})


def _joined(stored: Memory, ring: Ring, users: dict[int, int]) -> Memory:
    """Each visitor's live rows follow their stored ones. A session that logged in gives them to its user."""
    live, count = ring.where(ring.is_alive), len(stored.owners)
    owners, items, timestamps = (_column(n, stored, ring, live) for n in ("owners", "items", "timestamps"))
    owners[count:] = pl.Series(owners[count:]).replace(users).to_numpy()
    rows = (
        pl.DataFrame({"owner": owners, "time": timestamps})
        .with_row_index("row")
        .remove(owner=NOBODY)
        .with_columns(age=1 - pl.col("time").rank("ordinal") / pl.len())
        .filter(pl.int_range(pl.len(), 0, -1).over("owner") <= MAX_HISTORY)
        .sort(pl.col("row").min().over("owner"), "row")
    )
    order, starts = rows["row"].to_numpy(), rows["owner"].is_first_distinct().arg_true().to_numpy()
    bounds = np.r_[starts, len(rows)].astype(np.int64)
    every = Sequences(items[order], timestamps[order], rows["age"].to_numpy(), bounds, items.max() + 1)
    lengths = latest_lengths(every, every.lengths, RuelSettings.most_rows)

    # The states are most of a version, so they are copied only once, straight to their new places.
    kept = order[ranges(starts, lengths)]
    states, is_live = stored.states.take(kept, axis=0, mode="clip"), kept >= count
    states[is_live] = ring.states[live[kept[is_live] - count]]
    states = spilled(states)
    encoded = EncodedSequences(every.prefixes(lengths), owners[order[starts]], states)
    return encoded.memory(lengths, like=stored.index)[0]


def _column(name: str, stored: Memory, ring: Ring, live: np.ndarray) -> Any:
    return np.concatenate([getattr(stored, name), getattr(ring, name)[live]])

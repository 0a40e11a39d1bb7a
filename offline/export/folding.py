"""Making a version from another, and from a newer catalogue or what a live memory has learned."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from app.bundle.parts import NO_TIME, Bundle, Catalogue, Encoder, ItemGraph, Memory, Standing
from app.bundle.strings import Strings
from app.bundle.vocabulary import Vocabulary
from app.engine.engine import Engine
from app.engine.graph import Graph
from app.engine.runtime import SequenceEncoder
from app.live.memory import LiveMemory
from app.live.ring import Ring
from app.visitors import MAX_HISTORY
from offline.data.sequences import Sequences
from offline.export.lending import Lending
from offline.export.memory import EncodedSequences, latest_lengths
from offline.settings import RuelSettings


def with_catalogue(bundle: Bundle, catalogue: pl.DataFrame | None) -> Bundle:
    """With these titles and attributes, and vectors for the items that have no events.

    It is the same object if that changes nothing. An item that the file no longer has stays as it was.
    """
    old = _items(bundle)
    items = old if catalogue is None else _updated(old, catalogue)
    ranked = len(bundle.ruel.vectors)
    if len(items) == ranked and items.equals(old):
        return bundle

    bundle = _with_items(bundle, items)
    popularity = np.pad(bundle.graph.popularity, [(0, len(items) - ranked), (0, 0)])
    graph = _whole(Graph(bundle.graph, popularity))
    standing = (bundle.standing or Standing.of_trained(ranked)).extended(np.zeros(len(items) - ranked, bool))
    # A catalogue gives every item attributes, if only `{}`.
    standing = replace(standing, is_unlisted=standing.is_unlisted & (items["attributes"] == "").to_numpy())
    unconnected = np.flatnonzero(standing.is_borrowed & ~graph.totals.any(axis=1))
    lending = Lending.by_catalogue(bundle.vocabulary, bundle.catalogue, unconnected, graph, standing)
    ruel, issr = map(lending.encoder, (bundle.ruel, bundle.issr))
    return replace(bundle, ruel=ruel, issr=issr, graph=graph, standing=lending.standing)


def fold(bundle: Bundle, engine: Engine, memory: LiveMemory) -> Bundle:
    """The version that ranks as `engine` does with this live memory."""
    memory.publish()
    memory.encode(math.inf)
    known, ring, manifest = engine.knowledge, memory.ring, bundle.manifest
    added = pl.DataFrame({"item_id": known.names.added_ids}, {"item_id": pl.String})
    if manifest.latest_time is not None:
        latest = max(manifest.latest_time, int(ring.timestamps[ring.is_alive].max()))
        manifest = manifest.model_copy(update={"latest_time": latest})
    return replace(
        _with_items(bundle, pl.concat([_items(bundle), added], how="diagonal").fill_null("")),
        manifest=manifest,
        ruel=_settled(bundle.ruel, known.ruel),
        issr=_settled(bundle.issr, known.issr),
        standing=known.standing,
        graph=_whole(known.graph),
        memory=_joined(bundle.memory, ring, len(known.names))
        if memory.extends_index
        else _appended(bundle.memory, ring),
    )


def _items(bundle: Bundle) -> pl.DataFrame:
    columns = bundle.vocabulary.texts, bundle.catalogue.titles, bundle.catalogue.attributes
    values = [[column[row] for row in range(len(column))] for column in columns]
    return pl.DataFrame(values, dict.fromkeys(("item_id", "title", "attributes"), pl.String), orient="col")


def _updated(items: pl.DataFrame, catalogue: pl.DataFrame) -> pl.DataFrame:
    """A title that the file lacks is kept, and so are the attributes if it has no column for any."""
    given = catalogue.with_columns(pl.col("attributes").replace("{}", None))
    is_bare = pl.col("item_id").is_in(catalogue["item_id"].implode()) & (pl.col("attributes") == "")
    new = given.join(items, "item_id", "anti", maintain_order="left")
    both = pl.concat([items.update(given, "item_id"), new]).fill_null("")
    return both.with_columns(attributes=pl.when(is_bare).then(pl.lit("{}")).otherwise("attributes"))


def _with_items(bundle: Bundle, items: pl.DataFrame) -> Bundle:
    catalogue = Catalogue(Strings.of(items["title"]), Strings.of(items["attributes"]))
    return replace(bundle, vocabulary=Vocabulary.of(items["item_id"].to_list()), catalogue=catalogue)


def _whole(graph: Graph) -> ItemGraph:
    return replace(graph.part(range(len(graph.popularity))), trained_totals=graph.trained_totals)


def _settled(stored: Encoder, live: SequenceEncoder) -> Encoder:
    return replace(
        stored, vectors=live.vectors.whole(), targets=live.targets.whole() if live.targets else None
    )


def _columns(stored: Memory, ring: Ring, rows: np.ndarray) -> dict[str, Any]:
    names = ("owners", "items", "timestamps", "states")
    return {name: np.concatenate([getattr(stored, name), getattr(ring, name)[rows]]) for name in names}


def _appended(stored: Memory, ring: Ring) -> Memory:
    """The index stays as it is. The live rows only record what each visitor has been counted for."""
    live = ring.where(ring.is_alive)
    return replace(stored, **_columns(stored, ring, live[ring.owners[live].argsort(kind="stable")]))


def _joined(stored: Memory, ring: Ring, item_count: int) -> Memory:
    """Each visitor's live rows follow their stored ones."""
    columns = _columns(stored, ring, ring.where(ring.is_alive))
    rows = (
        pl.DataFrame({"owner": columns["owners"], "time": columns["timestamps"]})
        .with_row_index("row")
        .with_columns(age=pl.col("time").rank("ordinal", descending=True) / pl.len())
        .with_columns(
            age=pl.when(pl.col("time") == NO_TIME).then(2 - pl.col("row") / pl.len()).otherwise("age")
        )
        .filter(pl.int_range(pl.len(), 0, -1).over("owner") <= MAX_HISTORY)
        .sort(pl.col("row").min().over("owner"), "row")
    )
    order, starts = rows["row"].to_numpy(), rows["owner"].is_first_distinct().arg_true().to_numpy()
    bounds = np.r_[starts, len(rows)].astype(np.int64)
    items, timestamps, states = (columns[name][order] for name in ("items", "timestamps", "states"))
    sequences = Sequences(items, timestamps, rows["age"].to_numpy(), bounds, item_count)
    encoded = EncodedSequences(sequences, columns["owners"][order[starts]], states)
    return encoded.memory(latest_lengths(sequences, sequences.lengths, RuelSettings.most_rows), stored.index)[
        0
    ]

"""Reads a catalogue: the items' titles and attributes."""

from pathlib import Path

import polars as pl

from offline.reading.columns import CatalogueColumns, known_names, listed, match_columns, not_found
from offline.reading.formats import open_table
from offline.reading.ids import clean_ids
from offline.reading.rows import Reading, Rows
from offline.reading.source import UNICODE, Source

ENCODINGS = (*UNICODE, "ascii", "cp1252")
"""Given a free choice, chardet takes MovieLens's Latin-1 titles for Baltic ones.

Without ASCII it takes a plain sample for Windows-1252, which would garble any UTF-8 further on.
"""


def read_catalogue(path: Path, columns: CatalogueColumns = CatalogueColumns()) -> Reading:  # noqa: B008
    """One row an item, as `item_id`, `title` and `attributes`: a JSON object of the other columns."""
    source = Source(path, "items-", columns.items_encoding, ENCODINGS)
    chosen = {"id": columns.items_id_column, "title": columns.items_title_column}
    table = open_table(source, known_names(chosen))
    found = match_columns(source, table.names, chosen)
    id_option = source.option("id-column")
    if "id" not in found:
        raise not_found(source, table.names, {"item ids": id_option})
    attributes = [name for name in table.names if name not in found.values()]
    rows = Rows(source, table, found, attributes)
    if attributes:
        rows.note(f"Kept {listed(attributes)} as attributes.")
    if "title" not in found:
        rows.note(f"Found no titles. {source.option('title-column')} names a column.")

    clean_ids(rows, "id")
    fix = f"Choose another column with {id_option}."
    rows.drop(pl.col("id").is_null(), f"no id in '{found['id']}'", fix)
    # The last row wins, as it would if the rows were sent as updates one by one.
    rows.drop(~pl.col("id").is_last_distinct(), "an id that a later row repeats", fix)
    title = pl.col("title").str.normalize("NFC") if "title" in found else pl.lit(None, pl.String)
    return rows.reading(rows.frame.select(item_id="id", title=title, attributes="attributes"), "item")

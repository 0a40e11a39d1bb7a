"""Synthetic events, above all of visitors who walk round a ring of items, so the right answer is known."""

import numpy as np
import polars as pl

from offline.data.sequences import Sequences

ITEMS = 60
USERS = 200


def walks(users=USERS, items=ITEMS, lengths=(8, 20), noise=0.1, seed=0, prefix="u"):
    """Users go from item i(k) to i(k + 1), but jump with the chance `noise`, and never repeat."""
    generator = np.random.default_rng(seed)
    rows = []
    for user in range(users):
        item, seen = generator.integers(items), set()
        for _ in range(generator.integers(*lengths)):
            while item in seen:
                item = generator.integers(items)
            seen.add(item)
            rows.append((f"{prefix}{user}", f"i{item}", 1_700_000_000 + 60 * len(rows)))
            item = generator.integers(items) if generator.random() < noise else (item + 1) % items
    return pl.DataFrame(rows, schema=["user_id", "item_id", "timestamp"], orient="row")


def titles(items=ITEMS):
    return pl.DataFrame(
        {"item_id": [f"i{k}" for k in range(items)], "title": [f"Item {k}" for k in range(items)]}
    )


def table(**sequences):
    """Events with no times, from each user's items: `table(ann="a b", bob="b c")`."""
    rows = [(user, item) for user, items in sequences.items() for item in items.split()]
    return pl.DataFrame(rows, schema=["user_id", "item_id"], orient="row")


def as_read(events):
    """The same events, with every column that `read_events` gives."""
    absent = {"user_id": pl.String, "session_id": pl.String, "timestamp": pl.Int64}
    nulls = {name: pl.lit(None, kind) for name, kind in absent.items() if name not in events.columns}
    return events.with_columns(**nulls, type=pl.lit("view"))


def sequences_of(*lists):
    """`Sequences` of these rows of the vocabulary, each event newer than the one before."""
    items = np.array([item for items in lists for item in items], np.int32)
    bounds = np.cumsum([0, *map(len, lists)])
    return Sequences(
        items, np.arange(len(items)), np.linspace(1, 0, len(items)), bounds, int(items.max()) + 1
    )

"""Synthetic visitors who walk round a ring of items, so that the right recommendation is known."""

import numpy as np
import polars as pl

ITEMS = 60
USERS = 200


def walks(users=USERS, items=ITEMS, lengths=(8, 20), noise=0.1, seed=0, prefix="u"):
    """Events of users who go from item i(k) to i(k + 1), but jump with the chance `noise`, and never repeat."""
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

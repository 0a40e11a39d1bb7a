"""Leave-one-out accuracy, offline and through HTTP: `python -m benchmarks.leave_one_out EVENTS STORE`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import httpx
import polars as pl
import rich
from rich.table import Table

from app.bundle.versions import ModelStore
from app.engine.engine import Engine
from app.engine.query import MODELS, Query
from app.visitors import Visitor
from offline.evaluation.accuracy import accuracy, engine_accuracy
from offline.reading.events import read_events
from offline.train import train
from tests.servers import SERVER_KEY, SegueServer, bearer


def main(events: Path, store: Path, *, seed: int = 0) -> None:
    """Withhold each user's last item, run `segue train` on the rest, and rank the whole catalogue.

    Parameters
    ----------
    events
        A file of users' events.
    store
        A new folder for the trained version, which `benchmarks.serving` can then use.
    """
    if ModelStore(store).current_version():
        raise SystemExit(f"{store} already holds a version. Name a new folder.")
    ordered = read_events(events).frame.sort("timestamp", maintain_order=True)
    is_target = pl.col("user_id").is_last_distinct()
    known = ordered.filter(~is_target).select("user_id", "item_id")
    cases = known.group_by("user_id", maintain_order=True).agg(history="item_id")
    cases = cases.join(ordered.filter(is_target), on="user_id", maintain_order="left")
    targets = cases["item_id"].to_list()
    owned = [
        Query(h, exclude_seen=True, visitors=[Visitor("user", u)])
        for u, h in cases["user_id", "history"].rows()
    ]
    paths = {"user_id": owned, "history": [replace(query, visitors=()) for query in owned]}

    with TemporaryDirectory() as scratch:
        known.write_parquet(file := Path(scratch) / "events.parquet")
        train(file, seed=seed, store=store)
        engine = Engine(ModelStore(store).current())
        table = Table("model", "asked by", "HR@10, HTTP", "NDCG@10, HTTP", "NDCG@10, offline")
        with (
            SegueServer(store.resolve(), scratch) as server,
            httpx.Client(base_url=server.url, headers=bearer(SERVER_KEY)) as client,
        ):
            for model in MODELS:
                for path, plain in paths.items():
                    queries = [replace(query, model=model) for query in plain]
                    served = accuracy(_ask(client, queries), targets)
                    figures = served.hit_rate, served.ndcg, engine_accuracy(engine, queries, targets).ndcg
                    table.add_row(model, path, *(f"{figure:.5f}" for figure in figures))
    rich.print(f"Test accuracy on the last item of {len(targets):,} users:", table)


def _ask(client: httpx.Client, queries: list[Query]) -> Iterator[list[str]]:
    for query in queries:
        who = {"user_id": query.visitors[0].id} if query.visitors else {"history": query.history}
        answer = client.post("/recommend", json={**who, "model": query.model, "exclude_seen": True})
        yield [item["item_id"] for item in answer.raise_for_status().json()["items"]]


if __name__ == "__main__":
    cyclopts.run(main)

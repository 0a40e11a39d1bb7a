"""Writes the sessions and the links, whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from app.durable import sync
from app.errors import SegueError
from offline.destinations import unwritable

PARQUET = (".parquet", ".pq")
FORMULA = r"^[\s\x00-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20]"


def check_ids_survive(ids: pl.Series, out: Path) -> None:
    """Readers of CSV trim their cells and unify line breaks."""
    fragile = ids.filter(ids.str.contains(r"^\s|\s$|[\r\x1f]"))
    if len(fragile) and out.suffix.lower() not in PARQUET:
        raise SegueError(
            f"the catalogue's id {fragile[0]!r} would not survive in a CSV file. End --out in .parquet."
        )


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, alone in a folder for scratch work. It replaces `path` only if the block succeeds."""
    try:
        target = path.resolve()
        # Beside the target, a rename is atomic. The system's temporary folder may also be held in memory.
        with TemporaryDirectory(dir=target.parent, prefix=".segue-link-") as folder:
            draft = Path(folder) / f"draft{path.suffix.lower()}"
            yield draft
            sync(draft)
            draft.replace(target)
    except OSError as error:
        raise unwritable(path, error) from error


def write_sessions(parts: Iterable[pl.DataFrame], draft: Path) -> None:
    files = []
    for number, part in enumerate(parts):
        files.append(draft.with_name(f"part-{number}.arrow"))
        part.write_ipc(files[-1], compression="lz4")
    table = pl.scan_ipc(files, glob=False)
    if draft.suffix in PARQUET:
        table.sink_parquet(draft)
    else:
        table.sink_csv(
            draft,
            datetime_format="%Y-%m-%dT%H:%M:%S%.fZ",
            compression="gzip" if draft.suffix == ".gz" else "uncompressed",
            check_extension=False,
        )


def write_links(links: pl.DataFrame, ids: pl.Series, draft: Path) -> None:
    """Anybody can give a page a title, so one that a spreadsheet would run is marked as text."""
    title = pl.col("title")
    links.select(
        title=pl.when(title.str.contains(FORMULA)).then("'" + title).otherwise(title),
        item_id=ids.gather(links["item"]),
        score="score",
    ).write_csv(
        draft,
        float_precision=4,
        quote_style="non_numeric",
        compression="gzip" if draft.suffix == ".gz" else "uncompressed",
        check_extension=False,
    )

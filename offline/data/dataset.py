"""Joining the tables of events, browsing and catalogue into what training needs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from app.bundle.parts import NO_TIME, Catalogue, Histories
from app.bundle.strings import Strings
from app.bundle.vocabulary import Vocabulary
from app.visitors import MAX_HISTORY, Visitor
from app.weights import USUAL_WEIGHTS, Weights
from offline.data.interest import of_interest, weighed
from offline.data.sequences import Sequences
from offline.data.visitors import by_visitor, without_copies

RARE_REPEATS = 0.03
NO_CATALOGUE = pl.DataFrame(schema=dict.fromkeys(("item_id", "title", "attributes"), pl.String))

CODED = pl.Schema(dict.fromkeys(("user_id", "session_id", "item_id", "type"), pl.Categorical()))
"""As codes, the events' text takes a quarter of the memory in each copy that sorting and joining make."""


@dataclass(frozen=True)
class Dataset:
    vocabulary: Vocabulary
    catalogue: Catalogue
    sequences: Sequences
    """The site's own sequences, then the browsing."""
    own_count: int
    """How many of the sequences are the site's own."""
    visitors: list[Visitor]
    """One for each sequence."""
    histories: Histories
    latest_time: int | None
    """Of any event or browsing row, in microseconds since the epoch. None if the events have no times."""
    log_position: int
    """Of the last posted event that was read, or 0."""
    validation_tails: np.ndarray | None
    """[sequences] how many of each one's last events are to validate. None leaves the choice open."""
    notes: list[str]
    """What was left out in the joining, and why."""

    @property
    def repeats_are_rare(self) -> bool:
        """Whether the site's visitors seldom come back to an item. A reload is not a coming back.

        Each visitor's rate counts alike, so that no bot decides it.
        """
        sequences = self.sequences
        steps = sequences.followed(1) + 1
        moves = steps[sequences.items[steps] != sequences.items[steps - 1]]
        made, returns = (
            np.bincount(sequences.sequence_of[moves], weights, len(sequences))[: self.own_count]
            for weights in (None, ~sequences.is_first_visit[moves])
        )
        rates = returns[made > 1] / made[made > 1]  # It takes two moves to come back.
        return bool(rates.sum() <= RARE_REPEATS * len(rates))


def assemble(
    events: pl.DataFrame,
    catalogue: pl.DataFrame | None = None,
    browsing: pl.DataFrame | None = None,
    log_position: int = 0,
    weights: Weights = USUAL_WEIGHTS,
) -> Dataset:
    """From the frames of `offline.reading`. The events may say which of them `validates` or was `posted`."""
    notes: list[str] = []
    events = events.cast(CODED)
    wanted = _wanted(events, "Events", weights, notes)
    own = _in_sequences(wanted, "events", notes)
    listed = (NO_CATALOGUE if catalogue is None else catalogue).cast({"item_id": pl.Categorical})
    unlisted = len(own.select(pl.col("item_id").unique()).join(listed, on="item_id", how="anti"))
    if unlisted and catalogue is not None:
        notes.append(f"Items with events that are not in the catalogue, and so have no title: {unlisted:,}.")

    sources = [own]
    if browsing is not None:
        browsing = _wanted(browsing.cast(CODED), "Browsing rows", weights, notes)
        known = pl.concat([own["item_id"].unique(), listed["item_id"]])
        kept = browsing.filter(pl.col("item_id").is_in(known.implode()))
        if dropped := len(browsing) - len(kept):
            notes.append(
                f"Browsing rows dropped because neither events nor catalogue has their item: {dropped:,}."
            )
        new = without_copies(kept, events)
        if dropped := len(kept) - len(new):
            notes.append(f"Browsing rows dropped because the events have them too: {dropped:,}.")
        sources.append(_in_sequences(new, "browsing rows", notes))

    # Rows follow first appearance, never the ids' order, so that no tie is ever settled by an id.
    ranked = pl.concat([source["item_id"] for source in sources]).unique(maintain_order=True)
    ids = pl.concat([ranked, listed["item_id"]]).unique(maintain_order=True)
    rows = ids.to_frame().with_row_index("item")
    sources = [source.join(rows, on="item_id", maintain_order="left") for source in sources]
    listed = rows.join(listed, on="item_id", how="left", maintain_order="left").fill_null("")

    joined = weighed(pl.concat(sources, how="diagonal"), weights)
    firsts = joined.filter("starts_sequence")
    bounds = np.r_[joined["starts_sequence"].arg_true().to_numpy(), len(joined)].astype(np.int64)
    tails = None
    if "validates" in events:
        tails = np.add.reduceat(joined["validates"].fill_null(False).to_numpy(), bounds[:-1], dtype=np.int64)
    return Dataset(
        vocabulary=Vocabulary.of(ids.to_list()),
        catalogue=Catalogue(Strings.of(listed["title"]), Strings.of(listed["attributes"])),
        sequences=Sequences(
            _int32(joined["item"]),
            _times(joined),
            joined["age"].to_numpy(),
            bounds,
            len(ranked),
            joined["weight"].to_numpy(),
        ),
        own_count=int(own["starts_sequence"].sum()),
        visitors=[
            Visitor("user" if is_user else "session", id) for is_user, id in firsts["is_user", "id"].rows()
        ],
        histories=_histories(sources[0] if wanted is events else _with_dislikes(events, weights, rows)),
        log_position=log_position,
        latest_time=None if own["timestamp"].has_nulls() else joined.select(pl.max("timestamp")).item(),
        validation_tails=tails,
        notes=notes,
    )


def _in_sequences(events: pl.DataFrame, noun: str, notes: list[str]) -> pl.DataFrame:
    ordered = (
        by_visitor(events)
        .drop("user_id", "session_id")
        .with_columns(age=(1 - (pl.col("order") + 1) / pl.len()).cast(pl.Float32))
    )
    capped = _capped(ordered)
    if dropped := len(ordered) - len(capped):
        notes.append(f"Dropped {dropped:,} {noun}: only a visitor's latest {MAX_HISTORY:,} count.")
    return capped.with_columns(starts_sequence=pl.col("sequence").is_first_distinct())


def _wanted(events: pl.DataFrame, noun: str, weights: Weights, notes: list[str]) -> pl.DataFrame:
    wanted = of_interest(events, weights, noun.lower())
    if dropped := len(events) - len(wanted):
        notes.append(f"{noun} that do not count as interest, by their type or a dislike: {dropped:,}.")
    return wanted


def _with_dislikes(events: pl.DataFrame, weights: Weights, rows: pl.DataFrame) -> pl.DataFrame:
    """A user's stored history needs them, to keep those items out of the user's lists."""
    telling = by_visitor(weighed(events, weights)).filter(pl.col("weight") != 0)
    return _capped(telling.join(rows, on="item_id", maintain_order="left"))


def _capped(ordered: pl.DataFrame) -> pl.DataFrame:
    return ordered.filter(pl.int_range(pl.len(), 0, -1).over("sequence") <= MAX_HISTORY)


def _histories(events: pl.DataFrame) -> Histories:
    events = events.filter("is_user")
    if "posted" in events:  # The store has those already.
        events = events.remove("posted")
    events = events.with_columns(starts_sequence=pl.col("sequence").is_first_distinct())
    type_names = events["type"].unique(maintain_order=True)
    return Histories(
        user_ids=Strings.of(events.filter("starts_sequence")["id"]),
        bounds=np.r_[events["starts_sequence"].arg_true().to_numpy(), len(events)].astype(np.int64),
        items=_int32(events["item"]),
        timestamps=_times(events),
        types=_int32(events["type"].cast(pl.Enum(type_names.cast(pl.String))).to_physical()),
        type_names=Strings.of(type_names),
    )


def _times(events: pl.DataFrame) -> np.ndarray:
    return events["timestamp"].fill_null(NO_TIME).to_numpy()


def _int32(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Int32).to_numpy()

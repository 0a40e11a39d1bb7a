"""`Store.append` for SQLite, for all the batches that are waiting. append.sql does the work.

Python lets go of the interpreter at every step of a statement, and may be a while getting it back. So all
that needs the file's lock is one step, and no other worker's writes wait for this one's interpreter.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, count, islice

import orjson
from msgspec.structs import astuple

from app.store.events import SECOND, now
from app.store.interface import Addition, Retention, merges

ROWS_A_STATEMENT = 2_048

SLACK = 1e-4
"""A history may expire early by this share of its lifetime, which saves most events from renewing it."""

LAST_POSITION = "coalesce((SELECT seq FROM main.sqlite_sequence WHERE name = '{}'), 0)"
APPEND = f"INSERT INTO appending VALUES (?1, max(?1 - 1, {LAST_POSITION.format('log')}))"

STAGE_NAMES = "INSERT INTO named (place, name, lifetime) SELECT * FROM given"
STAGE_MERGES = "INSERT INTO merging SELECT * FROM given"
STAGE_EVENTS = """
    INSERT OR IGNORE INTO arrived
    SELECT column1, column2, column3, column4, nullif(column5, 0), column6, column7 FROM given"""


def prepare_appends(retention: Retention, database: sqlite3.Connection) -> None:
    lifetime = round(SECOND * retention.fingerprint)
    script = files("app.store").joinpath("append.sql").read_text()
    database.executescript(
        script.format(slack=SLACK, fingerprint_lifetime=lifetime, most_steps=retention.steps)
    )


def append(batches: list[list[Addition]], retention: Retention, database: sqlite3.Connection) -> list[int]:
    """Returns the number of new events in each. It is a transaction of its own."""
    additions = list(chain(*batches))
    lifetimes = retention.lifetimes(additions)
    places = dict(zip(lifetimes, count(1)))
    names = [(places[name], name, round(SECOND * seconds)) for name, seconds in lifetimes.items()]
    database.executescript("DELETE FROM named; DELETE FROM merging; DELETE FROM arrived")
    _insert(database, STAGE_NAMES, names)
    _insert(database, STAGE_MERGES, [(places[session], places[user]) for session, user in merges(additions)])
    _insert(database, STAGE_EVENTS, list(_rows(additions, places)))
    database.execute(APPEND, [now()])
    [(logged,)] = database.execute("SELECT json_group_array(place) FROM arrived")
    are_new = map(set(orjson.loads(logged)).__contains__, count(1))
    return [sum(islice(are_new, len(batch))) for batch in batches]


def append_exposures(records: Sequence[bytes], database: sqlite3.Connection) -> None:
    [(last,)] = database.execute(f"SELECT {LAST_POSITION.format('exposures')}")
    _insert(
        database, "INSERT INTO exposures SELECT * FROM given", list(enumerate(records, max(now(), last + 1)))
    )


def _rows(additions: list[Addition], places: dict[str, int]) -> Iterable[tuple]:
    """With no None or bytes, which take several times as long to bind as the other types."""
    for place, (record, timestamp, ending, fingerprint, histories) in enumerate(map(astuple, additions), 1):
        first, second = places[histories[0]], places[histories[1]] if len(histories) > 1 else 0
        yield place, record.decode(), timestamp, ending, bytearray(fingerprint or b"") or 0, first, second


def _insert(database: sqlite3.Connection, statement: str, rows: Sequence[tuple]) -> None:
    """The rows are the table `given`. No row's first value is 0, which marks the padding."""
    for start in range(0, len(rows), ROWS_A_STATEMENT):
        part, width = rows[start : start + ROWS_A_STATEMENT], len(rows[0])
        size = 1 << (len(part) - 1).bit_length()  # Padded, so that few statements need to be compiled.
        database.execute(
            _with_given(statement, width, size), [*chain(*part), *[0] * (width * (size - len(part)))]
        )


@cache
def _with_given(statement: str, width: int, size: int) -> str:
    blanks = ",".join([f"({','.join('?' * width)})"] * size)
    return f"WITH given AS (SELECT * FROM (VALUES {blanks}) WHERE column1) {statement}"

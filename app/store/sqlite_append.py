"""`Store.append` for SQLite, for all the batches that are waiting.

Each statement takes all their rows at once. Python lets go of the interpreter at every step of a statement,
and may be a while getting it back, with every other worker's writes held up meanwhile.
"""

import sqlite3
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from typing import Any

import orjson

from app.store.events import SECOND, now
from app.store.interface import Addition, Retention, merges

ROWS_A_STATEMENT = 2_048

SLACK = 1e-4
"""A history may expire early by this share of its lifetime, which saves most events from renewing it."""

FIND_VISITORS = """
    SELECT json_group_array(json_array(column1, number, expires))
    FROM given CROSS JOIN visitors ON visitor = column2"""
DROP_VISITORS = "DELETE FROM visitors WHERE number IN given"
PUT_VISITORS = """
    INSERT INTO visitors SELECT * FROM given WHERE true
    ON CONFLICT (visitor) DO UPDATE SET expires = excluded.expires"""
FIND_FINGERPRINTS = """
    SELECT json_group_array(found) FROM (
        SELECT lower(hex(fingerprint)) AS found FROM steps
        WHERE number IN (SELECT column1 FROM given) AND fingerprint_expires > ?1
            AND fingerprint IN (SELECT column2 FROM given)
        UNION ALL
        SELECT fingerprint FROM given CROSS JOIN fingerprints ON fingerprint = lower(hex(column2))
        WHERE expires > ?1)"""
ADD_TO_LOG = "INSERT INTO {} SELECT * FROM given"
ADD_STEPS = "INSERT INTO steps SELECT * FROM given"
MERGE_HISTORIES = """
    INSERT OR IGNORE INTO steps (number, timestamp, position, ending)
    SELECT column2, timestamp, position, ending FROM given CROSS JOIN steps ON number = column1"""
FIND_OVERFULL = """
    SELECT json_group_array(column1) FROM given
    WHERE (SELECT 1 FROM steps WHERE number = column1 LIMIT 1 OFFSET ?1)"""
CAP_HISTORY = """
    DELETE FROM steps WHERE number = ?1 AND (timestamp, position) <= (
        SELECT timestamp, position FROM steps WHERE number = ?1
        ORDER BY timestamp DESC, position DESC LIMIT 1 OFFSET ?2)"""


def append(batches: list[list[Addition]], retention: Retention, database: sqlite3.Connection) -> list[int]:
    """Returns the number of new events in each."""
    additions, at = list(chain(*batches)), now()
    numbers = _renew(database, retention.lifetimes(additions), at)
    marks = [(numbers[each.histories[0]], each.fingerprint) for each in additions if each.fingerprint]
    seen = set(map(bytes.fromhex, _run(database, FIND_FINGERPRINTS, marks, at)))
    fresh = [[each for each in batch if _is_new(each.fingerprint, seen)] for batch in batches]

    logged = list(chain(*fresh))
    start = add_to_log("log", [each.record for each in logged], database)
    steps, expires = [], at + round(SECOND * retention.fingerprint)
    for position, (_, timestamp, ending, fingerprint, (first, *others)) in enumerate(logged, start):
        steps.append((numbers[first], timestamp, position, ending, fingerprint, fingerprint and expires))
        steps += [(numbers[name], timestamp, position, ending, None, None) for name in others]
    _run(database, ADD_STEPS, steps)
    _run(
        database, MERGE_HISTORIES, [(numbers[session], numbers[user]) for session, user in merges(additions)]
    )
    overfull = _run(database, FIND_OVERFULL, list(zip(numbers.values())), retention.steps)
    database.executemany(CAP_HISTORY, [(number, retention.steps) for number in overfull])
    return list(map(len, fresh))


def add_to_log(table: str, records: Sequence[bytes], database: sqlite3.Connection) -> int:
    """Returns the position of the first."""
    last = database.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [table]).fetchone()
    start = max(now(), last[0] + 1 if last else 0)
    _run(database, ADD_TO_LOG.format(table), list(enumerate(records, start)))
    return start


def _renew(database: sqlite3.Connection, lifetimes: dict[str, float], at: int) -> dict[str, int]:
    """Starts these lifetimes again, but revives no history that awaits the sweep. Returns their numbers."""
    found = {place: row for place, *row in _run(database, FIND_VISITORS, list(enumerate(lifetimes)))}
    (last,) = database.execute("SELECT coalesce(max(number), 0) FROM visitors").fetchone()
    numbers, renewed, unused = {}, [], count(last + 1)
    for place, (name, seconds) in enumerate(lifetimes.items()):
        numbers[name], expires = found.get(place) or (next(unused), at)
        lifetime = round(SECOND * seconds)
        if not (1 - SLACK) * lifetime < expires - at <= lifetime:
            renewed.append((name, at + lifetime, numbers[name]))
    _run(database, DROP_VISITORS, [(number,) for number, expires in found.values() if expires <= at])
    _run(database, PUT_VISITORS, renewed)
    return numbers


def _is_new(fingerprint: bytes | None, seen: set[bytes]) -> bool:
    """From now on it counts as seen."""
    if fingerprint is None:
        return True
    is_new = fingerprint not in seen
    seen.add(fingerprint)
    return is_new


def _run(database: sqlite3.Connection, statement: str, rows: Sequence[tuple], value: int = 0) -> list[Any]:
    """The rows are the table `given`, and the value is ?1. A statement that answers gives one JSON array."""
    found = []
    for start in range(0, len(rows), ROWS_A_STATEMENT):
        part, width = rows[start : start + ROWS_A_STATEMENT], len(rows[0])
        size = 1 << (len(part) - 1).bit_length()  # Padded, so that few statements need to be compiled.
        values = [value, *chain(*part), *[None] * (width * (size - len(part)))]
        for (array,) in database.execute(_with_given(statement, width, size), values):
            found += orjson.loads(array)
    return found


@cache
def _with_given(statement: str, width: int, size: int) -> str:
    blanks = ",".join([f"({','.join('?' * width)})"] * size)
    given = f"SELECT * FROM (VALUES {blanks}) WHERE column1 NOT NULL"
    return f"WITH first AS (SELECT ?1), given AS ({given}) {statement}"

"""The same events, however they were saved, and files that cannot be read at all."""

import csv
import gzip
import io
import json
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.errors import SegueError
from offline.reading import source
from offline.reading.events import read_events

CLEAN = "user_id,item_id,timestamp\n1,é,1700000060\n2,007,1700000030\n"
EXPECTED = [("1", None, "é", 1700000060_000000, "view"), ("2", None, "007", 1700000030_000000, "view")]
RECORDS = [
    {"user_id": 1, "item_id": "é", "timestamp": 1700000060},
    {"user_id": 2, "item_id": "007", "timestamp": 1700000030},
]
quick = settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def parquet(data):
    file = io.BytesIO()
    pl.DataFrame(data).write_parquet(file)
    return file.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


SPELLINGS = {
    **{f"separator {each!r}": CLEAN.replace(",", each) for each in [",", ";", "\t", "|", "::", ", "]},
    **{f"line end {each!r}": CLEAN.replace("\n", each) for each in ["\r\n", "\r", ",\n", "\n \n,,\n"]},
    **{each: CLEAN.encode(each) for each in ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"]},
    "quoted": '"user_id", "item_id", "timestamp"\n"1", "é", "1700000060"\n"2", "007", "1700000030"',
    "title": "Sales, by user\nuser,admin\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "total": CLEAN + "Total,7,3400000090\n",
    "footer": CLEAN + "(2 rows)\n",
    "two files joined": CLEAN.replace("\n2,", "\n\ufeffuser_id,item_id,timestamp\n2,"),
    "pandas index": ",user_id,item_id,timestamp\n0,1,é,1700000060\n1,2,007,1700000030\n",
    "JSON Lines": "\n" + json_lines(RECORDS) + "\n",
    "Parquet": parquet(RECORDS),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_events(events, spelling, pack):
    content = SPELLINGS[spelling]
    frame = events(pack(content if isinstance(content, bytes) else content.encode())).frame
    assert frame.rows() == EXPECTED
    assert frame.dtypes == [pl.String, pl.String, pl.String, pl.Int64, pl.String]


cell = st.text('ab7é×東 ,;|"\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@quick
@given(
    st.lists(st.tuples(cell, cell), min_size=1, max_size=12), st.sampled_from(",;\t|"), st.integers(20, 60)
)
def test_written_cells_come_back_wherever_blocks_end(events, monkeypatch, rows, separator, block):
    monkeypatch.setattr(source, "BLOCK", block)
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("user_id", "item_id"), *rows])
    assert events(file.getvalue()).frame.select("user_id", "item_id").rows() == rows


PIECES = [
    "user_id",
    "item_id",
    "time",
    ",",
    ",",
    "\t",
    "::",
    "\n",
    "\n",
    '"',
    "1",
    "NA",
    "{",
    "}",
    ":",
    "1e99",
    "\0",
]


@quick
@given(st.sampled_from(["", "user,item,time\n", '{"user":1,"item":2}\n']), st.lists(st.sampled_from(PIECES)))
def test_a_jumble_is_read_or_refused_but_never_crashes(events, start, pieces):
    try:
        frame = events(start + "".join(pieces)).frame
    except SegueError as error:
        assert "export.txt" in str(error)
    else:
        assert frame.height and not frame["item_id"].has_nulls()


def test_a_quote_inside_a_cell_is_text(events):
    frame = events('user,item\n1,12" single\n2,7" single\n').frame
    assert frame["item_id"].to_list() == ['12" single', '7" single']


def test_rows_are_numbered_as_in_an_editor(events, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 20)
    reading = events('Title\n\nuser,item\n1,"two\nlines"\n\n2,b\n3,c,d\n4,e\n')
    assert "Dropped 1 row with more than 2 cells (row 8)." in reading.summary()


def test_utf8_that_starts_after_the_sample_is_still_utf8(events, monkeypatch):
    monkeypatch.setattr(source, "ENCODING_SAMPLE", 12)
    assert events(CLEAN).frame.rows() == EXPECTED


def test_a_declared_encoding_is_used(events):
    assert events("user,item\n1,Война\n".encode("cp1251"), encoding="cp1251").frame["item_id"][0] == "Война"


def test_a_json_key_may_first_appear_late(events, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 2_000)
    records = [{"session_id": "s", "item_id": 1, "extra": {"a": [1]}}] * 300 + [
        {"user_id": 5, "item_id": "{x}"}
    ]
    assert events(json_lines(records)).frame.row(-1) == ("5", None, "{x}", None, "view")


def test_parquet_times_keep_their_zone(events):
    noon = pl.Series(
        [datetime(2024, 1, 1, 12, tzinfo=ZoneInfo("Asia/Tokyo"))], dtype=pl.Datetime("ns", "Asia/Tokyo")
    )
    assert events(parquet({"user": [1], "item": [2], "ts": noon})).frame["timestamp"][0] == 1704078000_000000


def test_brackets_in_a_path_are_not_a_pattern(write):
    assert read_events(write(parquet(RECORDS), "events [1].parquet")).frame.rows() == EXPECTED


UNUSABLE = {
    "the file is empty": " \n\n",
    "no rows below the header": "user_id,item_id\n",
    "Excel workbook": b"PK\x03\x04....",
    "gzip data is damaged": gzip.compress(CLEAN.encode())[:-12],
    "Parquet data cannot be read": parquet(RECORDS)[:-20],
    "row 3: a quote opens a cell": 'user,item\n1,a\n2,"b\n3,c\n',
    "row 2: more than 2 cells, in 3 of 4 rows": "user,item\n1,a,b\n2,a,b\n3,a,b\n4,a\n",
    "row 3: invalid JSON": json_lines(RECORDS) + '{"user_id": ',
    "row 1: invalid JSON": "// export\n" + json_lines(RECORDS),
    "row 1: this is not a JSON object": json.dumps(RECORDS),
    "row 1: 'item' holds lists": '{"user": 1, "item": [1, 2]}',
    "column 'item' holds lists": parquet({"user": [1], "item": [[1, 2]]}),
    "nested over 100 levels": '{"user": 1, "item": 2, "x": ' + "[" * 500 + "]" * 500 + "}",
    "over 2,000 columns": "user,item" + ",x" * 2_000 + "\n1,2\n",
    "row 2: the line has over 4,000,000 characters": "user,item\n1," + "x" * 4_000_000,
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_an_unusable_file_is_refused_with_its_cause(refusal, cause):
    assert cause in refusal(UNUSABLE[cause])


@pytest.mark.parametrize("encoding", ["utf-8", "no-such-encoding"])
def test_a_wrong_encoding_names_the_option(refusal, encoding):
    assert "--encoding" in refusal(CLEAN.encode("cp1252"), encoding=encoding)


@pytest.mark.parametrize(("name", "cause"), [("absent.csv", "No such file"), ("", "this is a folder")])
def test_a_wrong_path_is_refused(tmp_path, name, cause):
    with pytest.raises(SegueError, match=cause):
        read_events(tmp_path / name)

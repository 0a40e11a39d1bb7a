"""Which column is which, what an id is, and the account of what was dropped."""

import io
import json

import polars as pl
import pytest

from app.errors import SegueError
from app.visitors import MAX_ID_LENGTH
from offline.reading.events import read_events

AWKWARD_IDS = ["7", "007", "0", "NA", "9007199254740993", "a/b", "é", "7.0", "1e5"]


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId,timestamp,type",
        "user_id:token,item_id:token,timestamp:float,type:token",
        "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE",
        "user_id,item_id,datetime,action",
        "user_id,item_id,last_watch_dt,type",
        "visitorid,itemid,timestamp,event",
        "Customer ID ,Product ID,Event Time,Event Name",
    ],
)
def test_usual_names_are_known(events, header):
    frame = events(f"{header}\nu,i,1700000000, AddToCart\nu,j,1700000001,\n").frame
    assert frame.rows() == [
        ("u", None, "i", 1700000000_000000, "addtocart"),
        ("u", None, "j", 1700000001_000000, "view"),
    ]


@pytest.mark.parametrize("line", ["1::0054890::9::881250949", "1\t0054890\t3.5\t881250949\t"])
def test_movielens_needs_no_header(events, line):
    assert events(line).frame.rows() == [("1", None, "0054890", 881250949_000000, "view")]


def test_other_headerless_files_need_positions(events, refusal):
    amazon = "B000123,A3XYZ,5.0,1380000000\nB000456,A3XYZ,4.0,1380000001\n"
    assert "no header row" in refusal(amazon)
    frame = events(amazon, item_column="1", user_column="2").frame
    assert frame.select("user_id", "item_id").rows() == [("A3XYZ", "B000123"), ("A3XYZ", "B000456")]


@pytest.mark.parametrize(("user", "item"), [("kunde", "ARTIKEL"), ("1", "2")])
def test_an_unfamiliar_header_is_not_an_event(events, user, item):
    frame = events("Umsatz;\nKunde;Artikel\n1;a\n2;b\n", user_column=user, item_column=item).frame
    assert frame.select("user_id", "item_id").rows() == [("1", "a"), ("2", "b")]


def test_words_without_a_header_are_all_events(events):
    frame = events("ann,dune\nbob,1984\ncy,emma\n", user_column="1", item_column="2").frame
    assert frame["user_id"].to_list() == ["ann", "bob", "cy"]


def test_an_option_takes_its_column_from_the_usual_role(events):
    frame = events("user_id,item_id\n1,a\n", session_column="user_id").frame
    assert frame.row(0) == (None, "1", "a", None, "view")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("user,thing\n1,2\n", {}, "among 'user', 'thing'. Give a name or a position with --item-column"),
        ("who,item\n1,2\n", {}, "--user-column or --session-column"),
        ("user,item\n1,2\n", {"time_column": "when"}, "no column 'when'. Give --time-column one of"),
        ("user,item\n1,2\n", {"item_column": "0"}, "a position from 1 to 2"),
        ("user,item\n1,2\n", {"item_column": "1", "user_column": "user"}, "two options name column 'user'"),
        ("user,item,item\n1,2,3\n", {}, "the same name"),
        ("user,item\n1,\n", {}, "row 2: no id in 'item'"),
        (
            "user,item\n1,5\n1,9.78014E+12\n",
            {},
            "row 3: the id 9.78014E+12 in column 'item' was saved as a rounded",
        ),
    ],
)
def test_doubtful_columns_are_refused(refusal, content, options, expected):
    assert expected in refusal(content, **options)


def test_messages_name_the_options_of_the_file_at_hand(write):
    with pytest.raises(SegueError, match="--browsing-item-column"):
        read_events(write("session,page\n1,2\n"), option_prefix="browsing-")


@pytest.mark.parametrize("visitor", ["user_id", "session_id"])
def test_awkward_ids_are_distinct_and_unchanged(events, visitor):
    reading = events(f"{visitor},item_id\n" + "".join(f"{id},{id}\n" for id in AWKWARD_IDS))
    assert reading.frame["item_id"].to_list() == reading.frame[visitor].to_list() == AWKWARD_IDS
    assert any(line.startswith("Kept 'NA' in 'item_id' (1 row) as an id.") for line in reading.summary())


def test_a_placeholder_is_no_visitor_where_the_other_column_can_stand_in(events):
    reading = events("session_id,user_id,item_id\ns,NA,NA\n\\N,u,b\nnull,NULL,c\n")
    assert reading.frame.select("session_id", "user_id", "item_id").rows() == [
        ("s", None, "NA"),
        (None, "u", "b"),
    ]
    assert "Dropped 1 row with no id in 'user_id' or 'session_id' (row 4)." in reading.summary()


@pytest.mark.parametrize("user", ["user_id", "uid"])
@pytest.mark.parametrize("anonymous", ["anonymous_id", "user_pseudo_id", "ga_session_id", "visitor_id"])
def test_an_anonymous_id_beside_the_user_is_the_session(events, user, anonymous):
    frame = events(f"{anonymous},{user},item_id\nA,,1\nB,5,2\n").frame
    assert frame.select("session_id", "user_id").rows() == [("A", None), ("B", "5")]


def test_dropping_anonymous_rows_names_the_option_that_keeps_them(events):
    assert "--session-column" in " ".join(events("cookie,user_id,item_id\nA,,1\nB,5,2\n").summary())


def sessions_of(users):
    return "user_id,session_id,item_id\n" + "".join(f"{user},s{n},a\n" for n, user in enumerate(users))


@pytest.mark.parametrize("guest", ["0", "-1", "00000000-0000-0000-0000-000000000000"])
def test_guests_who_share_a_stand_in_id_stay_apart(events, guest):
    reading = events(sessions_of([guest] * 12 + ["1", "2"]))
    assert reading.frame["user_id"].to_list() == [None] * 12 + ["1", "2"]
    assert reading.summary()[2] == f"Read '{guest}' in 'user_id' (12 sessions) as no user."
    assert "stands for guests" not in " ".join(reading.summary())


def test_user_0_is_a_user_if_about_as_busy_as_others(events):
    assert events(sessions_of("000112")).frame["user_id"].to_list() == list("000112")


def test_another_user_with_most_of_the_sessions_is_kept_and_pointed_out(events):
    reading = events(sessions_of(["web"] * 12 + ["1", "2"]))
    assert not reading.frame["user_id"].has_nulls()
    assert reading.summary()[2].startswith("'web' in 'user_id' has 12 of the 14 sessions.")


def test_json_integers_mean_their_decimal_strings(events):
    ids = [7, "007", 0, 9007199254740993, 2**64 + 1]
    lines = "\n".join(json.dumps({"user": 1, "item": id}) for id in ids)
    assert events(lines).frame["item_id"].to_list() == [str(id) for id in ids]


def test_parquet_numbers_mean_their_decimal_strings(events):
    file = io.BytesIO()
    pl.DataFrame(
        {"user": [12.0, float("nan")], "session": [1, 2], "item": [9007199254740993, 0]}
    ).write_parquet(file)
    frame = events(file.getvalue()).frame
    assert frame.select("user_id", "item_id").rows() == [("12", "9007199254740993"), (None, "0")]


def test_the_summary_accounts_for_every_row(events, tmp_path):
    longest = "x" * MAX_ID_LENGTH
    reading = events(
        f"user;item;ts;price\n1;{longest};1700000000;1\n1;{longest}x;1;1\n2;;1;1\n3;;1;1\n4;b;soon;1\n"
    )
    assert reading.summary() == [
        f"Read 1 event from {tmp_path / 'export.txt'} (utf-8, separated by semicolons).",
        "Took 'user' as user, 'item' as item, 'ts' as time.",
        "Ignored 'price'.",
        "Dropped 1 row with an id of over 512 characters in 'item' (row 3).",
        "Dropped 2 rows with no id in 'item' (rows 4, 5).",
        "Dropped 1 row with a missing or unreadable time in 'ts', such as 'soon' (row 6).",
        "Times run from 2023-11-14 22:13:20 to 2023-11-14 22:13:20 UTC.",
    ]


def test_events_stay_in_file_order(events):
    frame = events("user,item,ts\n2,z,1700000060\n1,a,1700000030\n2,m,1700000001\n1,b,1700000001\n").frame
    assert frame["item_id"].to_list() == ["z", "a", "m", "b"]
    assert frame.sort("timestamp", maintain_order=True)["item_id"].to_list() == ["m", "b", "a", "z"]

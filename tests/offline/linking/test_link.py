"""The command, from files to files."""

import csv
import errno
from pathlib import Path

import polars as pl
import pytest

from app.cli import cli
from app.errors import SegueError
from offline.linking import outputs, spill
from offline.reading import source, streamed
from offline.reading.events import read_events

IDS = ["007", "NA", "a/b", '=x,"é"', "9007199254740993", "-1"]
TITLES = [f"{name} (1995)" for name in ("Heat", "Casino", "Toy Story", "Jumanji", "Sabrina", "Nixon")]
START = 1_700_000_000


def visit(visitor, start=START, titles=TITLES, **columns):
    times = [f"{start + 60 * step}.25" for step in range(len(titles))]
    return pl.DataFrame({"visitor_id": visitor, "timestamp": times, "title": titles, **columns})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"item_id": IDS, "title": TITLES}).write_csv("items.csv")

    def run(log, *options, out="sessions.csv", items="items.csv"):
        log.write_csv("log.csv")
        command, arguments, _ = cli.parse_args(["link", "log.csv", "--items", items, "--out", out, *options])
        command(*arguments.args, **arguments.kwargs)
        return read_events(Path(out)).frame

    return run


@pytest.mark.parametrize("out", ["sessions.csv", "sessions.csv.gz", "sessions.parquet"])
def test_train_reads_back_the_ids_and_times(run, out):
    log = pl.concat([visit("ann"), visit("ann", START + 86_400), visit("bob", titles=TITLES[:4])])
    sessions = run(log.reverse(), out=out)
    assert sessions["item_id"].to_list() == IDS * 2
    assert sessions["session_id"].to_list() == ["b1"] * 6 + ["b2"] * 6
    assert sessions["timestamp"][1] == (START + 60) * 10**6 + 250_000
    assert {path.name for path in Path().iterdir()} == {"items.csv", "log.csv", out}


def test_many_batches_and_buckets_give_the_same_files(run, monkeypatch):
    log = pl.concat(visit(f"v{n}", START + n // 2, TITLES[n % 2 :]) for n in range(12))
    whole, links = run(log, "--links", "links.csv"), Path("links.csv").read_text()
    monkeypatch.setattr(source, "BLOCK", 400)
    monkeypatch.setattr(streamed, "BATCH_BYTES", 1)
    monkeypatch.setattr(spill, "BYTES_A_BUCKET", 500)
    assert run(log.sample(fraction=1, shuffle=True, seed=0), "--links", "links.csv").equals(whole)
    assert Path("links.csv").read_text() == links
    assert len(whole) == 66


@pytest.mark.parametrize("pattern", ["/p/{item_id}", r"/p/([^?]+)"])
def test_an_id_in_the_url_decides(run, pattern, capsys):
    paths = ["p/a%2Fb?ref=1", "p/NA", "p/unlisted", "about", "p/-1", "p/007"]
    sessions = run(
        visit("ann", url=[f"https://shop.example/{path}" for path in paths]), "--url-pattern", pattern
    )
    assert sessions["item_id"].to_list() == ["a/b", "NA", IDS[3], "-1", "007"]
    assert "Left 1 page unlinked for an id that is not in the catalogue" in capsys.readouterr().out


def test_ids_need_no_titles(run):
    pl.DataFrame({"item_id": IDS, "price": 1}).write_csv("bare.csv")
    log = visit("ann", sku=[None, *IDS[1:]]).drop("title")
    assert run(log, "--item-column", "sku", items="bare.csv")["item_id"].to_list() == IDS[1:]


def test_titles_stay_text_in_the_links_and_the_terminal(run, capsys):
    titles = ["=1+1", "@SUM(A1)", "-2", "+3", "plain", "[red]:smile: \x1b[2J\nodd"]
    run(visit("ann", titles=titles, item_id=[*IDS[:5], None]), "--links", "links.csv")
    with Path("links.csv").open(newline="", encoding="utf-8") as file:
        links = {row["title"]: row["item_id"] for row in csv.DictReader(file)}
    assert links == dict(zip(["'=1+1", "'@SUM(A1)", "'-2", "'+3", "plain"], IDS, strict=False))
    assert "1  [red]:smile:  [2J odd\n" in capsys.readouterr().out


def test_the_report_counts_each_stage(run, capsys):
    agents = {"ann": "Mozilla/5.0 (Linux; Android 10; CUBOT X30)", "spider": "Mozilla/5.0 (Googlebot/2.1)"}
    run(
        pl.concat(visit(name, titles=[*TITLES, "Log in"], user_agent=agent) for name, agent in agents.items())
    )
    shown = " ".join(capsys.readouterr().out.split())
    assert "Linked 6 of 7 distinct pages to 6 items" in shown
    assert "with their views: 2 Log in" in shown
    assert "In the log 14 views 2 visitors Without bots 7 views 1 visitor Of linked pages 6 views" in shown
    assert "Longer than 4 6 views 1 session" in shown


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--links", "log.csv"], "would overwrite"),
        (["--links", "./items.csv"], "would overwrite"),
        (["--links", "sessions.csv"], "would overwrite"),
        (["--links", "nowhere/links.csv"], "nowhere/links.csv cannot be written"),
        (["--links", "."], "is a folder"),
        (["--threshold", "90"], "--threshold must be"),
        (["--gap-hours", "nan"], "--gap-hours must be"),
        (["--url-pattern", "/p/"], "does not mark one id"),
        (["--url-pattern", "/p/("], "does not mark one id"),
        (["--url-pattern", "/p/{id}"], "no column of URLs"),
        (["--longer-than", "6"], "no session is long enough"),
        (["--max-per-day", "2"], "every visitor looks like a bot"),
        (["--threshold", "1"], "no page was linked"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_old_output(run, options, cause):
    Path("sessions.csv").write_text("old")
    with pytest.raises(SegueError, match=cause):
        run(visit("ann"), *options)
    assert Path("sessions.csv").read_text() == "old"
    assert len(list(Path().iterdir())) == 3


def test_a_full_disk_leaves_the_old_output(run, monkeypatch):
    def fail(parts, draft):
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(outputs, "write_sessions", fail)
    Path("sessions.csv").write_text("old")
    with pytest.raises(SegueError, match="No space left"):
        run(visit("ann"))
    assert Path("sessions.csv").read_text() == "old"


def test_catalogues_that_cannot_serve(run):
    pl.DataFrame({"item_id": IDS, "label": TITLES}).write_csv("untitled.csv")
    with pytest.raises(SegueError, match="--items-title-column"):
        run(visit("ann"), items="untitled.csv")
    pl.DataFrame({"item_id": [f" {id}" for id in IDS], "title": TITLES}).write_parquet("spaced.parquet")
    with pytest.raises(SegueError, match="would not survive in a CSV"):
        run(visit("ann"), items="spaced.parquet")
    assert run(visit("ann"), items="spaced.parquet", out="out.parquet")["item_id"][0] == " 007"

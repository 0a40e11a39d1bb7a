"""`segue serve` as a process: its settings, its keys, its workers and their metrics."""

import json
import os
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from uuid import uuid4

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.errors import SegueError
from app.settings import Settings
from tests.servers import (
    PATIENCE_SECONDS,
    SEGUE,
    SERVER_KEY,
    SegueServer,
    bearer,
    environment,
    eventually,
    free_port,
    listens,
)


def samples(server, name, **labels):
    families = text_string_to_metric_families(server.keyless.get("/metrics").text)
    found = (sample for family in families for sample in family.samples if sample.name == name)
    return [sample for sample in found if labels.items() <= sample.labels.items()]


def counts(server):
    names = ("segue_requests_total", "segue_request_seconds_count")
    return {sum(sample.value for sample in samples(server, name, route="/recommend")) for name in names}


def test_two_workers_in_a_foreign_project_share_keys_and_metrics_through_restarts(model_store, tmp_path):
    (tmp_path / "app").mkdir()
    for module in ("app/__init__.py", "app/main.py", "multiprocessing.py"):
        (tmp_path / module).write_text("raise SystemExit('the working folder was imported')")
    with SegueServer(model_store, tmp_path, workers=2, server_key=None, admin_key=None) as server:
        first, second = server.workers(started=2)
        keys = [tmp_path / "segue_data" / name for name in ("server.key", "admin.key")]
        assert {stat.S_IMODE(key.stat().st_mode) for key in keys} == {0o600}
        assert keys[0].read_text() != keys[1].read_text()
        server.client.headers = bearer(keys[0].read_text().strip())

        for resting in (first, second):
            os.kill(resting, signal.SIGSTOP)
            for _ in range(50):
                server.recommend(user_id="u7")
            os.kill(resting, signal.SIGCONT)
        assert [counts(server) for _ in range(10)] == [{100}] * 10

        os.kill(first, signal.SIGKILL)
        server.workers(started=3)
        assert [counts(server) for _ in range(10)] == [{100}] * 10
        assert len(samples(server, "segue_model_info")) == 1

        assert server.stop() == 0
        server.start()
        server.recommend(user_id="u7")
        assert counts(server) == {1}
        assert "/recommend" not in server.output, "there is no access log"
        assert keys[0].read_text().strip() not in server.output


def test_dead_workers_are_replaced_and_one_that_cannot_start_leaves_the_other(model_store, tmp_path):
    with SegueServer(model_store, tmp_path, workers=2, live_events="0", admin_key=None) as server:
        paused, killed = server.workers(started=2)
        key = tmp_path / "segue_data/admin.key"
        key.write_text("")
        os.kill(killed, signal.SIGSTOP)
        server.recommend(user_id="u7")  # Once the other has answered, it has also sent its first heartbeat.
        os.kill(paused, signal.SIGSTOP)
        os.kill(killed, signal.SIGKILL)
        eventually(lambda: "it is tried again" in server.output)
        # A supervisor that had waited on the paused worker would have killed it by now.
        os.kill(paused, signal.SIGCONT)
        assert server.recommend(user_id="u7")["fallback"] is None
        assert "admin.key is empty" in server.output and "Traceback" not in server.output

        key.unlink()
        replacement = server.workers(started=3)[-1]
        key.write_text("")
        for worker in (paused, replacement):
            os.kill(worker, signal.SIGKILL)
        assert server.process.wait(PATIENCE_SECONDS) == 1
        assert "none is serving" in server.output


def test_keep_alive_connections_leave_a_crowded_worker_and_no_request_fails(model_store, tmp_path):
    def workers_that_answer():
        ids = [uuid4().hex for _ in callers]
        for caller, id in zip(callers, ids, strict=True):
            caller.request(
                "POST", "/recommend", b'{"model": "popular"}', {"X-Request-ID": id, **bearer(SERVER_KEY)}
            )
            assert json.load(caller.getresponse())["items"]
        eventually(lambda: all(id in server.output for id in ids))
        lines = map(json.loads, server.output.split("\n")[:-1])
        return Counter(line["pid"] for line in lines if line.get("request_id") in ids)

    with SegueServer(model_store, tmp_path, workers=2, live_events="0", log_requests="all") as server:
        callers = [HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_SECONDS) for _ in range(16)]
        first, second = server.workers(started=2)
        os.kill(second, signal.SIGSTOP)
        assert workers_that_answer() == {first: 16}
        os.kill(second, signal.SIGCONT)
        eventually(lambda: workers_that_answer() == {first: 8, second: 8})


def test_a_stopping_worker_answers_a_busy_connection_once_more_and_says_so(model_store, tmp_path):
    patient = "from app import cli; from app.workers import server; server.FAREWELL_SECONDS = 60"
    server = SegueServer(model_store, tmp_path, live_events="0")
    server.command[:1] = [sys.executable, "-c", f"{patient}; cli.main()"]
    with server, httpx.Client(base_url=server.url, trust_env=False) as caller:
        assert "connection" not in caller.get("/healthz").headers
        server.process.terminate()
        eventually(lambda: not listens(server.port))
        assert caller.get("/healthz").headers["connection"] == "close"
        assert server.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize("count", [1, 2])
def test_a_request_in_flight_is_answered_before_a_clean_exit(model_store, tmp_path, count):
    body = b'{"history": ["i5"]}'
    head = b"POST /recommend HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(
        body
    )
    with (
        SegueServer(model_store, tmp_path, workers=count, live_events="0") as server,
        socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) as caller,
        socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) as _idle,
        caller.makefile("rb") as answer,
    ):
        server.workers(started=count)
        caller.sendall(head + body[:5])
        assert b"100 Continue" in answer.readline()
        server.process.terminate()
        eventually(lambda: not listens(server.port))
        caller.sendall(body[5:])
        assert json.loads(answer.read().rpartition(b"\r\n")[2])["items"]
        assert server.process.wait(PATIENCE_SECONDS) == 0
    lines = [json.loads(line) for line in server.output.splitlines()]
    assert {line["level"] for line in lines} == {"info"}
    assert sum(line["message"] == "Application shutdown complete." for line in lines) == count


def test_metrics_have_fine_buckets_and_no_label_that_a_caller_chose(on_sqlite):
    def check():
        on_sqlite.keyless.get("/made-up")
        on_sqlite.recommend(history=["made-up"])
        assert "made-up" not in on_sqlite.keyless.get("/metrics").text
        assert samples(on_sqlite, "segue_requests_total", route="other", status="404")
        assert samples(on_sqlite, "segue_recommendations_total", model="popular", fallback="unknown_history")
        assert samples(on_sqlite, "segue_request_seconds_bucket", route="/recommend", le="0.0005")

    on_sqlite.on_each_worker(check)  # A replica counts only its own requests.


def test_it_listens_on_loopback_by_default(on_sqlite):
    assert f"at http://127.0.0.1:{on_sqlite.port}" in on_sqlite.output


def test_uvicorn_can_run_the_app_itself(model_store, tmp_path):
    server = SegueServer(model_store, tmp_path)
    server.command = [sys.executable, "-m", "uvicorn", "app.main:app", "--port", str(server.port)]
    server.environment["SEGUE_MODEL_STORE"] = str(model_store)
    with server:
        assert server.recommend(user_id="u7")["fallback"] is None
        assert counts(server) == {1}
        assert "/recommend" not in server.output, "uvicorn's access log is off"


def test_a_worker_loads_neither_torch_nor_polars():
    script = "import sys, app.main; print({'torch', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], env=environment()).strip() == b"set()"


def refusal(folder, store, port=None):
    command = [SEGUE, "serve", "--store", str(store), "--port", str(port or free_port()), "--workers", "2"]
    run = subprocess.run(
        command, cwd=folder, env=environment(), capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert run.returncode == 1
    [message] = run.stderr.splitlines()
    return message


def test_no_model_is_one_message(tmp_path):
    assert "segue train" in refusal(tmp_path, tmp_path)


def test_a_taken_port_is_one_message(model_store, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use. Choose another --port" in refusal(tmp_path, model_store, taken.getsockname()[1])


def test_a_newer_store_is_one_message(model_store, tmp_path):
    (tmp_path / "segue_data").mkdir()
    with closing(sqlite3.connect(tmp_path / "segue_data/segue.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "Upgrade Segue" in refusal(tmp_path, model_store)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("SEGUE_REDIS_ULR", "x", "Did you mean SEGUE_REDIS_URL"),
        ("SEGUE_REDIS_URL", "localhost:6379", "SEGUE_REDIS_URL is not valid"),
        ("SEGUE_TRUSTED_PROXIES", "10.0.0.1, nginx", "SEGUE_TRUSTED_PROXIES is not valid"),
        ("SEGUE_ALLOWED_ORIGINS", "https://shop.example/", "no path"),
        ("SEGUE_KEYLESS_RATE", "0", "greater than 0"),
    ],
)
def test_a_faulty_setting_is_named(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(SegueError, match=message):
        Settings()


def test_variables_of_compose_and_kubernetes_are_let_through(monkeypatch):
    for name in ("EVENTS", "PORT", "TEST_DATA", "SERVICE_HOST", "REDIS_PORT_6379_TCP_ADDR"):
        monkeypatch.setenv(f"SEGUE_{name}", "x")
    monkeypatch.setenv("SEGUE_SERVER_KEY", "")
    assert Settings().server_key is None

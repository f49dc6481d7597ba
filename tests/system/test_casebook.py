"""Programs that we did not write, each with a planted cause and with a healthy twin.

The first finding must name the cause, and the twin must have none. Findings about the machine's
load are left out of both. CASEBOOK_NEIGHBOUR=1 runs each case beside a busy process.
"""

import os
import re
import socket
import time

import pytest

from support import needs, servers
from support.paths import ROOT
from support.servers import CASEBOOK
from support.session import MS
from support.traces import own_findings

pytestmark = pytest.mark.slow
twins = pytest.mark.parametrize("faulty", [True, False], ids=["faulty", "healthy"])


@pytest.fixture(autouse=True)
def neighbour(unspool):
    if os.environ.get("CASEBOOK_NEIGHBOUR"):
        unspool.spawn("sh", "-c", "while :; do :; done")


def check(unspool, session, faulty, *patterns, options=()):
    """Each pattern is for one of the first findings."""
    rows = own_findings(unspool, session, *options)
    found = [f"[{row['rule']}] {row['summary']}" for row in rows]
    if not faulty:
        assert all("had work, and no CPU" in row["advice"] for row in rows), found
    for pattern in patterns if faulty else []:
        assert any(re.search(pattern, text) for text in found[: len(patterns)]), found


def variant(faulty):
    return "faulty" if faulty else "healthy"


@pytest.fixture(scope="module")
def postgres(module_unspool, module_public_path):
    database = servers.Postgres(module_unspool, module_public_path)
    with database.running("fsync=off"):
        database.run("pgbench", "-i", "-s", 1, "-q")
    return database


def under_pgbench(unspool, postgres, settings, *words):
    with postgres.running("autovacuum=off", *settings) as server:
        collector = unspool.attach(server.pid)
        postgres.run("pgbench", "-n", "-T", 2, *words)
        return collector.stop()


@pytest.fixture(scope="module")
def one_branch(module_unspool, postgres):
    """Every transaction updates the one row of pgbench_branches."""
    return under_pgbench(module_unspool, postgres, ["fsync=off"], "-c", 8)


ROW_LOCK = r"threads of postgres spent .* ProcSleep.* another thread of postgres was"


def test_postgres_row_lock(unspool, one_branch):
    check(unspool, one_branch, True, ROW_LOCK)
    assert one_branch.query("SELECT * FROM critical_path") == []
    waits = unspool.json("report", one_branch, "--view", "waits")["sections"]["places"]
    assert "ProcSleep" in waits[0]["place"] and not waits[0]["idle"]


def test_postgres_needs_no_description_but_libcs(unspool, one_branch, tmp_path):
    (tmp_path / "none").mkdir()
    for description in (ROOT / "user/model/runtimes").glob("*.txt"):
        if description.stem not in ("glibc", "posix"):
            (tmp_path / "none" / description.name).touch()
    check(unspool, one_branch, True, ROW_LOCK, options=["--runtimes", "none"])


def test_postgres_healthy(unspool, postgres):
    check(unspool, under_pgbench(unspool, postgres, ["fsync=off"], "-c", 4, "-S", "-R", 300), False)


def test_postgres_bound_by_commits(unspool, postgres):
    """commit_delay makes each flush of the log slow, however fast the disk is."""
    settings = ["commit_delay=4000", "commit_siblings=0"]
    check(unspool, under_pgbench(unspool, postgres, settings, "-c", 8, "-N"), True, "XLogFlush")


@twins
def test_postgres_client_idle_in_a_transaction(unspool, postgres, faulty):
    update = "UPDATE pgbench_branches SET bbalance = 0;"
    with postgres.running("autovacuum=off", "fsync=off") as server:
        collector = unspool.attach(server.pid)
        forgetful = postgres.client("psql")
        os.write(forgetful.popen.stdin.fileno(), f"{'BEGIN;' * faulty}{update}\n".encode())
        forgetful.wait_for("UPDATE 1")
        other = postgres.client("psql", "-c", update)
        time.sleep(1.5)
        os.write(forgetful.popen.stdin.fileno(), b"COMMIT;\n")
        assert other.wait() == forgetful.wait() == 0
        session = collector.stop()
    cause = rf"ProcSleep.* postgres \(\d+\) was idle, .* until woken by psql \({forgetful.pid}\)"
    check(unspool, session, faulty, cause)


@twins
def test_redis_keys(unspool, tmp_path, faulty):
    server = servers.redis(unspool, tmp_path / "socket")
    with socket.socket(socket.AF_UNIX) as client:

        def ask(command):
            client.sendall(f"{command}\r\n".encode())
            assert not client.recv(100).startswith(b"-")

        client.connect(str(tmp_path / "socket"))
        ask("DEBUG POPULATE 1500000")
        collector = unspool.attach(server.pid)
        for request in range(600):
            if faulty and request == 300:
                asked_ns = time.time_ns()
                ask("KEYS *no*such*")
                answered_ns = time.time_ns()
            ask(f"GET key:{request}")
            time.sleep(0.002)
    session = collector.stop()
    check(unspool, session, faulty, r"\[stall\] redis-server .* running in .*keysCommand")
    if faulty:
        stall = session.one("SELECT * FROM stalls ORDER BY end_ns - start_ns DESC LIMIT 1")
        assert stall.start_ns < answered_ns and stall.end_ns > asked_ns
        assert stall.end_ns - stall.start_ns > 50 * MS


@twins
def test_asyncio(unspool, faulty):
    session = unspool.collect_attached("/usr/bin/python3", CASEBOOK / "loop.py", variant(faulty))
    sleep = r"\[stall\] .* sleeping in read_settings \(loop.py:\d+\)"
    check(unspool, session, faulty, sleep, r"\[stall\] .* running in render_report")


@twins
def test_node(unspool, faulty):
    session = unspool.collect(needs.command("node"), CASEBOOK / "loop.js", variant(faulty))
    child = r"\[stall\] .* while sleep \(\d+\) was sleeping"
    check(unspool, session, faulty, child, r"(?i)\[stall\] .* running in .*(pbkdf2|hmac)")


@twins
def test_nginx_and_a_slow_upstream(unspool, tmp_path, faulty):
    backend = servers.upstream(unspool, tmp_path / "upstream", 0.05 * faulty)
    proxy = servers.nginx(unspool, tmp_path, tmp_path / "socket", tmp_path / "upstream")
    collector = unspool.attach(f"{proxy.pid},{backend.pid}")
    servers.browse(tmp_path / "socket")
    check(unspool, collector.stop(), faulty, r"sleeping in look_up_price \(upstream.py:\d+\)")


@twins
def test_a_data_loader(unspool, faulty):
    session = unspool.collect_attached("/usr/bin/python3", CASEBOOK / "train.py", variant(faulty))
    cause = r"in train \(train.py:\d+\).*Meanwhile(?=.*sleeping in download)(?=.*running in decode)"
    check(unspool, session, faulty, cause)


@twins
def test_gunicorn_and_a_slow_service_that_is_not_traced(unspool, tmp_path, faulty):
    backend = servers.upstream(unspool, tmp_path / "upstream", 0.05)
    environment = {"UPSTREAM": tmp_path / "upstream"} if faulty else {}
    server = servers.gunicorn(unspool, tmp_path / "socket", **environment)
    servers.browse(tmp_path / "socket", seconds=0.5)
    collector = unspool.attach(server.pid)
    servers.browse(tmp_path / "socket")
    cause = rf"in ask_for_price \(shop.py:\d+\).* ended by python3 \({backend.pid}\)"
    check(unspool, collector.stop(), faulty, cause)


@twins
def test_apache_and_a_slow_cgi_script(unspool, public_path, faulty):
    script = public_path / "page"
    script.write_text("#!/bin/sh\nsleep 0.1\nprintf 'Content-Type: text/plain\\n\\n42'\n")
    script.chmod(0o755)
    (public_path / "static").write_text("42")
    server, port = servers.apache(unspool, public_path)
    collector = unspool.attach(server.pid)
    servers.browse(port, "/cgi/page" if faulty else "/static")
    check(
        unspool,
        collector.stop(),
        faulty,
        r"of apache2 spent .* Meanwhile a thread of sleep was sleeping",
    )


@twins
def test_mariadb_row_lock(unspool, tmp_path, faulty):
    server = servers.mariadb(unspool, tmp_path, tmp_path / "socket")
    client = [needs.command("mariadb"), "--no-defaults", "-S", tmp_path / "socket"]
    table = (
        "CREATE DATABASE shop; CREATE TABLE shop.stock (n INT); INSERT INTO shop.stock VALUES (0)"
    )
    assert unspool.spawn(*client, "-e", table).wait() == 0
    collector = unspool.attach(server.pid)
    update = "UPDATE shop.stock SET n = n + 1;"
    clients = [unspool.spawn(*client) for _ in range(3)]
    for _ in range(20):
        for each in clients:
            sql = f"BEGIN; {update} DO SLEEP(0.02); COMMIT;" if faulty else update
            os.write(each.popen.stdin.fileno(), f"{sql}\n".encode())
        time.sleep(0.08)
    assert [each.wait() for each in clients] == [0, 0, 0]
    cause = r"of mariadbd spent .* handler::ha_.* Meanwhile another .* Interruptible_wait"
    check(unspool, collector.stop(), faulty, cause)


@twins
def test_make_and_a_step_that_all_others_need(unspool, tmp_path, faulty):
    (tmp_path / "schema.py").write_text(
        f"import time\ndef fetch_schema():\n    time.sleep({int(faulty)})\nfetch_schema()\n"
    )
    (tmp_path / "Makefile").write_text(
        "all: a b\na b: schema\n\tsh -c :\nschema:\n\t/usr/bin/python3 schema.py\n"
    )
    session = unspool.collect("make", "-j2")
    check(unspool, session, faulty, r"of the run .* sleeping in fetch_schema \(schema.py:3\)")

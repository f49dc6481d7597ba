"""Telling processes, services and moments apart: narrowing, titles, cgroups, and growing memory."""

import json
import re
from pathlib import Path

import pytest

from support import servers
from support.process import wait_until
from support.programs import program
from support.session import MS
from support.synthetic import EPOCH_NS, synthetic

pytestmark = pytest.mark.slow

CONTAINER = "0123456789ab" + "f" * 52
FLAGS = "-quiet -imultiarch x86_64-linux-gnu -O2 -Wall -Wextra"
PROCESSES = {
    100: (
        "cc1",
        f"/usr/lib/gcc/cc1 {FLAGS} parse.c -dumpbase parse.c",
        "/system.slice/build.service/payload",
    ),
    101: ("cc1", f"/usr/lib/gcc/cc1 {FLAGS} lex[1].c", f"/system.slice/docker-{CONTAINER}.scope"),
    102: ("postgres", "postgres: walwriter", "/system.slice/postgresql@15\\x2dmain.service"),
    103: ("sh", "sh", "/batch"),
}


def split_into_processes(db):
    for pid, (name, cmdline, cgroup) in PROCESSES.items():
        db.execute(
            "REPLACE INTO process (id, pid, name, cmdline, cgroup) VALUES (?, ?, ?, ?, ?)",
            (pid - 99, pid, name, cmdline, cgroup),
        )
    db.execute("UPDATE thread SET process_id = id, pid = tid")
    db.execute("INSERT INTO session VALUES ('trace_preemptors', 1)")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """It lasts two seconds from midnight of 1 January 2026, UTC."""
    return synthetic(tmp_path_factory.mktemp("machine") / "m.db", change=split_into_processes)


def threads_of(unspool, session, *words, zone="UTC"):
    words = ("report", session, "--view", "threads", "--format", "json", *words)
    return json.loads(unspool.run(*words, env={"TZ": zone}).stdout)["sections"]["threads"]


@pytest.mark.parametrize(
    "words, pids",
    [
        (["--pid", "100,102"], [100, 102]),
        (["--pid", "103 101\n"], [101, 103]),
        (["--process", "cc1"], [100, 101]),
        (["--process", "*parse.c"], [100]),
        (["--process", PROCESSES[101][1]], [101]),
        (["--process", "cc1", "--pid", "101,102"], [101]),
        (["--cgroup", "/system.slice"], [100, 101, 102]),
        (["--cgroup", "/"], [100, 101, 102, 103]),
        (["--cgroup", "build.service"], [100]),
        (["--cgroup", "postgresql@15-main.service"], [102]),
        (["--cgroup", "*sql*"], [102]),
        (["--cgroup", CONTAINER[:12]], [101]),
        (["--cgroup", CONTAINER], [101]),
    ],
)
def test_processes_are_chosen(unspool, machine, words, pids):
    assert sorted(row["pid"] for row in threads_of(unspool, machine, *words)) == pids


@pytest.mark.parametrize(
    "words, zone, ms",
    [
        (["--from", "00:00:00.5"], "UTC", 1500),
        (["--from", "23:59", "--to", "00:00:01"], "UTC", 1000),
        (["--from", "19:00:01", "--to", "19:05"], "EST5", 1000),
        (["--to", "5:30:01.5"], "IST-5:30", 1500),
        (["--from", "2025-12-31T19:00:01"], "EST5", 1000),
        (["--from", "2026-01-01 01:00+01:00", "--to", "2026-01-01T00:00:00.5Z"], "EST5", 500),
        (["--from", "-500ms"], "UTC", 500),
        (["--from=-1.5", "--to=-1"], "UTC", 500),
        (["--from", "0.5", "--to", "-1"], "UTC", 500),
        (["--from", "-1h"], "UTC", 2000),
        (["--from", f"{EPOCH_NS + 1500 * MS}ns"], "UTC", 500),
    ],
)
def test_times_are_chosen(unspool, machine, words, zone, ms):
    for row in threads_of(unspool, machine, *words, zone=zone):
        assert row["lifetime_ns"] == pytest.approx(ms * MS, abs=1000)


COVERS = "covers 2026-01-01 00:00:00.000 to 2026-01-01 00:00:02.000"


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["--from", "03:12"], 1, COVERS),
        (["--to", "23:00:00"], 1, COVERS),
        (["--from", "22:00", "--to", "23:00"], 1, COVERS),
        (["--from", "2025-06-01T00:00:00", "--to", "2025-06-02T00:00:00"], 1, COVERS),
        (["--from", "25:00"], 2, "03:12:00"),
        (["--from", "yesterday"], 2, "-10s"),
        (["--from", "-1", "--to", "-2"], 2, "not after --from"),
        (["--pid", "1,x"], 2, "12,34"),
        (["--process", "parse.c"], 1, "put * around"),
        (["--cgroup", "web.service"], 1, "--view cgroups"),
    ],
)
def test_what_leaves_nothing_is_refused(unspool, machine, words, status, message):
    report = unspool.run("report", machine, *words, status=status, env={"TZ": "UTC"})
    assert message in report.stderr and len(report.stderr.splitlines()) == 1


def test_cgroups_are_named_by_unit_or_container(unspool, machine):
    rows = unspool.json("report", machine, "--view", "cgroups")["sections"]["cgroups"]
    names = ["build.service", CONTAINER[:12], "postgresql@15-main.service", "/batch"]
    assert {row["name"]: row["running_ns"] for row in rows} == dict(
        zip(names, machine.column("SELECT running_ns FROM threads ORDER BY pid"))
    )


def test_compilers_are_told_apart_by_the_arguments_that_differ(unspool, machine):
    rows = unspool.json("report", machine, "--view", "threads")["sections"]["titles"]
    titles = {row["pid"]: row["title"] for row in rows}
    assert titles == {100: "cc1 parse.c -dumpbase", 101: "cc1 lex[1].c"}


def test_a_forked_process_is_known_by_its_title(unspool):
    session = unspool.collect(program("incidents"), "titled", "db: writer", "db: reader")
    parent, *children = session.column("SELECT cmdline FROM processes ORDER BY start_ns")
    assert parent.endswith("titled db: writer db: reader")
    assert sorted(children) == ["db: reader", "db: writer"]
    [row] = threads_of(unspool, session, "--process", "db: w*")
    assert row["pid"] == session.value("SELECT pid FROM processes WHERE cmdline = 'db: writer'")


def test_a_backend_of_postgres_is_known_by_its_title(unspool, public_path):
    postgres = servers.Postgres(unspool, public_path)
    with postgres.running("fsync=off") as server:
        collector = unspool.attach(server.pid)
        postgres.run("psql", "-c", "SELECT pg_sleep(2)")
        session = collector.stop()
    [backend] = threads_of(unspool, session, "--process", "postgres: postgres postgres *")
    [writer] = threads_of(unspool, session, "--process", "*walwriter*")
    assert backend["pid"] != writer["pid"] and backend["waiting_ns"] >= 1900 * MS


def test_only_steady_growth_of_memory_is_a_finding(unspool):
    session = unspool.collect(program("incidents"), "memory", options=["--host-sys=mem"])
    unspool.run("advisor", "all", "-d", session)
    findings = json.loads((unspool.directory / "advisor.json").read_text())["findings"]
    [summary] = [row["summary"] for row in findings if row["rule"] == "memory-growth"]
    rate = re.search(r"of leaky \(\d+\) grew steadily, by ([\d.]+) MiB a second", summary)
    assert rate and 7 < float(rate[1]) < 13, summary


@pytest.mark.guest
def test_a_starved_service_and_a_throttled_one_are_told_apart(unspool):
    root = Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+cpu")
    (root / "system.slice").mkdir()
    (root / "system.slice/cgroup.subtree_control").write_text("+cpu")
    # The services come before all else, and unspool has what the throttled one leaves.
    (root / "system.slice/cpu.weight").write_text("10000")
    services = {
        "web.service": (0, "cpu.weight", "100"),
        f"docker-{CONTAINER}.scope": (0, "cpu.weight", "500"),
        "billing.service": (1, "cpu.max", "5000 100000"),
    }
    hogs = {}
    try:
        for name, (cpu, setting, value) in services.items():
            group = root / "system.slice" / name
            group.mkdir()
            (group / setting).write_text(value)
            hogs[group] = unspool.spawn("taskset", "-c", cpu, program("rivals"), "hog").wait_ready()
            (group / "cgroup.procs").write_text(str(hogs[group].pid))
        options = ["-a", "--no-stacks", "--duration", 5, "--type", "none"]
        session = unspool.start(options=options, prefix=["taskset", "-c", 1]).finish()
    finally:
        for group, hog in hogs.items():
            hog.kill()
            wait_until(lambda: not (group / "cgroup.procs").read_text(), "the cgroup to empty")
            group.rmdir()
        (root / "system.slice").rmdir()

    sections = unspool.json("report", session, "--view", "cgroups")["sections"]
    rows = {row["name"]: row for row in sections["cgroups"]}
    web, billing = rows["web.service"], rows["billing.service"]
    assert web["throttled_ns"] == 0 and web["neighbours_ns"] > 0.5 * web["runnable_ns"]
    assert billing["throttled_ns"] > 0.5 * billing["runnable_ns"]
    worst = {row["name"]: row["text"] for row in reversed(sections["held_back"])}
    assert f"starved by its neighbour {CONTAINER[:12]} (rivals)" in worst["web.service"]
    assert "throttled by its own CPU quota" in worst["billing.service"]

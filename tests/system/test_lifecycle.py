"""Processes and threads that begin, change and end while they are recorded."""

import csv
import io
import json
import os
import time
from xml.etree import ElementTree

import pytest

from support.session import MS


@pytest.mark.slow
def test_2000_short_processes_have_names_and_parents(unspool):
    session = unspool.collect("sh", "-c", "echo pid=$$; for i in $(seq 2000); do /bin/true; done")
    rows = session.query("SELECT * FROM processes WHERE name = 'true'")
    assert len(rows) == 2000
    assert {(row.ppid, row.cmdline) for row in rows} == {(session.truth["pid"], "/bin/true")}
    session.check_times_add_up()


@pytest.mark.kernels
def test_a_forked_child_has_its_parents_modules(unspool, program):
    session = unspool.collect(program("lifecycle"), "fork_only")
    child = session.one("SELECT * FROM processes WHERE pid = ?", session.truth["child"])
    assert child.ppid == session.truth["pid"]
    seen = {(s.pid, s.module, s.status) for s in session.samples_in("child_work")}
    assert seen == {(child.pid, "lifecycle", "complete")}


@pytest.mark.parametrize("how", ["by_vfork", "by_spawn"])
def test_a_childs_exec_leaves_the_parents_modules_alone(unspool, program, how):
    # Both programs are at the same fixed address, so a mix-up would give wrong names.
    parent, child = (program(name, flags=["-no-pie"]) for name in ["lifecycle", "spin_sleep"])
    session = unspool.collect(parent, how, child, 100, 0)
    pids = {row.name: row.pid for row in session.query("SELECT * FROM processes")}
    for function, name in [("work", "spin_sleep"), ("parent_work", "lifecycle")]:
        seen = {(s.pid, s.module, s.status) for s in session.samples_in(function)}
        assert seen == {(pids[name], name, "complete")}


@pytest.mark.kernels
def test_a_second_thread_that_execs_takes_the_leaders_tid(unspool, program):
    app = [program("lifecycle"), "exec_from_thread", program("spin_sleep"), 100, 50]
    session = unspool.collect(*app)
    samples = session.samples_in("work")
    assert {sample.tid for sample in samples} == {session.truth["pid"]}
    assert session.thread("bystander").end_ns < max(sample.time_ns for sample in samples)
    assert session.time_under("rest", "sleep") >= 45 * MS
    session.check_times_add_up()


@pytest.mark.guest
@pytest.mark.slow
def test_a_reused_pid_is_another_process(unspool, program):
    collector = unspool.start(program("lifecycle"), "reuse_pid").wait_ready()
    pid = collector.truth["reused"]
    assert unspool.spawn(program("lifecycle"), "take_pid", pid).wait() == 0
    session = collector.finish()

    first, second = session.query("SELECT * FROM threads WHERE tid = ? ORDER BY start_ns", pid)
    assert (first.name, second.name) == ("first", "second")
    # A thread's number is free once it is reaped, which may be before it last leaves its CPU.
    assert first.start_ns + 95 * MS <= second.start_ns
    assert first.running_ns >= 95 * MS and second.waiting_ns >= 45 * MS
    assert session.value("SELECT count(*) FROM processes WHERE pid = ?", pid) == 2
    assert max(s.time_ns for s in session.samples_in("child_work")) <= first.end_ns


def test_a_sleeping_thread_has_the_name_that_another_gave_it(unspool, program):
    session = unspool.collect(program("lifecycle"), "rename_sleeper")
    assert sorted(session.column("SELECT name FROM threads")) == ["last-name", "lifecycle"]


def test_odd_thread_names_survive_attach_and_every_export(unspool, program):
    whole = ["a) S 1 (b", 'say "x", \'y', "two\nlines", "</script><b>", "\x1b[31mred"]
    half = os.fsdecode(b"half\xc3")
    app = [program("lifecycle"), "named_threads", *whole, half]
    session = unspool.collect_attached(*app, options=["--type=text"])

    names = session.column("SELECT name FROM threads")
    assert set(whole) <= set(names) and len(names) == 7
    assert "\x1b" not in session.stderr + unspool.run("report", "--view", "threads").stdout
    assert "two\\nlines" in json.dumps(unspool.json("report", "--view", "threads"))
    table = unspool.run("report", "--view", "threads", "--format", "csv").stdout
    assert {'say "x", \'y', "two\nlines"} <= {c for r in csv.reader(io.StringIO(table)) for c in r}

    for path in session.path.rglob("*.json"):
        json.loads(path.read_text(encoding="utf-8"))
    for path in session.path.rglob("*.csv"):
        assert list(csv.reader(io.StringIO(path.read_text(encoding="utf-8")), strict=True))
    assert "</script><b>" not in (session.path / "report.html").read_text(encoding="utf-8")
    unspool.run("export", "--format", "flamegraph", "-o", "flame.svg")
    ElementTree.parse(unspool.directory / "flame.svg")


def test_threads_that_come_and_go_during_attach_are_each_seen_once(unspool, program):
    app = unspool.spawn(program("lifecycle"), "churn").wait_ready()
    collector = unspool.attach(app.pid)
    started = time.time_ns()
    time.sleep(0.1)
    assert app.wait() == 0
    session = collector.finish()

    expected = {int(tid) for tid, end in app.truth.items() if tid != "pid" and end > started}
    seen = session.column("SELECT tid FROM threads")
    assert expected and expected <= set(seen)
    assert len(seen) == len(set(seen))
    session.check_times_add_up()

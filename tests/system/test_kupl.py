"""--kupl, on a stand-in library that has KUPL's symbols and structures."""

import csv
import json
import re
from collections import Counter

import pytest

from support import needs
from support.calls import counts, totals
from support.paths import ROOT
from support.programs import program
from support.session import MS

STATISTIC = ["--kupl", "statistic"]
COLUMNS = ["thread_id", "msg_id", "msg", "sum(ms)", "count", "avg(ns)", "max(ns)", "min(ns)"]
QUEUED = 'task:a "queued"\033 task'
PUBLIC_COUNTS = {
    "task_execute": 11,
    "task:parent": 2,
    "task:child": 6,
    "task:long": 1,
    QUEUED: 1,
    "parallel_for_execute": 5,
    "kupl_graph_submit": 10,
    "kupl_queue_submit": 1,
    "kupl_parallel_for": 1,
    "kupl_graph_wait": 4,
    "kupl_queue_wait": 1,
}
INNER_COUNTS = {
    "task_finish": 11,
    "sched_add_taskbase": 16,
    "sched_get_taskbase": 16,
    "sched_get_taskbase_1": 16,
}
builds = pytest.mark.parametrize("build", ["full", "stripped"])


def app(build):
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", *(["-s"] if build == "stripped" else [])]
    library = program("kupl/library", flags=flags, output="libkupl.so")
    return program("kupl/tasks", flags=[str(library)])


def table(text):
    head, *rows = re.search(r"start profile =+\n(.*?)\n=+ end profile", text, re.S)[1].split("\n")
    assert head.split() == COLUMNS
    return [dict(zip(COLUMNS, row.split(), strict=True)) for row in rows]


@pytest.mark.parametrize(
    "build, attached",
    [
        pytest.param("full", False, marks=pytest.mark.kernels),
        pytest.param("stripped", True, marks=[pytest.mark.kernels, pytest.mark.slow]),
        ("full", True),
        ("stripped", False),
    ],
)
def test_counts_and_times_with_nested_tasks(unspool, build, attached):
    collect = unspool.collect_attached if attached else unspool.collect
    session = collect(app(build), "timed", options=STATISTIC)
    assert counts(session) == PUBLIC_COUNTS | (INNER_COUNTS if build == "full" else {})
    assert not session.query("SELECT * FROM untimed_call")
    assert ("libkupl is stripped" in session.stderr) == (build == "stripped")

    times = totals(session)
    # A parent adds three children, and each of them runs and is released.
    least = {"task:long": 30, "task:child": 4, "task:parent": 3 * (1 + 4 + 2), "task_execute": 1}
    if build == "full":
        least |= {"task_finish": 2, "sched_add_taskbase": 1}
        assert times["sched_get_taskbase_1"].min_ns < times["task:long"].min_ns
    for name, ms in least.items():
        assert times[name].min_ns >= ms * MS, name
    outermost = times["task:parent"].total_ns + times["task:long"].total_ns
    assert outermost < times["task_execute"].total_ns
    assert outermost < session.value("SELECT max(end_ns - start_ns) FROM threads")


def test_the_table_is_kupl_profs(unspool):
    options = ["--environment", "KUPL_PROF_LEVEL=statistic"]
    session = unspool.collect(app("full"), "timed", options=options)
    rows = {row["msg"]: row for row in table(session.stderr)}
    executed, truth = rows["task_execute"], totals(session)["task_execute"]
    assert (executed["thread_id"], executed["msg_id"], executed["count"]) == ("0", "0", "11")
    assert float(executed["sum(ms)"]) == pytest.approx(truth.total_ns / MS)
    assert int(executed["avg(ns)"]) == truth.total_ns // 11
    assert int(executed["min(ns)"]) == truth.min_ns < 30 * MS <= int(executed["max(ns)"])
    assert len({row["msg_id"] for row in rows.values()}) == len(rows)
    assert "\033" not in session.stderr and "Times are approximate" in session.stderr
    assert not session.query("SELECT * FROM marks") and not list(unspool.directory.glob("ptrace"))

    view = unspool.run("report", session, "--view", "kupl", "--format", "csv").stdout
    later = {
        row["msg_id"]: (row["count"], row["max_ns"]) for row in csv.DictReader(view.split("\n"))
    }
    assert later == {row["msg_id"]: (row["count"], row["max(ns)"]) for row in rows.values()}


def test_the_view_numbers_the_messages_as_the_collector_does():
    view = (ROOT / "user/analyze/views/kupl.sql").read_text()
    source = (ROOT / "user/record/sources/kupl/messages.c").read_text()
    names = re.findall(r'= "(\w+)"', source)
    assert names and re.findall(r"\((\d+), '(\w+)'\)", view) == [
        (str(number), name) for number, name in enumerate(names)
    ]


@builds
def test_trace_is_in_the_apps_directory_and_on_the_timeline(unspool, tmp_path, build):
    (tmp_path / "elsewhere").mkdir()
    session = unspool.collect(app(build), "timed", "elsewhere", options=["--kupl", "trace"])
    [path] = (tmp_path / "elsewhere/ptrace").iterdir()
    pid = session.truth["pid"]
    assert re.fullmatch(rf"\d{{4}}-\d\d-\d\d_\d\d:\d\d:\d\d_ptrace_{pid}\.json", path.name)
    events = json.loads(path.read_text())["traceEvents"]
    assert {(event["ph"], event["cat"], event["pid"]) for event in events} == {
        ("X", "function", pid)
    }
    names = Counter(event["name"] for event in events)
    assert (names["TASK_EXECUTE"], names["TASK_FINISH"]) == (11, 11 if build == "full" else 0)

    def spans(task):
        named = [event for event in events if event.get("args") == {"task": task}]
        return [(event["ts"], event["ts"] + event["dur"]) for event in named]

    for start, end in spans("parent"):
        assert sum(start < child[0] and child[1] < end for child in spans("child")) == 3
    assert len(spans(QUEUED.removeprefix("task:"))) == 1
    assert session.value("SELECT count(*) FROM marks WHERE name = 'child'") == 6
    finishes = session.column("SELECT start_ns FROM marks WHERE category = 'task_finish'")
    ends = session.column("SELECT end_ns FROM marks WHERE category = 'task_execute'")
    assert sorted(finishes) == (sorted(ends) if build == "full" else [])
    waits = unspool.run("report", session, "--range", "long", "--view", "waits").stdout
    assert "sleep" in waits


@builds
def test_an_idle_worker_is_not_drowned_and_no_task_is_missed(unspool, build):
    session = unspool.collect(app(build), "many", 5000, options=STATISTIC)
    found = counts(session)
    assert session.truth["ran"] == found["task_execute"] == 5000
    assert found["task:odd"] == found["task:even"] == 2500
    assert {row["thread_id"] for row in table(session.stderr)} <= {"0", "1"}
    # With probes on throughout, each poll would take a microsecond or more.
    assert session.truth["polls"] > 2_000_000
    if build == "full":
        assert found["task_finish"] == found["sched_add_taskbase"] == 5000
        assert 2000 <= found["sched_get_taskbase_0"] < 100_000
        assert "sched_get_taskbase_0 are lower bounds" in session.stderr


@builds
def test_calls_whose_end_is_not_seen_are_counted_and_labelled(unspool, build):
    session = unspool.collect(app(build), "unruly", options=STATISTIC)
    assert counts(session)["task_execute"] == 302
    assert re.search(r"Counted but not timed: .*\d+ task_execute", session.stderr)
    assert 5 * MS <= totals(session)["task:last"].total_ns


def test_a_program_without_kupl_is_told_so(unspool):
    text = unspool.collect("true", options=STATISTIC).stderr
    assert "no traced process loaded KUPL" in text and "start profile" not in text


def test_the_reduced_mode_refuses_the_option_and_survives_the_variable(unspool):
    needs.root()
    reduced = ["collect", "--backend", "perf"]
    assert "takes BPF" in unspool.run(*reduced, *STATISTIC, "true", status=125).stderr
    done = unspool.run(*reduced, "--environment", "KUPL_PROF_LEVEL=trace", "true")
    assert "KUPL_PROF_LEVEL is ignored" in done.stderr

"""Chrome traces and msprof's databases, read into the model."""

import gzip
import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support import needs
from support.programs import program
from support.traces import span, write_trace

RANGES = "SELECT name, end_ns - start_ns AS ns FROM marks WHERE kind = 'range' ORDER BY start_ns"
EVENT = '{"ph": "X", "name": "a", "ts": 1, "dur": 2, "pid": 1, "tid": 1}'


def ranges(unspool, path):
    return [(row["name"], row["ns"]) for row in unspool.json("query", path, RANGES)]


def losses(unspool, path):
    return {
        row["what"]: row["count"] for row in unspool.json("query", path, "SELECT * FROM losses")
    }


def test_real_traces_give_their_reference_figures(unspool):
    reference = needs.shared_data("reference.json")
    for name, expected in json.loads(reference.read_text()).items():
        rows = unspool.json(
            "query",
            reference.parent / name,
            "SELECT name, count(*) AS count, sum(end_ns - start_ns) AS ns,"
            " (SELECT max(rank) FROM processes) AS rank FROM marks"
            " WHERE source = 'trace' AND kind = 'range' GROUP BY name ORDER BY ns DESC",
        )
        assert sum(row["count"] for row in rows) == expected["ranges"], name
        assert sum(row["ns"] for row in rows) == expected["total_ns"], name
        assert [[row["name"], row["count"], row["ns"]] for row in rows[:3]] == expected["top"]
        assert rows[0]["rank"] == expected.get("rank"), name


@pytest.mark.parametrize(
    "content",
    [
        f"[{EVENT}]".encode(),
        f'{{"other": [{EVENT}], "traceEvents": [{EVENT}]}}'.encode(),
        f"[{EVENT}".encode(),
        f"[{EVENT},\r\n".encode(),
        f"[{EVENT},\n]\n".encode(),
        f"\ufeff [{EVENT}]".encode(),
        gzip.compress(f"\ufeff[{EVENT}]".encode(), mtime=0),
        b'[{"ph": "X", "name": "a", "ts": "1.0", "dur": "0.2e1", "pid": "p", "tid": "stream 7"}]',
    ],
    ids=["array", "object", "unclosed", "comma", "last comma", "mark", "gzip", "strings"],
)
def test_every_form_reads_alike_and_loses_nothing(unspool, tmp_path, content):
    (tmp_path / "trace").write_bytes(content)
    assert ranges(unspool, "trace") == [("a", 2000)]
    assert losses(unspool, "trace") == {}


def test_edges_pair_in_time_order_and_the_rest_are_counted(unspool, tmp_path):
    def edge(phase, time, name="", tid=1):
        return {"ph": phase, "ts": time, "name": name, "pid": 1, "tid": tid}

    events = [edge("E", 9), edge("B", 3, "inner"), edge("E", 5), edge("B", 1, "outer")]
    events += [edge("E", 0), edge("B", 4, "open", tid=2), edge("X", 1), edge("b", 1)]
    trace = write_trace(tmp_path / "t.json", events)
    assert ranges(unspool, trace) == [("outer", 8000), ("inner", 2000)]
    assert list(losses(unspool, trace).values()) == [1, 1, 1, 1]


@pytest.mark.parametrize("base_first", [True, False])
def test_times_are_exact_and_count_from_the_base(unspool, tmp_path, base_first):
    members = ['"baseTimeNanoseconds": 1700000000000000001']
    members.insert(
        base_first, '"traceEvents": [{"ph": "X", "ts": 12195495519689.123, "dur": 0.0015}]'
    )
    (tmp_path / "t.json").write_text("{" + ", ".join(members) + "}")
    start = 1700000000000000001 + 12195495519689123
    for view in "marks", "threads":
        rows = unspool.json("query", "t.json", f"SELECT start_ns, end_ns FROM {view}")
        assert rows == [{"start_ns": start, "end_ns": start + 2}]


@pytest.mark.parametrize("used, rank", [(7, 3), ("7.0", 3.0), (7.0, "3")])
def test_names_counters_and_instants(unspool, tmp_path, used, rank):
    events = [
        span("work", 0, 5),
        {"ph": "i", "name": "tick", "ts": 3, "pid": 100, "tid": 100},
        {"args": {"used": used, "unit": "1e"}, "ph": "C", "name": "heap", "ts": 4, "pid": 100},
        {"ph": "M", "name": "thread_name", "pid": 100, "tid": "100", "args": {"name": "main"}},
        {"ph": "M", "name": "process_name", "pid": 100, "args": {"name": "app"}},
        {"ph": "M", "name": "process_name", "pid": 5, "args": {"name": "unused"}},
    ]
    trace = write_trace(tmp_path / "t.json", events, distributedInfo={"rank": rank})
    rows = unspool.json(
        "query",
        trace,
        "SELECT rank, p.name AS process, t.name AS thread, m.name AS mark, c.instance, c.value"
        " FROM processes p, threads t, marks m, counters c WHERE m.kind = 'instant'",
    )
    assert rows == [
        dict(rank=3, process="app", thread="main", mark="tick", instance="used", value=7)
    ]


@pytest.mark.parametrize("packed", [False, True])
def test_a_file_cut_short_is_read_and_says_so(unspool, tmp_path, packed):
    whole = json.dumps({"traceEvents": [span(f"n{i}", i, 1) for i in range(2000)]}).encode()
    whole = gzip.compress(whole) if packed else whole
    (tmp_path / "t").write_bytes(whole[: len(whole) // 2])
    assert 500 < len(ranges(unspool, "t")) < 1500
    assert losses(unspool, "t") == {"trace files cut short": 1}


@pytest.mark.parametrize(
    "text, words",
    [
        (f'{{"a": 1,\n"b": 2\n"traceEvents": [{EVENT}]}}', ["line 3", "not valid JSON"]),
        ('[\n{"ph": "X", "ts": "soon", "dur": 1}]', ["line 2", 'ts "soon"']),
        ('[{"ph": "X", "ts": 1e30, "dur": 1}]', ["byte 34", "below 4e15"]),
        ('[{"ph": "B"}]', ["has no ts"]),
        ('[{"args": ' + "[" * 300, ["nested more than 256"]),
        ("[1, 2]", ["not an object"]),
        ('{"name": "package"}', ["no traceEvents"]),
        ("[]", ["no ranges"]),
    ],
    ids=["syntax", "word", "huge", "no time", "deep", "numbers", "other", "empty"],
)
def test_bad_input_is_refused_with_its_place_and_cause(unspool, tmp_path, text, words):
    (tmp_path / "bad.json").write_text(text)
    (line,) = unspool.run("report", "bad.json", status=1).stderr.splitlines()
    assert all(word in line for word in ["bad.json", "; ", *words]), line


@pytest.mark.parametrize("name", ["-", "/dev/stdin", "fifo"])
@pytest.mark.parametrize("writer", ["cat", "gzip -c"])
def test_a_trace_comes_from_a_pipe(unspool, tmp_path, name, writer):
    write_trace(tmp_path / "t.json", [span(f"n{i}", i, 1) for i in range(5000)])
    os.mkfifo(tmp_path / "fifo")
    command = f"{writer} t.json" + (" > fifo" if name == "fifo" else "")
    source = unspool.spawn("sh", "-c", command, stdout=subprocess.PIPE)
    run = unspool.run("query", name, "SELECT count(*) FROM marks", stdin=source.popen.stdout)
    assert run.stdout.split()[1:] == ["5000"] and run.stderr == ""


@pytest.mark.parametrize(
    "text, words, status, said",
    [
        (f"[{EVENT}]", ["advisor", "-d", "-"], 0, ""),
        (f"[{EVENT}]", ["export", "-", "--format", "json", "-o", "out/"], 0, ""),
        (f"[{EVENT}]", ["compare", "-d", "-", "-bp", "t.json", "--fail-above", "5%"], 0, ""),
        (f"[{EVENT}]", ["advisor", "-d", "-", "-bp", "t.json"], 2, "save the trace in a file"),
        (f"[{EVENT},\n{EVENT}\n{EVENT}]", ["report", "-"], 0, "line 3"),
        ("", ["report", "-"], 1, "is empty"),
    ],
    ids=["advisor", "export", "compare", "twice", "syntax", "empty"],
)
def test_commands_on_a_pipe(unspool, tmp_path, text, words, status, said):
    (tmp_path / "t.json").write_text(f"[{EVENT}]")
    source = unspool.spawn("printf", "%s", text, stdout=subprocess.PIPE)
    assert said in unspool.run(*words, stdin=source.popen.stdout, status=status).stderr


def test_whole_numbers_may_have_exponents(unspool, tmp_path):
    (tmp_path / "t.json").write_text(
        '{"baseTimeNanoseconds": 1.7e+18, "distributedInfo": {"rank": 1.2e1, "world_size": "n/a"},'
        ' "traceEvents": [{"ph": "X", "ts": 1, "dur": 2, "args": {"bytes": 4.096e3}}]}'
    )
    sql = "SELECT m.start_ns, bytes, rank FROM mark m, processes"
    run = unspool.run("query", "t.json", sql)
    assert run.stdout.split()[3:] == ["1700000000000001000", "4096", "12"]
    assert 'world_size is "n/a"' in run.stderr


def test_a_kupl_trace(unspool, tmp_path):
    """Its tid is the executor's number, and its times have six decimals."""
    events = [
        f'{{"cat":"function","dur":3.000000,"name":"TASK_EXECUTE","ph":"X","pid":9,"tid":{tid},'
        f'"ts":8641975.{tid}25000}}'
        for tid in (0, 1)
    ]
    trace = tmp_path / "2026-12-25_21:48:42_ptrace_9.json"
    trace.write_text('{"otherData": {},"traceEvents":[\n' + ",\n".join(events) + "\n]}\n")
    assert unspool.json("query", trace, "SELECT tid, start_ns, end_ns FROM marks") == [
        {"tid": 0, "start_ns": 8641975025, "end_ns": 8641978025},
        {"tid": 1, "start_ns": 8641975125, "end_ns": 8641978125},
    ]


def test_an_ascend_directory_stands_for_its_trace(unspool, tmp_path):
    write_trace(tmp_path / "w_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json", [span("a", 1, 2)])
    (tmp_path / "w_ascend_pt/profiler_info_5.json").write_text("{}")
    assert unspool.json("query", "w_ascend_pt", "SELECT rank FROM processes") == [{"rank": 5}]


def test_msprof_database(unspool, tmp_path):
    (tmp_path / "PROF_1").mkdir()
    thread = 40 << 32 | 41
    with sqlite3.connect(tmp_path / "PROF_1/msprof_1.db") as db:
        db.executescript(
            f"""
            CREATE TABLE STRING_IDS (id, value);
            INSERT INTO STRING_IDS VALUES (1, 'solve'), (2, 'read'), (3, 'tick');
            CREATE TABLE MSTX_EVENTS (startNs, endNs, eventType, message, globalTid);
            INSERT INTO MSTX_EVENTS VALUES (100, 350, 2, 1, {thread}), (120, 120, 3, 3, {thread});
            CREATE TABLE OSRT_API (name, globalTid, startNs, endNs);
            INSERT INTO OSRT_API VALUES (2, {thread}, 200, 230), (2, {thread}, 300, 310);
            CREATE TABLE CPU_USAGE (timestampNs, cpuId, usage);
            INSERT INTO CPU_USAGE VALUES (150, 3, 12.5);
        """
        )
    assert ranges(unspool, "PROF_1") == [("solve", 250)]
    rows = unspool.json(
        "query",
        "PROF_1/msprof_1.db",
        "SELECT s.pid, tid, s.name, count, total_ns, value FROM syscall_totals s, counters",
    )
    assert rows == [dict(pid=40, tid=41, name="read", count=2, total_ns=40, value=12.5)]


def test_an_msprof_database_in_a_read_only_directory(unspool, tmp_path):
    path = tmp_path / "100% #1?/msprof_1.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            """
            PRAGMA journal_mode = WAL;
            CREATE TABLE STRING_IDS AS SELECT 1 AS id, 'solve' AS value;
            CREATE TABLE MSTX_EVENTS (startNs, endNs, eventType, message, globalTid);
            INSERT INTO MSTX_EVENTS VALUES (100, 350, 2, 1, 7);
        """
        )
    path.parent.chmod(0o500)
    assert ranges(unspool, path) == [("solve", 250)]


def test_msprof_rows_that_make_no_sense_are_counted_and_spoil_nothing(unspool, tmp_path):
    with sqlite3.connect(tmp_path / "msprof_1.db") as db:
        db.executescript(
            """
            CREATE TABLE STRING_IDS (id, value);
            INSERT INTO STRING_IDS VALUES (1, 'solve'), (2, 'read'), (2, 'again');
            CREATE TABLE MSTX_EVENTS (startNs, endNs, eventType, message, globalTid);
            INSERT INTO MSTX_EVENTS VALUES (100, 350, 2, 1, 7), ('400', 410.0, 1, 1, '7'),
                (120, 9e18, 3, 99, 7), (500, 450, 2, 1, 7), (NULL, 9, 2, 1, 7), (-5, 9, 2, 1, 7),
                ('soon', 9, 2, 1, 7), (1, 2, 77, 1, 7), (1, 2, 2, 1, 'main'), (1, 2, 2, 1, NULL);
            CREATE TABLE OSRT_API (name, globalTid, startNs, endNs);
            INSERT INTO OSRT_API VALUES (2, 7, 200, 230), (2, 7, 300, 290), (2, 7, 300, NULL),
                (2, 7, 0, 9223372036854775807);
            CREATE TABLE CPU_USAGE (timestampNs, cpuId, usage);
            INSERT INTO CPU_USAGE VALUES (150, 3, 12.5), (NULL, 3, 1), (160, 3, 'N/A'), (9, 3, -1);
        """
        )
    assert ranges(unspool, "msprof_1.db") == [("solve", 250), ("solve", 10)]
    assert unspool.json(
        "query",
        "msprof_1.db",
        "SELECT s.name, count, total_ns, value, start_ns, end_ns"
        " FROM syscall_totals s, counters, threads",
    ) == [dict(name="read", count=1, total_ns=30, value=12.5, start_ns=100, end_ns=410)]
    assert losses(unspool, "msprof_1.db") == {
        "msprof rows that make no sense in STRING_IDS": 1,
        "msprof rows that make no sense in MSTX_EVENTS": 6,
        "msprof rows that make no sense in OSRT_API": 3,
        "msprof rows that make no sense in CPU_USAGE": 3,
        "msprof events without a thread": 1,
        "msprof events without a name": 1,
    }


@pytest.mark.parametrize("clock", ["epoch", "monotonic", "neither"])
def test_a_trace_is_laid_over_its_session(unspool, tmp_path, clock):
    session = unspool.collect(program("stages"), 10)
    thread = session.one("SELECT * FROM threads")
    offset = session.value("SELECT value FROM session WHERE key = 'monotonic_to_epoch_ns'")
    start_us = thread.start_ns // 1000 + 5000
    shift_us = {"epoch": 0, "monotonic": offset // 1000, "neither": 10**14}[clock]
    event = span("op", start_us - shift_us, 1000, pid=thread.pid, tid=thread.tid)
    trace = write_trace(tmp_path / "t.json", [event])

    sql = "SELECT m.start_ns, running_ns FROM marks m JOIN threads USING (thread_id)"
    run = unspool.run("query", session, "--with", trace, sql, "--format", "json")
    (row,) = json.loads(run.stdout)
    assert row["running_ns"] == thread.running_ns
    assert ("does not overlap" in run.stderr) == (clock == "neither")
    assert (abs(row["start_ns"] - start_us * 1000) < 1000) == (clock != "neither")
    assert session.value("SELECT count(*) FROM marks") == 0

"""Traces as their producers write them: an odd event costs that event at most."""

import json

import pytest

from support.traces import compare, span, training, write_trace

CHUNK = 128 << 10
FAULTS = {"faults in the trace": 1}


def event(name, more="", dur="2"):
    return f'{{"ph": "X", "name": "{name}", "ts": 1, "dur": {dur}, "pid": 1, "tid": 1{more}}}'


def read(unspool, path):
    rows = unspool.json(
        "query",
        path,
        "SELECT kind, name, end_ns - start_ns AS n FROM marks"
        " UNION ALL SELECT 'loss', what, count FROM losses",
    )
    marks = [(row["name"], row["n"]) for row in rows if row["kind"] != "loss"]
    return marks, {row["name"]: row["n"] for row in rows if row["kind"] == "loss"}


ODD = {
    "inf": (event("x", ', "args": {"a": inf, "b": [-inf, NaN, -Infinity, nan, -nan]}'), "x", {}),
    "control": (event("a\tb\x01\nc"), "a\tb\x01\nc", {}),
    "backslash": (event(r"C:\Users\me\ucx"), r"C:\Users\me\ucx", {}),
    "commas": (event("x", ', "args": {"a": [1, 2,], "b": 3, },'), "x", {}),
    "no length": (event("x", dur="NaN"), None, FAULTS),
    "quote": (event('a "b" c'), None, FAULTS),
    "nested": (event('a "b', ', "args": {"l": [{"name": 1}, {"name": 2}], "m": 1}'), None, FAULTS),
    "cut": ('{"ph": "X", "name": "half', None, FAULTS),
    "number": ("7", None, FAULTS),
    "no time": ('{"ph": "X", "name": "x", "dur": 1}', None, FAULTS),
}


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_event_costs_at_most_itself(unspool, tmp_path, kind):
    odd, name, lost = ODD[kind]
    kept = [(name, 2000)] if name else []
    first, last = event("first"), event("last")
    for text, expected in [
        (f"[{first},\n{odd},\n{last}]", [("first", 2000), *kept, ("last", 2000)]),
        (f'{{"traceEvents": [{odd},\n{last},\n], "a": NaN,}}', [*kept, ("last", 2000)]),
    ]:
        (tmp_path / "t.json").write_text(text)
        assert read(unspool, "t.json") == (expected, lost)


def test_what_follows_the_events_is_read_after_a_fault_in_the_last(unspool, tmp_path):
    (tmp_path / "t.json").write_text(
        f'{{"traceName": "C:\\x", "traceEvents": [{event("a")}, {ODD["quote"][0]}],'
        ' "distributedInfo": {"rank": 4}}'
    )
    assert unspool.json("query", "t.json", "SELECT rank FROM processes") == [{"rank": 4}]


def test_faults_may_lie_across_any_chunk_of_the_file(unspool, tmp_path):
    turn = ",\n".join(ODD[kind][0] for kind in ["inf", "control", "backslash", "commas", "quote"])
    turns = 40 * CHUNK // len(turn)
    (tmp_path / "t.json").write_text("[" + ",\n".join([turn] * turns) + "]")
    rows = unspool.json(
        "query",
        "t.json",
        "SELECT name, count(*) AS n FROM marks GROUP BY 1 UNION SELECT what, count FROM losses",
    )
    assert {row["name"]: row["n"] for row in rows} == {
        "x": 2 * turns,
        ODD["control"][1]: turns,
        ODD["backslash"][1]: turns,
        "faults in the trace": turns,
    }


def test_a_counter_that_is_not_finite_is_counted(unspool, tmp_path):
    counter = '{"ph": "C", "name": "rate", "ts": 1, "args": {"a": inf, "b": 2}}'
    (tmp_path / "t.json").write_text(f"[{event('x')}, {counter}]")
    assert read(unspool, "t.json")[1] == {"trace counters that are not finite": 1}
    assert unspool.json("query", "t.json", "SELECT value FROM counters") == [{"value": 2}]


def test_the_gate_takes_one_fault_but_no_hole(unspool, tmp_path):
    base = write_trace(tmp_path / "base.json", training())
    head, tail = base.read_text().split("}, {", 1)
    words = ["compare", "-d", "new.json", "-bp", base, "--fail-above", "5%"]
    (tmp_path / "new.json").write_text(head + "}, ?, {" + tail)
    assert "faults in the trace: 1" in unspool.run(*words).stdout
    (tmp_path / "new.json").write_text(head + "}, " + "\0" * 200_000 + "{" + tail)
    assert "with a hole" in unspool.run(*words, status=1).stderr


def edge(phase, name, time, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1} | more


def test_a_missing_end_or_beginning_costs_only_its_own_range(unspool, tmp_path):
    events = [edge("B", "serve", 0), edge("B", "read", 10), edge("B", "seek", 12)]
    events += [edge("E", "read", 30), edge("E", "stray", 40), edge("E", "serve", 100)]
    events += [edge("B", "job", 200), edge("E", "job is done", 205)]
    assert read(unspool, write_trace(tmp_path / "t.json", events)) == (
        [("read", 20_000), ("serve", 100_000), ("job", 5000)],
        {"trace ends without a beginning": 1, "trace ranges that never end": 1},
    )


def test_asynchronous_spans(unspool, tmp_path):
    events = [
        # They overlap, and one ends on another thread.
        *(edge("b", "fetch", 0, id=1), edge("b", "fetch", 5, id=2)),
        *(edge("e", "fetch", 10, id=1, tid=2), edge("e", "", 25, id=2)),
        # One id on two threads, and nested on one of them.
        *(edge("b", "parse", 100, id=0), edge("b", "parse", 101, id=0, tid=2)),
        *(edge("b", "parse", 102, id=0), edge("e", "parse", 105, id=0)),
        *(edge("e", "parse", 140, id=0), edge("e", "parse", 151, id=0, tid=2)),
        *(edge("S", "old", 200, id="0x1"), edge("F", "old", 260, id="0x1")),
        edge("b", "local", 300, id2={"local": 1}),
        edge("e", "local", 301, id2={"local": 1}, pid=2),
    ]
    trace = write_trace(tmp_path / "t.json", events)
    marks, lost = read(unspool, trace)
    assert sorted(ns // 1000 for _, ns in marks) == [3, 10, 20, 40, 50, 60]
    assert lost == {"asynchronous trace events": 2}
    kinds = unspool.json("query", trace, "SELECT DISTINCT kind FROM marks")
    assert kinds == [{"kind": "async"}]
    assert "93.0 us" in unspool.run("report", trace, "--view", "marks").stdout
    other = write_trace(tmp_path / "other.json", [*events, span("more", 0, 1)])
    assert "parse" in json.dumps(compare(unspool, other, trace)["changes"])

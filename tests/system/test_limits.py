"""The largest inputs, under caps on memory and on CPU time, and what happens beyond them."""

import gzip
import json
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.paths import ROOT
from support.process import wait_until
from support.programs import program
from support.traces import cluster, kernel, span, training, write_trace

pytestmark = pytest.mark.slow

MIB = 1 << 20
LONGEST_VALUE = 64 * MIB
EPOCH_US = 1_700_000_000_000_000
VIEWS = [path.stem for path in (ROOT / "user/analyze/views").glob("*.sql") if path.stem != "lines"]


def capped(memory=1024 * MIB, cpu_s=20):
    """CPU time, unlike elapsed time, does not grow on a busy machine."""
    return ["prlimit", f"--as={memory}", f"--cpu={cpu_s}", "--core=0"]


def test_a_ring_of_thousands_is_caught_as_it_hangs_and_reported(unspool):
    """Walking the ring from each of its threads takes minutes."""
    size = 3000
    hung = unspool.spawn(program("lock_ring"), size, 1).wait_ready()
    collector = unspool.attach(hung.pid, ["--type", "none"], prefix=["prlimit", "--cpu=30"])
    collector.wait_for("in a deadlock")
    wait_until(lambda: "take_next" in collector.stderr, "the report of the deadlock")
    session = collector.stop(signal.SIGTERM)
    assert "threads wait for each other" in unspool.run("report", session, prefix=capped()).stdout
    truth = hung.truth
    rows = session.query("SELECT cycle, tid, owner_tid FROM deadlocks")
    assert {tuple(row.values()) for row in rows} == {
        (1, truth[f"tid{i}"], truth[f"tid{(i + 1) % size}"]) for i in range(size)
    }


def write_long_token(path: Path, form: str, filler: bytes, size: int) -> None:
    before, after = form.encode().split(b"*")
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(b'[{"ph": "X", "name": "a", "ts": 1, "dur": 2, "args": {' + before)
        file.write(filler * (size // len(filler)))
        file.write(after + b"}}]")


TOKENS = pytest.mark.parametrize(
    "form, filler",
    [('"n": *', b"7"), ('"n": "*"', b"x"), ('"*": 1', b"k")],
    ids=["number", "string", "key"],
)


@TOKENS
def test_the_longest_token_is_read(unspool, tmp_path, form, filler):
    """Reading a number of this length again with each chunk takes minutes."""
    write_long_token(tmp_path / "t", form, filler, LONGEST_VALUE)
    run = unspool.run("query", "t", "SELECT end_ns FROM marks", prefix=capped())
    assert run.stdout.split() == ["end_ns", "3000"]


@TOKENS
@pytest.mark.parametrize("excess", [1, LONGEST_VALUE // 2])
def test_a_longer_token_is_refused(unspool, tmp_path, form, filler, excess):
    write_long_token(tmp_path / "t", form, filler, LONGEST_VALUE + excess)
    (line,) = unspool.run("report", "t", prefix=capped(), status=1).stderr.splitlines()
    assert "longer than 64 MiB; " in line


def test_many_short_tokens_are_not_one_long_one(unspool, tmp_path):
    write_long_token(tmp_path / "t", '"n": [*null]', b"false, null, ", LONGEST_VALUE + 2 * MIB)
    unspool.run("report", "t", prefix=capped())


def test_a_name_of_megabytes_is_shown_cut(unspool, tmp_path):
    name = "pool<task>::run(int) " * 200_000
    new, base = (write_trace(tmp_path / f"{us}.json", [span(name, 0, us)]) for us in (9000, 1000))
    assert "pool<task>" in unspool.run("compare", new, "-bp", base, prefix=capped()).stdout


def test_a_long_rule_with_windows_line_ends(unspool, tmp_path):
    (tmp_path / "rules").mkdir()
    sql = b"SELECT 1 AS cost_ns," + b"\r\n" * 2 * MIB + b"'Found it' AS summary"
    (tmp_path / "rules/long.sql").write_bytes(sql)
    trace = write_trace(tmp_path / "t.json", training())
    assert "Found it" in unspool.run("advisor", trace, "--rules", "rules", prefix=capped()).stdout


def test_every_command_takes_threads_whose_lives_add_up_to_centuries(unspool, tmp_path):
    """Some tracers stamp an event with 0, among others that have the time of day."""
    events = [span("a", ts, 5, tid=tid) for tid in range(8) for ts in (0, EPOCH_US)]
    trace = write_trace(tmp_path / "t.json", events)
    for view in VIEWS:
        unspool.run("report", trace, "--view", view)
    unspool.run("advisor", trace, "-bp", trace)
    unspool.run("export", trace, "-o", "page.html")
    assert cluster(unspool, trace, "-m", "all").value("SELECT total_ns FROM mstx_sum") == 80_000
    (row,) = unspool.json("query", trace, "SELECT sum(end_ns - start_ns) AS ns FROM threads")
    assert row["ns"] == pytest.approx(8 * EPOCH_US * 1000)


def test_sum_is_sqlites_own_wherever_that_works(unspool, tmp_path):
    sql = """
        WITH t (g, x) AS (VALUES (1, -5), (1, NULL), (1, 9223372036854775807), (2, NULL),
            (3, 1.5), (3, 2), (4, '7'), (4, 1), (5, 'text'), (6, -9223372036854775807), (6, -1))
        SELECT sum(x) AS s, typeof(sum(x)) AS type FROM t GROUP BY g
        UNION ALL SELECT sum(DISTINCT g) FILTER (WHERE g > 3), NULL FROM t
        UNION ALL SELECT sum(x), NULL FROM t WHERE g = 9
        UNION ALL SELECT sum(g) OVER (ORDER BY g ROWS 2 PRECEDING), NULL FROM t
    """
    rows = unspool.json("query", write_trace(tmp_path / "t.json", [span("a", 0, 1)]), sql)
    with closing(sqlite3.connect(":memory:")) as db:
        assert [tuple(row.values()) for row in rows] == db.execute(sql).fetchall()


def test_the_longest_ranges_add_up_exactly_and_across_ranks(unspool, tmp_path):
    for rank in range(2):
        events = [kernel("long", i, 3 * 10**15 - 1) | {"tid": i} for i in range(3)]
        write_trace(tmp_path / f"job/{rank}.json", events, distributedInfo={"rank": rank})
    total_ns = 9 * 10**18 - 3000
    (row,) = unspool.json("report", "job/0.json", "--view", "marks")["sections"]["ranges"]
    assert (row["count"], row["total_ns"]) == (3, total_ns)
    result = cluster(unspool, "job", "-m", "all")
    assert result.value("SELECT total_ns FROM compute_op_sum") == pytest.approx(2 * total_ns)
    assert "5000000 h" in (tmp_path / "result/cluster_analysis_output/cluster.html").read_text()


@pytest.mark.parametrize(
    "events, base, words",
    [
        ([span("long", 0, EPOCH_US)] * 6, 0, 'with "long", the ranges add up to more than 9e15'),
        ([span("late", 3e15, 3e15)], 0, "a time beyond 4e15"),
        ([span("late", 3e15, 1)], 3 * 10**18, "a time beyond 4e15"),
    ],
    ids=["total", "end", "base"],
)
def test_times_beyond_the_limits_are_refused(unspool, tmp_path, events, base, words):
    (tmp_path / "t").write_text(json.dumps({"traceEvents": events, "baseTimeNanoseconds": base}))
    (line,) = unspool.run("report", "t", status=1).stderr.splitlines()
    assert words in line


def least_memory_to_start(unspool):
    """With less, the loader fails, or a library does before main()."""
    for memory in range(8 * MIB, 256 * MIB, MIB):
        if unspool.run("-V", prefix=capped(memory), status=None).status == 0:
            return memory
    raise AssertionError("unspool does not start")


@pytest.mark.parametrize(
    "words",
    [
        ["report", "job/t.json", "--view", "marks"],
        ["report", "session"],
        ["compare", "-d", "job/t.json", "-bp", "job/t.json", "--fail-above", "5%"],
        ["export", "job/t.json", "-o", "page.html"],
        ["cluster", "-d", "job"],
    ],
    ids=["trace", "session", "compare", "export", "cluster"],
)
def test_out_of_memory_a_command_ends_with_one_line(unspool, tmp_path, words):
    """The cap rises until the command succeeds, so that memory runs out at every stage."""
    write_trace(tmp_path / "job/t.json", [span(f"range {i}", i, 1) for i in range(3000)])
    shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "session")
    (tmp_path / "tmp").mkdir()
    least = least_memory_to_start(unspool)
    for memory in (least + step**2 * MIB // 8 for step in range(1, 64)):
        run = unspool.run(*words, prefix=capped(memory), status=None, env={"TMPDIR": "tmp"})
        assert not list(tmp_path.glob("tmp/*.xlsx"))
        if run.status == 0:
            break
        assert run.status == 1 and re.fullmatch("unspool: out of memory; .*\n", run.stderr), run
    assert run.status == 0 and memory > least + MIB


def test_collect_out_of_memory_fails_with_its_own_status(unspool):
    tight = capped(least_memory_to_start(unspool) + MIB)
    run = unspool.run("collect", "true", prefix=tight, status=125)
    assert "unspool: out of memory; " in run.stderr


def test_a_recording_too_long_for_the_memory_is_refused_and_read_in_part(unspool):
    session = unspool.collect(program("nappers"), 200, 21_000, options=["--type", "none"])
    refusal = unspool.run("report", session, prefix=capped(128 * MIB), status=1)
    (line,) = refusal.stderr.splitlines()
    seconds = re.search(r"(\d+) s of the waits .* the 128 MB .* --from and --to", line)[1]
    assert 5 <= int(seconds) <= 21

    sql = (
        "SELECT tid, start_ns, end_ns, kind FROM waits UNION ALL"
        " SELECT tid, running_ns, runnable_ns, waiting_ns FROM threads ORDER BY 1, 2"
    )
    query = ["query", session, sql, "--from", 11, "--to", 11.2, "--format", "csv"]
    part = unspool.run(*query)
    assert "only 6.0 s to 16.2 s was read" in part.stderr and part.stdout.count("\n") > 1000
    unspool.run("query", session, "SELECT 1")
    whole = unspool.run(*query)
    assert whole.stdout == part.stdout and "was read" not in whole.stderr

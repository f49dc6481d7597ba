"""What changed between two runs."""

import shutil
import sqlite3
from contextlib import closing

import openpyxl
import pytest

from support import needs
from support.paths import ROOT
from support.programs import program
from support.session import MS, US
from support.synthetic import synthetic
from support.traces import compare, span, training, write_trace

FINE = ["--timer-interval", "1"]


@pytest.fixture
def pair(tmp_path):
    def write(new, base):
        return write_trace(tmp_path / "new.json", new), write_trace(tmp_path / "base.json", base)

    return write


def significant(result):
    return [(c["section"], c["name"]) for c in result["changes"] if c["significant"]]


def steady_run(unspool, *app):
    """A run during which, by the program's own clocks, no hypervisor stopped its CPU."""
    for _ in range(20):
        session = unspool.collect(*app, options=FINE)
        if session.truth["stolen_ns"] < 5 * MS:
            return session
    pytest.fail(f"the program's CPU was stopped in each of 20 runs, last {session.truth}")


def test_a_slower_function_is_first_and_fails_the_gate(unspool, tmp_path):
    base = steady_run(unspool, program("stages"), 300)
    rebuilt = program("stages", flags=["-O1", "-no-pie"])
    same = steady_run(unspool, rebuilt, 300)
    slower = steady_run(unspool, rebuilt, 300, 20)

    compare(unspool, same, base, "--fail-above", "5%")
    result = compare(unspool, slower, base, "--fail-above", "5%", status=3)
    first = result["changes"][0]
    assert (first["section"], first["name"], first["significant"]) == (
        "functions",
        "transform",
        True,
    )
    assert first["new_ns"] - first["base_ns"] == pytest.approx(60 * MS, rel=0.6)
    assert "Regression above 5%: transform" in result["stdout"]
    assert "transform" in (tmp_path / "diff/compare.html").read_text().partition("<svg")[2]
    compare(unspool, slower, base, "--fail-above", "50%")
    compare(unspool, base, slower, "--fail-above", "5%")


@pytest.mark.slow
def test_runs_of_one_program_pass_the_gate(unspool):
    runs = [unspool.collect(program("stages"), 200) for _ in range(21)]
    gate = ["--fail-above", "5%"]
    statuses = [
        compare(unspool, a, b, *gate, status=None)["status"] for a, b in zip(runs, runs[1:])
    ]
    assert statuses.count(0) >= 19


def test_all_functions_slowing_alike_may_be_the_machine(unspool):
    base, new = (steady_run(unspool, program("stages"), ms) for ms in (150, 165))
    gate = ["--fail-above", "5%", "--enable_operator_compare", "--enable_profiling_compare"]
    compare(unspool, new, base, *gate, "--noise", "100%")
    compare(unspool, new, base, *gate, "--noise", "2%", status=3)


def test_a_cpu_that_was_stopped_under_a_function_is_no_regression(unspool, tmp_path):
    base = unspool.collect(program("stages"), 300, options=FINE)
    stopped = shutil.copy(base.database, tmp_path / "stopped.db")
    # The thread is on its CPU for 90 ms more, in which no sample comes.
    with closing(sqlite3.connect(stopped)) as db, db:
        db.execute("UPDATE thread SET running_ns = running_ns + ?", [90 * MS])
        db.execute(
            "UPDATE stack_time SET total_ns = total_ns + ? WHERE rowid ="
            " (SELECT rowid FROM stack_time WHERE state = 'running' AND stack_id = ?)",
            [90 * MS, base.samples_in("transform")[0].stack_id],
        )

    gate = ["--fail-above", "5%"]
    result = compare(unspool, stopped, base, *gate)
    first = result["changes"][0]
    assert (first["name"], first["new_ns"] - first["base_ns"]) == ("transform", 90 * MS)
    assert not significant(result)
    steady = compare(unspool, stopped, base, *gate, "--noise", "1%", status=3)
    assert significant(steady) == [("functions", "transform")]


def test_waits_and_locks(unspool):
    base = unspool.collect(program("faults"), "lock_contention", "mended")
    changes = compare(unspool, unspool.collect(program("faults"), "lock_contention"), base)[
        "changes"
    ]
    grown = {(c["section"], c["name"]) for c in changes if c["new_ns"] > c["base_ns"] + 20 * MS}
    assert {("locks", "table_lock"), ("waits", "lock in update_table")} <= grown


def test_real_data_loader_is_the_difference(unspool):
    base, new = (needs.shared_data(f"resnet50-workers{n}.json.gz") for n in (0, 4))
    first = compare(unspool, new, base)["changes"][0]
    assert (first["name"], first["base_ns"]) == ("enumerate(DataLoader)", 415791000)
    assert first["significant"] and first["new_ns"] < 9 * MS


def test_kernels_overall_figures_and_the_spreadsheet(unspool, pair, tmp_path):
    result = compare(unspool, *pair(training(gemm_us=9600), training()), "--fail-above=5", status=3)
    assert significant(result) == [("kernels", "gemm")]
    overall = {row["name"]: row["new_ns"] - row["base_ns"] for row in result["overall"]}
    assert overall["elapsed"] == overall["device computing"] == 6 * 1600 * US
    assert overall["mean step"] == 1600 * US
    book = openpyxl.load_workbook(tmp_path / "diff/compare.xlsx")
    assert [cell.value for cell in book["Kernels"][2][:5]] == ["gemm", 48, 57.6, 9.6, 20]


def test_a_change_within_the_spread_is_noise(unspool, pair):
    def run(lengths):
        return [span("query", 10000 * i, length) for i, length in enumerate(lengths)]

    assert not significant(
        compare(unspool, *pair(run([100, 9000] * 4 + [4000]), run([100, 9000] * 4)))
    )
    assert significant(compare(unspool, *pair(run([5050] * 8), run([4550] * 8))))


def test_a_step_from_each_side(unspool, pair):
    later = training(4, start_us=10**12 + 10**6, gemm_us=16000)[-5:]
    new, base = pair(training(3) + later, training())
    steps = ["--base_step", 1, "--comparison_step"]
    assert significant(compare(unspool, new, base, *steps, 2)) == []
    first = compare(unspool, new, base, *steps, 4)["changes"][0]
    assert (first["name"], first["base_ns"], first["new_ns"]) == ("gemm", 8 * MS, 16 * MS)
    missing = unspool.run("compare", "-d", new, "-bp", base, *steps, 9, status=1)
    assert "no step 9; choose from 1 to 4" in missing.stderr


def test_a_renamed_kernel_is_no_regression_and_can_be_matched(unspool, pair):
    renamed = [e | {"name": "gemm_v2"} if e["name"] == "gemm" else e for e in training()]
    sides = pair(renamed, training())
    assert len(significant(compare(unspool, *sides, "--fail-above", "5%"))) == 2
    assert significant(compare(unspool, *sides, "--op_name_map", "{'gemm': 'gemm_v2'}")) == []


def refusal(unspool, new, base, *options):
    """The gate's line. Without a gate, the same inputs compare."""
    compare(unspool, new, base, *options)
    words = ["compare", "-d", new, "-bp", base, "--fail-above", "5%", *options]
    run = unspool.run(*words, status=1)
    assert run.stdout == ""
    return run.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "change, words",
    [
        ("DELETE FROM thread; DELETE FROM mark; DELETE FROM off_cpu", "is empty"),
        ("INSERT INTO loss VALUES ('keeper', 1, 'killed')", "cut short or damaged (keeper)"),
        ("INSERT INTO loss VALUES ('aged_out', 1, 'gone')", "cut short or damaged (aged_out)"),
        ("INSERT INTO session VALUES ('live', 1)", "still being recorded"),
        ("INSERT INTO session VALUES ('mode', 'system')", "of the whole machine"),
    ],
    ids=["no threads", "keeper", "aged", "live", "machine"],
)
def test_the_gate_refuses_a_flawed_session_on_either_side(unspool, tmp_path, change, words):
    good = synthetic(tmp_path / "good.db")
    bad = synthetic(tmp_path / "bad.db", change=lambda db: db.executescript(change))
    assert words in refusal(unspool, bad, good) and words in refusal(unspool, good, bad)


def test_the_gate_refuses_a_run_that_ended_early(unspool, tmp_path):
    whole, cut = (shutil.copytree(ROOT / "tests/data/format-1", tmp_path / name) for name in "ab")
    segment = cut / "raw/000001.seg"
    segment.write_bytes(segment.read_bytes()[: segment.stat().st_size * 3 // 4])
    assert "(cut_short)" in refusal(unspool, cut, whole)
    passed, failed = (unspool.collect("sh", "-c", f"exit {n}", status=n) for n in (0, 7))
    assert "status 7, and with 0" in refusal(unspool, failed, passed)


def test_the_gate_takes_a_run_that_only_lost_events(unspool, tmp_path):
    lose = "INSERT INTO loss VALUES ('waits', 9, 'totalled but not listed')"
    lossy = synthetic(tmp_path / "lossy.db", change=lambda db: db.execute(lose))
    result = compare(unspool, lossy, synthetic(tmp_path / "good.db"), "--fail-above", "5%")
    assert "incomplete (waits: 9)" in result["stdout"]


def test_the_gate_refuses_traces_that_cannot_show_a_regression(unspool, pair, tmp_path):
    new, base = pair([span("other", 0, 5)], training())
    assert "no range has the same name" in refusal(unspool, new, base)
    assert "is a trace, and" in refusal(unspool, base, synthetic(tmp_path / "session.db"))
    assert "nothing that" in refusal(unspool, base, base, "--enable_memory_compare")
    new.write_text(base.read_text()[:1500])
    assert "cut short" in refusal(unspool, new, base)
    write_trace(new, [{"ph": "i", "name": "start", "ts": 1}])
    assert "is empty" in refusal(unspool, new, base)


def test_msprof_analyzes_options(unspool, pair):
    copy = span("Memcpy HtoD", 10**12, 5, "gpu_memcpy", pid=0, tid=7, args={"bytes": 4096})
    sides = pair([*training(gemm_us=9600), copy], training())
    result = compare(unspool, *sides, "--enable_operator_compare", "--use_input_shape")
    assert result["overall"] == result["memory"] == []
    names = {change["name"] for change in result["changes"]}
    assert names == {"aten::mm [[0,8]]", "aten::mm [[1,8]]", "enumerate(DataLoader)"}
    assert len(compare(unspool, *sides, "--disable_details")["changes"]) == 1
    assert compare(unspool, *sides, "--enable_memory_compare")["memory"][0]["change_bytes"] == 4096


@pytest.mark.parametrize(
    "words, hint",
    [
        (["-d", "a"], "add -bp"),
        (["-bp", "b", "--fail-above", "-5%"], "not a percentage"),
        (["-bp", "b", "--base_step", "1"], "give both"),
        (["-bp", "b", "--op_name_map", "a=b"], "old name"),
    ],
)
def test_wrong_usage(unspool, words, hint):
    assert hint in unspool.run("compare", *words, status=2).stderr


def test_a_python_function_that_does_twice_the_work_is_named(unspool):
    script = ROOT / "tests/programs/doubled.py"
    base, new = (unspool.collect("/usr/bin/python3", script, factor) for factor in (1, 2))
    first = compare(unspool, new, base, "--fail-above", "10%", status=3)["changes"][0]
    assert (first["name"], first["regression"]) == ("score", True)

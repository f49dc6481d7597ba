"""Who waited for whom, the critical path, concurrency, placement and spinning."""

import os
import re
from pathlib import Path

import pytest

from support.product import Unspool
from support.programs import program
from support.session import MS, Session


def sections(unspool: Unspool, session: Session, view: str) -> dict:
    return unspool.json("report", session, "--view", view)["sections"]


@pytest.mark.parametrize(
    "as_processes, options", [(0, []), (1, []), (0, ["--trace", "sched"])], ids=str
)
def test_the_path_names_the_slow_stage_and_not_the_busiest_function(
    unspool: Unspool, as_processes: int, options: list[str]
) -> None:
    options = ["--timer-interval", "1", *options]
    session = unspool.collect(program("pipeline"), as_processes, options=options)
    assert session.time_under("busiest", "running") > session.time_under("bottleneck", "running")

    path = sections(unspool, session, "critical-path")
    assert path["threads"][0]["name"] == "middle" and path["threads"][0]["share_pct"] > 70
    assert "bottleneck" in path["functions"][0]["stack"]
    assert ("is exact" in path["certainty"][0]["text"]) == ("sched" in options)

    steps = session.query("SELECT * FROM critical_path ORDER BY start_ns")
    assert all(a.end_ns == b.start_ns for a, b in zip(steps, steps[1:]))
    main = session.thread("pipeline")
    assert (steps[0].start_ns, steps[-1].end_ns) == (main.start_ns, main.end_ns)

    wakers = sections(unspool, session, "wakers")["threads"]
    main_waker = {row["waiter"]: row["waker"] for row in reversed(wakers)}
    assert (main_waker["last"], main_waker["middle"]) == ("middle", "(timer)")


def test_unlisted_waits_make_the_path_uncertain(unspool: Unspool) -> None:
    session = unspool.collect(program("two_locks"), 100, 100)
    certainty = sections(unspool, session, "critical-path")["certainty"][0]
    assert certainty["uncertain_ns"] > 10 * MS and "--trace sched" in certainty["text"]


def test_unlisted_waits_on_the_path_are_not_called_running(unspool: Unspool) -> None:
    session = unspool.collect(program("blocking"), "brief_naps")
    path, thread = sections(unspool, session, "critical-path"), session.thread("blocking")
    for time in "running_ns", "runnable_ns", "waiting_ns":
        assert path["threads"][0][time] == pytest.approx(thread[time], rel=0.01, abs=MS)
    asleep = next(row for row in path["functions"] if row["state"] == "sleep")
    assert "brief_nap" in asleep["stack"] and asleep["estimated"] and asleep["path_ns"] > 250 * MS


def test_other_programs_are_blamed_for_the_cpus_that_they_take(unspool: Unspool) -> None:
    for _ in range(2 * (os.cpu_count() or 1)):
        unspool.spawn("sh", "-c", "while :; do :; done")
    session = unspool.collect("nice", "-n", 5, program("spin_sleep"), 100, 0)
    assert re.search(r"for a CPU.*: \d+ processes named sh .*had it for", session.stderr)


@pytest.fixture(scope="module")
def one_core(module_unspool: Unspool) -> Session:
    return module_unspool.collect(program("one_core"), options=["--timer-interval", "1"])


def test_a_timer_is_the_waker_and_not_the_thread_it_lands_on(one_core: Session) -> None:
    sleeps = one_core.query("SELECT * FROM off_cpu WHERE kind = 'sleep' AND listed")
    assert [(sleep.waker_kind, sleep.waker_tid) for sleep in sleeps] == [("timer", None)] * 2


def test_one_core_runs_one_thread_at_a_time(unspool: Unspool) -> None:
    session = unspool.collect(program("one_core"), options=["--trace", "sched"])
    view = sections(unspool, session, "concurrency")
    levels = {row["threads"]: row["total_ns"] for row in view["levels"]}
    running = session.value("SELECT sum(running_ns) FROM threads")
    assert levels[1] == pytest.approx(running, rel=0.01) and levels[0] > 80 * MS


def test_estimated_concurrency_keeps_the_running_time(unspool: Unspool, one_core: Session) -> None:
    """Short preemptions by other programs are spread evenly, so two threads may seem to overlap."""
    view = sections(unspool, one_core, "concurrency")
    levels = {row["threads"]: row["total_ns"] for row in view["levels"]}
    running = one_core.value("SELECT sum(running_ns) FROM threads")
    assert sum(threads * ns for threads, ns in levels.items()) == pytest.approx(running, rel=0.01)
    assert levels[1] > running / 2 and levels[0] > 80 * MS
    assert "alone" in [row["function"] for row in view["serial"]]


def test_placement_shows_the_shared_core(unspool: Unspool, one_core: Session) -> None:
    view = sections(unspool, one_core, "placement")
    spinner = next(row for row in view["threads"] if row["name"] == "spinner")
    assert spinner["allowed"] == spinner["used"] == str(one_core.truth["cpu"])
    assert spinner["preemptions"] > 0 and spinner["runnable_ns"] > 50 * MS
    assert [row["threads"] for row in view["shared"]] == [2]


def spinning_ns(unspool: Unspool, session: Session, rules: Path | str = "") -> int:
    arguments = ["report", session, "--section", "time", "--format", "csv"]
    output = unspool.run(*arguments, env={"UNSPOOL_SPINNING": rules}).stdout
    return next(int(line.split(",")[0]) for line in output.splitlines() if ",spinning," in line)


def test_spinning_is_its_own_share(unspool: Unspool, one_core: Session) -> None:
    assert spinning_ns(unspool, one_core) == pytest.approx(one_core.truth["spin_ns"], rel=0.3)


def test_users_add_to_what_counts_as_spinning(unspool: Unspool, one_core: Session) -> None:
    rules = unspool.directory / "spinning.txt"
    rules.write_bytes(b"\xef\xbb\xbfalo*\r\n# a remark\r\nother.so under_lock\r\n")
    added = spinning_ns(unspool, one_core, rules) - spinning_ns(unspool, one_core)
    assert added == pytest.approx(one_core.time_under("alone", "running"), rel=0.01)


def test_lines_puts_the_time_beside_the_source(unspool: Unspool, one_core: Session) -> None:
    lines = unspool.json("report", one_core, "--view", "lines", "alone")["sections"]["lines"]
    assert "the hot line" in max(lines, key=lambda line: line["running_ns"])["source"]
    assert any("void alone(void)" in line["source"] for line in lines)
    mistyped = unspool.run("report", one_core, "--view", "lines", "alome", status=1)
    assert "did you mean alone?" in mistyped.stderr


@pytest.mark.parametrize("policy, state", [("passive", "barrier"), ("active", "spinning")])
def test_waiting_in_openmp_is_not_work(unspool: Unspool, policy: str, state: str) -> None:
    options = ["--timer-interval", "1", "--environment", f"OMP_WAIT_POLICY={policy}"]
    session = unspool.collect(program("omp_uneven", flags=["-fopenmp"]), options=options)
    time = {row["state"]: row["total_ns"] for row in sections(unspool, session, "summary")["time"]}
    assert time[state] > time.get("running", 0)

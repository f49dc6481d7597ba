"""Each rule on a recorded program that has its fault, and on the same program mended."""

import os
from fnmatch import fnmatch
from pathlib import Path

import pytest

from support.paths import PROGRAMS
from support.programs import program
from support.traces import advise

# The rule, and the function that its evidence must point at.
FAULTS = {
    "lock-contention": "update_table",
    "serial-phase": "prepare_input",
    "load-imbalance": "compute",
    "oversubscription": "compute",
    "bad-binding": "compute",
    "migrations": "migrations",
    "spinning": "await_result",
    "sleep-polling": "poll_flag",
    "small-io": "small_io",
    "slow-io": "slow_io",
    "page-faults": "page_faults",
    "thread-churn": "thread_churn",
    "hot-function": "find_duplicates",
    "tiny-tasks": "*_tasks",
}
FINE = ["--timer-interval", "1"]


@pytest.fixture(autouse=True)
def two_cpus():
    """The workloads have teams of two, and size others by the CPUs that they may use."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("needs two CPUs")
    os.sched_setaffinity(0, sorted(allowed)[:2])
    yield
    os.sched_setaffinity(0, allowed)


def findings(unspool, rule, variant, options=(), **keywords):
    scenario = rule.replace("-", "_")
    session = unspool.collect(
        program("faults"), scenario, variant, options=[*FINE, *options], **keywords
    )
    return advise(unspool, session)


def points_at(finding, function):
    lines = len((PROGRAMS / "faults.c").read_text().splitlines())
    return any(
        fnmatch(row["function"], function)
        and row["file"].endswith("faults.c")
        and row["line"] <= lines
        for row in finding["evidence"]
    )


@pytest.mark.parametrize("rule", FAULTS)
def test_a_rule_fires_until_its_fault_is_mended(unspool, disk_path, rule):
    found = findings(unspool, rule, "faulty", cwd=disk_path)
    assert rule in found, found
    assert points_at(found[rule], FAULTS[rule]), found[rule]
    assert found[rule]["cost_ns"] > 0 and found[rule]["advice"]
    assert rule not in findings(unspool, rule, "mended", cwd=disk_path)


def test_a_well_behaved_program_raises_no_alarm(unspool):
    assert findings(unspool, "well-behaved", "") == {}


def test_the_top_finding_is_in_the_summary_and_the_page(unspool):
    session = unspool.collect(program("faults"), "load_imbalance", options=["--type", "text"])
    for text in session.stderr, (session.path / "report.html").read_text():
        assert "threads in uneven_member, the busiest works for" in text


def test_counted_calls_give_their_size(unspool):
    counted = ["--osrt-event", "io"]
    assert (
        "moved 8 B each" in findings(unspool, "small-io", "faulty", counted)["small-io"]["summary"]
    )
    assert "small-io" not in findings(unspool, "small-io", "mended", counted)


@pytest.mark.parametrize("variant", ["faulty", "mended"])
def test_deadlock(unspool, variant):
    app = unspool.spawn(program("faults"), "deadlock", variant).wait_ready()
    session = unspool.attach(app.pid, options=["--duration", "0.2"]).finish()
    found = advise(unspool, session)
    assert list(found) == (["deadlock"] if variant == "faulty" else [])
    if found:
        assert points_at(found["deadlock"], "take_both")
        assert len(found["deadlock"]["evidence"]) == 2


@pytest.mark.guest
def test_cpu_quota(unspool):
    root = Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+cpu")
    group = root / "quota-test"
    group.mkdir(exist_ok=True)
    enter = ["sh", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "sh"]

    (group / "cpu.max").write_text("30000 100000")
    finding = findings(unspool, "cpu-quota", "", prefix=enter)["cpu-quota"]
    assert "30000 100000" in finding["evidence"][0]["text"]
    (group / "cpu.max").write_text("max")
    assert "cpu-quota" not in findings(unspool, "cpu-quota", "", prefix=enter)

"""What reports make of marks and memory pools, and narrowing by them."""

import json

import pytest

from support.marks import MARKS, client, counts, faults
from support.session import MS, US

STEPS = 5
FINE = [*MARKS, "--timer-interval", 2]


def sections(unspool, session, view, *options):
    return unspool.json("report", session, "--view", view, *options)["sections"]


def named(rows, name):
    (row,) = [row for row in rows if row["name"] == name]
    return row


@pytest.fixture(scope="module")
def steps(module_unspool):
    return module_unspool.collect(client("marked"), "steps", STEPS, options=FINE)


@pytest.fixture(scope="module")
def short_steps(module_unspool):
    return module_unspool.collect(client("marked"), "short_steps", options=MARKS)


def check_split(running_ns, waiting_ns, spread_ns=0):
    """A busy machine adds only runnable time, though a hypervisor's share counts as running."""
    assert 19 * MS - spread_ns / STEPS < running_ns / STEPS < 26 * MS
    assert 29 * MS < waiting_ns / STEPS < 36 * MS


def test_a_range_of_work_and_sleep_reports_that_split(unspool, steps):
    view = sections(unspool, steps, "marks")
    total, split = named(view["ranges"], "step"), named(view["states"], "step")
    check_split(split["running_ns"], split["waiting_ns"])
    assert split["waiting_on"].startswith("sleep") and not split["estimated"]
    parts = split["running_ns"] + split["runnable_ns"] + split["waiting_ns"]
    assert parts == pytest.approx(total["total_ns"], abs=100)


def test_counts_extremes_and_percentiles(unspool, steps):
    view = sections(unspool, steps, "marks")
    lengths = steps.column("SELECT end_ns - start_ns FROM marks WHERE name = 'step' ORDER BY 1")
    assert view["ranges"][0] == dict(
        name="step",
        domain="default",
        count=STEPS,
        total_ns=sum(lengths),
        mean_ns=sum(lengths) // STEPS,
        min_ns=lengths[0],
        p50_ns=lengths[2],
        p90_ns=lengths[4],
        p99_ns=lengths[4],
        max_ns=lengths[4],
    )
    assert {row["name"]: row["count"] for row in view["instants"]} == {"inside": 5, "outside": 5}


def test_the_slowest_instance_is_explained(unspool, steps):
    view = sections(unspool, steps, "marks")
    slowest = steps.query("SELECT * FROM marks ORDER BY start_ns - end_ns")[0]
    assert (view["slowest"][0]["start_ns"], view["slowest"][0]["tid"]) == (
        slowest.start_ns,
        slowest.tid,
    )
    causes = {row["state"]: row["cause"] for row in reversed(view["causes"])}
    assert "rest" in causes["sleep"] and causes["running"] == "work"


def test_ranges_shorter_than_a_listed_wait_are_split_too(unspool, short_steps):
    session = short_steps
    states = sections(unspool, session, "marks")["states"]
    assert (
        named(states, "nap")["waiting_ns"] > 100 * 180 * US > 2 * named(states, "nap")["running_ns"]
    )
    assert (
        named(states, "spin")["running_ns"]
        > 100 * 190 * US
        > 10 * named(states, "spin")["waiting_ns"]
    )
    sleep = "SELECT total(total_ns) AS ns FROM wait_totals WHERE kind = 'sleep'"
    assert unspool.json("query", session, sleep, "--range", "spin")[0]["ns"] < MS
    assert unspool.json("query", session, sleep, "--range", "nap")[0]["ns"] > 100 * 180 * US


@pytest.mark.parametrize("name", ["nap", "spin"])
def test_a_range_has_the_same_split_in_every_command(unspool, short_steps, name):
    def times(row):
        return [row[f"{state}_ns"] for state in ("running", "runnable", "waiting")]

    narrowed = ["--range", name]
    split = times(named(sections(unspool, short_steps, "marks")["states"], name))
    (thread,) = sections(unspool, short_steps, "threads", *narrowed)["threads"]
    assert times(thread) == split
    folded = ["export", short_steps, "--format", "folded", "--weight", "cpu", "-o", "-"]
    lines = unspool.run(*folded, *narrowed).stdout.splitlines()
    assert sum(int(line.rpartition(" ")[2]) for line in lines) == split[0]


def test_range_narrows_reports_and_exports(unspool, steps):
    (thread,) = sections(unspool, steps, "threads", "--range", "step")["threads"]
    check_split(thread["running_ns"], thread["waiting_ns"])
    folded = ["export", steps, "--format", "folded", "--weight", "cpu", "-o", "-"]
    assert "unmarked" in unspool.run(*folded).stdout
    narrowed = unspool.run(*folded, "--range", "st*").stdout
    assert ";work" in narrowed and "unmarked" not in narrowed
    unspool.run("export", steps, "--format", "json", "--range", "step", "-o", "trace.json")
    trace = json.loads((unspool.directory / "trace.json").read_text())
    names = [
        event.get("name") for event in (trace["traceEvents"] if isinstance(trace, dict) else trace)
    ]
    assert [names.count(name) for name in ["step", "inside", "outside"]] == [STEPS, STEPS, 0]
    assert "--view marks" in unspool.run("report", steps, "--range", "stop", status=1).stderr


def test_time_thread_and_pid_narrow_the_marks(unspool, steps):
    ends = steps.column("SELECT end_ns FROM marks WHERE name = 'step' ORDER BY 1")
    span = ["--from", f"{ends[0] + 1}ns", "--to", f"{ends[2] + 1}ns"]
    assert sections(unspool, steps, "marks", *span)["ranges"][0]["count"] == 2
    session = unspool.collect(client("marked"), "counts", 10, options=MARKS)
    for option, count in [("--thread=worker-[0-2]", 30), (f"--pid={session.truth['child']}", 10)]:
        assert (
            named(sections(unspool, session, "marks", option)["ranges"], "outer")["count"] == count
        )


@pytest.mark.parametrize("how", ["collect", "collect_attached"])
def test_capture_range_records_only_inside_it(unspool, how):
    options = ["--capture-range", "step", "--timer-interval", 2]
    session = getattr(unspool, how)(client("marked"), "steps", STEPS, options=options)
    assert counts(session) == {("range", "default", "step"): 5, ("instant", "default", "inside"): 5}
    assert len(session.samples_in("work")) > 25 and not session.samples_in("unmarked")
    thread = session.thread("marked")
    # Short queueing outside the range has no records, so some of it is apportioned to the range.
    check_split(thread.running_ns, thread.waiting_ns, thread.runnable_ns)
    split = sections(unspool, session, "marks")["states"][0]
    check_split(split["running_ns"], split["waiting_ns"], split["runnable_ns"])


def test_a_capture_range_that_never_opens_is_reported(unspool):
    session = unspool.collect(client("marked"), "steps", 1, options=["--capture-range", "stop"])
    assert "no range had that name" in session.stderr
    assert session.value("SELECT count(*) FROM samples") == 0


@pytest.mark.parametrize(
    "how, kind",
    [("collect", "our header"), ("collect", "their library"), ("collect_attached", "our library")],
)
def test_memory_pools(unspool, how, kind):
    session = getattr(unspool, how)(client("marked", kind), "pools", options=MARKS)
    uses = (
        "SELECT value FROM counter WHERE name = 'pool.used_bytes' AND instance = ? ORDER BY rowid"
    )
    assert session.column(uses, "alpha #1") == [0, 1000, 3000, 7000, 6000, 4000]
    assert session.column(uses, "alpha #2") == [0, 500, 0]
    view = sections(unspool, session, "memory-pools")
    columns = ["device", "size_bytes", "peak_bytes", "final_bytes", "regions"]
    assert [[row[column] for column in columns] for row in view["pools"]] == [
        [3, 10000, 7000, 4000, 3],
        [3, 2000, 500, 0, 1],
    ]
    use = [row["used_bytes"] for row in view["use"] if row["pool"] == "alpha #1"]
    assert set(use) == {7000, 4000} and use == sorted(use, reverse=True)
    (left,) = view["regions"]
    assert (int(str(left["address"]), 0), left["size_bytes"]) == (session.truth["leaked"], 4000)
    assert faults(session) == {}

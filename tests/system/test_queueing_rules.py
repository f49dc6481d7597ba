"""Which time in the run queue is competition, which is a quota's, and which is no finding."""

import json

import pytest

from support.session import MS
from support.synthetic import EPOCH_NS, synthetic

QUEUED_NS = 1000 * MS
HOG = (7, "hog", "/batch")
COLLECTOR = (8, "unspool", "/")
QUOTA = (None, None, "/pod")


def findings(unspool, *causes, switches=200, cpu_stat_ns=None):
    """Of one thread that ran for 0.5 s and queued for 1 s. A cause is who, measured and sampled."""

    def change(db):
        db.execute(
            "UPDATE thread SET running_ns = ?, runnable_ns = ?, waiting_ns = ?, switches = ?",
            (500 * MS, QUEUED_NS, 500 * MS, switches),
        )
        db.execute("DELETE FROM stack_time")
        db.executemany(
            "INSERT INTO stack_time (thread_id, time_ns, end_ns, state, stack_id, total_ns)"
            " VALUES (1, ?1, ?1 + 2e9, ?2, 3, ?3)",
            [(EPOCH_NS, "running", 500 * MS), (EPOCH_NS, "runnable", QUEUED_NS)],
        )
        keys = {"trace_preemptors": 1, "collector_pid": 8, "sample_period_ns": 10 * MS}
        if cpu_stat_ns:
            keys["cgroup_throttled_ns"] = cpu_stat_ns
        db.executemany("INSERT INTO session VALUES (?, ?)", keys.items())
        db.executemany(
            "INSERT INTO preemption VALUES (1, ?, ?, ?, ?, ?, ?)",
            [(EPOCH_NS, *who, measured * MS, sampled * MS) for who, measured, sampled in causes],
        )

    session = synthetic(unspool.directory / "queued.db", threads=1, change=change)
    unspool.run("advisor", "all", "-d", session)
    rows = json.loads((unspool.directory / "advisor.json").read_text())["findings"]
    return {row["rule"]: row for row in rows if row["rule"].startswith("cpu-")}


def test_a_stranger_and_a_quota_each_get_their_own_share(unspool):
    found = findings(unspool, (HOG, 300, 0), (QUOTA, 600, 0), (COLLECTOR, 100, 0))
    competition, quota = found["cpu-competition"], found["cpu-quota"]
    assert "hog (pid 7, cgroup /batch) had it for 300 ms" in competition["summary"]
    assert "cgroup /pod stopped the threads for 600 ms" in quota["summary"]
    assert (competition["share_pct"], quota["share_pct"]) == pytest.approx((20, 40))


def test_being_recorded_is_no_competition(unspool):
    assert findings(unspool, (COLLECTOR, 950, 0)) == {}


def test_many_short_stays_behind_nobody_are_no_competition(unspool):
    assert findings(unspool, switches=20_000) == {}


def test_long_stays_are_competition_even_if_nobody_can_be_named(unspool):
    finding = findings(unspool)["cpu-competition"]
    assert finding["cost_ns"] == QUEUED_NS and "is unknown" in finding["evidence"][0]["text"]


@pytest.mark.parametrize("measured, sampled, is_named", [(30, 0, True), (0, 30, False)])
def test_a_few_samples_name_nobody(unspool, measured, sampled, is_named):
    found = findings(unspool, (HOG, measured, sampled), (COLLECTOR, 700, 0))
    assert ("hog" in json.dumps(found["cpu-competition"])) == is_named


def test_cpu_stat_stands_in_where_no_throttling_was_measured(unspool):
    found = findings(unspool, (HOG, 900, 0), cpu_stat_ns=800 * MS)
    assert list(found) == ["cpu-quota"] and found["cpu-quota"]["cost_ns"] == 800 * MS


@pytest.mark.parametrize("by_pid, rule", [(7, "cpu-competition"), (None, "oversubscription")])
def test_threads_outnumber_cpus_only_if_they_queue_behind_each_other(unspool, by_pid, rule):
    """Four threads on two CPUs, each queued for 1.5 of 2 s."""

    def change(db):
        db.execute(
            "UPDATE thread SET running_ns = 5e8, runnable_ns = 15e8, waiting_ns = 0,"
            " allowed_cpus = '0-1'"
        )
        db.execute("INSERT INTO session VALUES ('trace_preemptors', 1)")
        db.execute(
            "INSERT INTO preemption SELECT id, ?, ifnull(?, pid), 'busy', '/', 15e8, 0 FROM thread",
            (EPOCH_NS, by_pid),
        )

    session = synthetic(unspool.directory / "queued.db", threads=4, change=change)
    unspool.run("advisor", "all", "-d", session)
    rows = json.loads((unspool.directory / "advisor.json").read_text())["findings"]
    assert {row["rule"] for row in rows} & {"cpu-competition", "oversubscription"} == {rule}

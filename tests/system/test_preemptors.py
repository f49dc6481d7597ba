"""Who had the CPU while a thread was queued."""

import json
import os
import time
from pathlib import Path

import pytest

from support.paths import ROOT
from support.programs import program
from support.session import MS

pytestmark = pytest.mark.slow

FINE = ["--timer-interval", "2"]
ODD_NAME = "=<b>'%s\x1b[1m"


def on_cpu(nth):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    return ["taskset", "-c", cpus[nth]]


def start_hog(unspool, name, nth=0):
    link = unspool.directory / name
    link.symlink_to(program("rivals"))
    return unspool.spawn(*on_cpu(nth), link, "hog").wait_ready()


def record_victim(unspool, work_ms, hogs):
    pids = [hog.pid for hog in hogs]
    victim = [program("rivals"), "victim", work_ms, *pids]
    return unspool.collect(*victim, options=FINE, prefix=on_cpu(0))


def taken_by(session, pid):
    return session.value("SELECT total(total_ns) FROM preemptors WHERE by_pid = ?", pid)


def competition(unspool, session, *options):
    """The finding's summary and evidence, or nothing."""
    unspool.run("advisor", "all", "-d", session, *options)
    findings = json.loads((unspool.directory / "advisor.json").read_text())["findings"]
    return [
        text
        for finding in findings
        if finding["rule"] == "cpu-competition"
        for text in [finding["summary"], *(row["text"] for row in finding["evidence"])]
    ]


def check_rows_add_up(session):
    queued = session.query("SELECT thread_id, sum(total_ns) AS ns FROM preemptors GROUP BY 1")
    assert queued == session.query(
        "SELECT thread_id, runnable_ns AS ns FROM threads WHERE ns > 0 ORDER BY 1"
    )


@pytest.mark.kernels
def test_a_stranger_is_named_and_one_on_another_cpu_is_not(unspool):
    stranger, bystander = start_hog(unspool, "stranger"), start_hog(unspool, "bystander", 1)
    session = record_victim(unspool, 400, [stranger])
    used_ns = session.truth[str(stranger.pid)]
    assert 0.6 * used_ns < taken_by(session, stranger.pid) < 2 * used_ns
    assert taken_by(session, bystander.pid) == 0
    check_rows_add_up(session)

    row = session.one("SELECT * FROM preemptors WHERE by_pid = ?", stranger.pid)
    assert (row.by_name, row.reason, row.pid) == ("stranger", "preempted", session.truth["pid"])
    assert f":{row.by_cgroup}\n" in Path(f"/proc/{stranger.pid}/cgroup").read_text()
    assert session.value("SELECT cgroup FROM processes") == row.by_cgroup


def test_narrowing_to_the_victim_keeps_the_stranger(unspool):
    stranger = start_hog(unspool, "stranger")
    session = record_victim(unspool, 400, [stranger])
    row = session.one("SELECT * FROM preemptors WHERE by_pid = ?", stranger.pid)
    named = f"stranger (pid {stranger.pid}, cgroup {row.by_cgroup})"
    for narrowing in [], ["--pid", row.pid], ["--thread", "rivals"]:
        summary, *evidence = competition(unspool, session, *narrowing)
        assert any(named in text for text in evidence), evidence
        assert (named in summary) == (named in evidence[0])
        rows = unspool.json("report", session, "--view", "placement", *narrowing)["sections"]
        [shown] = [each for each in rows["preemptors"] if each["by_pid"] == stranger.pid]
        assert shown["queued_ns"] == row.total_ns


def test_a_program_that_mostly_sleeps_beside_a_stranger_has_no_finding(unspool):
    start_hog(unspool, "stranger")
    assert not competition(unspool, unspool.collect(*on_cpu(0), "sleep", 1))


def test_each_of_several_strangers_gets_its_share_and_names_stay_text(unspool):
    hogs = [start_hog(unspool, name) for name in ["first", "second", ODD_NAME]]
    session = record_victim(unspool, 200, hogs)
    for hog in hogs:
        used_ns = session.truth[str(hog.pid)]
        assert 0.4 * used_ns < taken_by(session, hog.pid) < 2 * used_ns
    check_rows_add_up(session)
    assert session.value("SELECT by_name FROM preemptors WHERE by_pid = ?", hog.pid) == ODD_NAME
    report = unspool.run("report", session, "--view", "placement", "--top", 0).stdout
    assert "=<b>'%s" in report and "\x1b" not in report + session.stderr


def test_short_stays_are_sampled(unspool):
    """Real-time priority keeps the machine's other programs out of the turns."""
    turns = [*on_cpu(0), "chrt", "-f", 1, program("rivals"), "take_turns"]
    session = unspool.collect(*turns, options=FINE)
    row = session.one(
        "SELECT * FROM preemptors WHERE pid = ? AND by_pid = ?",
        session.truth["pid"],
        session.truth["child"],
    )
    assert row.estimated and 100 * MS < row.total_ns
    check_rows_add_up(session)


def test_a_span_has_only_the_strangers_of_its_time(unspool):
    early = start_hog(unspool, "early")
    victim = start_hog(unspool, "victim")
    collector = unspool.attach(victim.pid)
    time.sleep(0.7)
    early.kill()
    ended_ns = time.time_ns()
    late = start_hog(unspool, "late")
    time.sleep(1.3)
    session = collector.stop()

    def strangers(*span):
        rows = unspool.json("query", session, "SELECT by_pid FROM preemptors", *span)
        return {row["by_pid"] for row in rows} & {early.pid, late.pid}

    # Totals are known by the interval, so begin with the first one that is wholly after it.
    after_ns = session.value("SELECT min(start_ns) FROM thread_time WHERE start_ns > ?", ended_ns)
    start_ns = int(session.value("SELECT value FROM session WHERE key = 'start_ns'"))
    assert strangers() == {early.pid, late.pid}
    assert strangers("--from", f"{after_ns - start_ns + 1}ns") == {late.pid}
    assert early.pid in strangers("--to", 0.4)


def test_a_session_that_did_not_record_preemptors_claims_none(unspool):
    old = ROOT / "tests/data/format-1"
    copy = unspool.directory / "old"
    unspool.spawn("cp", "-r", old, copy).wait()
    assert unspool.json("query", copy, "SELECT * FROM preemptors") == []
    assert "they compete for CPUs" in competition(unspool, copy)[0]

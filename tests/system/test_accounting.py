"""Running, runnable and waiting time, against what the workloads and the kernel know."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.process import descendants, task_state, wait_until
from support.session import MS, SECOND

LIST_EVERY_WAIT = ["--osrt-threshold", "sleep:1,wait:1,pthread:1,io:1"]


def stolen_ns():
    """What the hypervisor has taken from this machine, which a thread's CPU clock leaves out."""
    ticks = int(Path("/proc/stat").read_text().split()[8])
    return ticks * SECOND // os.sysconf("SC_CLK_TCK")


def waits_of(session, thread):
    return session.value("SELECT total(count) FROM wait_totals WHERE tid = ?", thread.tid)


def test_running_time_is_within_2_percent_of_the_kernels(unspool, program):
    stolen_before = stolen_ns()
    session = unspool.collect(program("scheduling"), "known_times")
    stolen = stolen_ns() - stolen_before
    for name in "ab":
        thread, truth = session.thread(name), session.truth[f"{name}.cpu_ns"]
        assert 0.98 * truth <= thread.running_ns <= 1.02 * truth + stolen
        assert thread.waiting_ns >= 49 * MS

        by_stack = "SELECT sum(total_ns) FROM stack_times WHERE tid = ?"
        lifetime = thread.end_ns - thread.start_ns
        assert session.value(by_stack, thread.tid) == pytest.approx(lifetime, rel=0.001)
    session.check_times_add_up()
    assert session.query("SELECT * FROM losses") == []


@pytest.mark.kernels
def test_threads_that_share_a_cpu_are_runnable_and_not_waiting(unspool, program):
    session = unspool.collect(program("scheduling"), "share_one_cpu")
    for name in ["spinner-a", "spinner-b", "yielder"]:
        thread = session.thread(name)
        assert thread.runnable_ns >= 75 * MS
        assert thread.waiting_ns < thread.runnable_ns / 4


# The guests' kernels preempt inside syscalls, as this machine's may not.
@pytest.mark.kernels
def test_a_thread_preempted_on_its_way_to_sleep_is_runnable(unspool, program):
    session = unspool.collect(program("scheduling"), "preempt_before_sleep")
    thread = session.thread("almost")
    assert thread.switches >= 10
    assert waits_of(session, thread) <= session.truth["almost.blocked"] + 3


@pytest.mark.kernels
def test_wakeups_that_race_with_the_switch_leave_no_negative_time(unspool, program):
    session = unspool.collect(program("scheduling"), "ping_pong", 2000, options=LIST_EVERY_WAIT)
    session.check_times_add_up()
    assert session.query("SELECT * FROM waits WHERE end_ns < start_ns") == []
    assert session.query("SELECT * FROM stack_times WHERE total_ns < 0") == []
    for name in ["ping", "pong"]:
        thread = session.thread(name)
        totalled = "SELECT sum(total_ns) FROM wait_totals WHERE tid = ?"
        assert session.value(totalled, thread.tid) == pytest.approx(thread.waiting_ns, rel=0.01)
        # It may block a few times more as it prints and exits.
        assert 0 < waits_of(session, thread) <= session.truth[f"{name}.blocked"] + 20


def test_a_new_thread_is_runnable_from_birth(unspool, program):
    thread = unspool.collect(program("scheduling"), "born_on_busy_cpu").thread("newborn")
    assert thread.runnable_ns >= 45 * MS > thread.waiting_ns


@pytest.mark.kernels
def test_a_thread_that_never_wakes_has_one_clipped_wait_with_its_stack(unspool, program):
    app = unspool.spawn(program("blocking"), "asleep").wait_ready()
    wait_until(lambda: task_state(app.pid) == "S", "the app to sleep")
    before = time.time_ns()
    session = unspool.attach(app.pid, ["--duration", 0.3]).finish()

    wait, thread = session.one("SELECT * FROM waits"), session.thread("blocking")
    assert (wait.kind, wait.start_ns, wait.end_ns) == ("sleep", thread.start_ns, thread.end_ns)
    assert before <= wait.start_ns <= wait.end_ns - 290 * MS <= time.time_ns()
    assert thread.waiting_ns == wait.end_ns - wait.start_ns
    assert session.value("SELECT total_ns FROM wait_totals") == thread.waiting_ns
    functions = session.functions(wait.stack_id)
    assert functions.index("never_wake") < functions.index("main")
    assert session.time_under("never_wake", "sleep") == thread.waiting_ns


def test_one_contended_mutex_leads_200_parked_workers(unspool, program):
    session = unspool.collect(program("blocking"), "contend", 200)
    worst = session.query("SELECT * FROM locks ORDER BY wait_ns DESC")[0]
    assert worst.name == "busy_mutex"
    before, mutex, _ = session.stderr.partition("busy_mutex")
    assert mutex and "pool_wakeup" not in before and "parked_worker" not in before


@pytest.mark.kernels
def test_the_thread_that_a_timer_interrupts_is_not_the_waker(unspool, program):
    session = unspool.collect(program("scheduling"), "sleep_beside_spinner")
    wakers = session.column("SELECT waker_tid FROM waits WHERE kind = 'sleep'")
    assert len(wakers) >= 15 and set(wakers) == {None}


def test_a_stop_splits_a_sleep_in_three(unspool, program):
    collector = unspool.start(program("blocking"), "timed_sleep", 3600_000).wait_for("before_ns")
    pid = collector.truth["pid"]
    for state, number in [("S", signal.SIGSTOP), ("T", signal.SIGCONT), ("S", signal.SIGKILL)]:
        wait_until(lambda: task_state(pid) == state, f"state {state}")
        time.sleep(0.05)
        os.kill(pid, number)
    session = collector.finish(128 + signal.SIGKILL)

    waits = session.query(
        "SELECT * FROM waits WHERE kind IN ('sleep', 'stopped') ORDER BY start_ns"
    )
    assert [wait.kind for wait in waits] == ["sleep", "stopped", "sleep"]
    assert [wait.call for wait in waits] == ["clock_nanosleep", None, "restart_syscall"]


@pytest.mark.kernels
def test_a_parent_in_vfork_waits_for_its_child_and_is_not_stopped(unspool, program):
    session = unspool.collect(program("blocking"), "slow_vfork")
    wait = session.one("SELECT * FROM waits WHERE call = 'clone'")
    assert wait.kind == "child" and wait.end_ns - wait.start_ns >= 45 * MS
    assert "stopped" not in session.column("SELECT kind FROM wait_totals")


@pytest.mark.guest
@pytest.mark.slow
def test_a_thread_in_a_frozen_cgroup_is_stopped(unspool, program):
    app = unspool.spawn(program("blocking"), "asleep").wait_ready()
    group = Path("/sys/fs/cgroup/frozen")
    group.mkdir()
    (group / "cgroup.procs").write_text(str(app.pid))
    collector = unspool.attach(app.pid)
    for state in "10":
        (group / "cgroup.freeze").write_text(state)
        time.sleep(0.3)
    kinds = collector.stop().column("SELECT kind FROM waits ORDER BY start_ns")
    assert kinds == ["sleep", "stopped", "sleep"]


def test_a_major_fault_is_not_blamed_on_the_last_syscall(unspool, program, disk_path):
    app = [program("blocking"), "fault_after_read", disk_path]
    waits = unspool.collect(*app, options=["--osrt-threshold", "syscall:1"]).query(
        "SELECT kind, call FROM waits JOIN stack_frames USING (stack_id) WHERE function = 'touch'"
    )
    assert {(wait.kind, wait.call) for wait in waits} == {("page_fault", None)}


@pytest.mark.slow
def test_100000_short_waits_are_all_totalled_on_the_right_stacks(unspool, program):
    session = unspool.collect(program("scheduling"), "short_waits")
    totals = session.one(
        "SELECT sum(count) AS count, sum(total_ns) AS ns FROM wait_totals WHERE kind = 'sleep'"
    )
    assert totals["count"] == session.truth["blocked"] >= 100_000
    assert session.value("SELECT count(*) FROM waits") < 5000

    often, seldom = (session.time_under(name, "sleep") for name in ["nap_often", "nap_seldom"])
    assert often + seldom == pytest.approx(totals.ns, rel=0.05)
    assert often / (often + seldom) == pytest.approx(0.75, abs=0.08)


@pytest.mark.slow
def test_a_full_ring_is_counted_and_the_totals_stay_exact(unspool, program):
    app = unspool.spawn(program("scheduling"), "flood", 300_000).wait_ready()
    collector = unspool.attach(app.pid, ["--trace", "sched"])
    processes = [collector.pid, *descendants(collector.pid)]
    for pid in processes:
        os.kill(pid, signal.SIGSTOP)
    app.go().wait_for("flooded")
    truth = app.truth
    for pid in processes:
        os.kill(pid, signal.SIGCONT)
    time.sleep(1)
    resumed = time.time_ns()
    assert app.wait() == 0
    session = collector.finish()

    losses = session.query("SELECT * FROM losses")
    assert sum(loss["count"] for loss in losses) > 0
    assert any(loss.what in session.stderr for loss in losses)
    session.check_times_add_up()
    for name in ["ping", "pong"]:
        thread = session.query("SELECT * FROM threads WHERE name = ? ORDER BY start_ns", name)[0]
        assert waits_of(session, thread) == pytest.approx(truth[f"{name}.blocked"], abs=3)

    # The first copy of this stack found the ring full.
    nap = session.one("SELECT * FROM waits WHERE kind = 'sleep' AND start_ns > ?", resumed)
    assert "nap_after_flood" in session.functions(nap.stack_id)

"""Choosing what to record: by PID, by name, by cgroup, or everything."""

import ctypes
import os
import platform
import shutil
import signal
import struct
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.process import descendants, parse_status, proc_files, task_state, wait_until
from support.session import MS


def pids(session):
    return set(session.column("SELECT pid FROM processes"))


@pytest.mark.kernels
def test_threads_and_children_present_and_future_are_followed(unspool, program):
    session = unspool.collect_attached(program("lifecycle"), "family")
    for name in ["old-thread", "old-child", "new-thread", "new-child"]:
        assert session.thread(name).running_ns >= 90 * MS
    assert session.value("SELECT count(*) FROM threads") == 5
    assert {sample.status for sample in session.samples_in("child_work")} == {"complete"}
    session.check_times_add_up()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_ends_it_cleanly_and_the_targets_never_notice(unspool, program, number):
    def switches(app):
        return parse_status(Path(f"/proc/{app.pid}/status").read_text())["voluntary_ctxt_switches"]

    first, second, _ = (unspool.spawn(program("blocking"), "asleep").wait_ready() for _ in range(3))
    wait_until(lambda: task_state(first.pid) == "S", "the app to sleep")
    before = switches(first)
    session = unspool.attach(f"{first.pid},{second.pid}").stop(number)
    assert pids(session) == {first.pid, second.pid}
    assert switches(first) == before and task_state(second.pid) == "S"


def hide_from_the_hooks(collector, pid):
    """Deletes a thread's task storage, so that the hooks take it for a stranger."""
    bpf = {"x86_64": 321, "aarch64": 280}[platform.machine()]
    pidfd_getfd, map_delete_elem, task_storage = 438, 3, "29"
    syscall = ctypes.CDLL(None).syscall
    found = []
    for keeper in descendants(collector.pid):
        for info in proc_files(f"{keeper}/fdinfo/*"):
            with suppress(OSError):
                if parse_status(info.read_text()).get("map_type") == task_storage:
                    found.append((keeper, int(info.name)))
    [(keeper, number)] = found
    keeper_fd, key = os.pidfd_open(keeper), ctypes.c_int(os.pidfd_open(pid))
    threads = syscall(pidfd_getfd, keeper_fd, number, 0)
    request = struct.pack("QQ", threads, ctypes.addressof(key))
    assert syscall(bpf, map_delete_elem, request, len(request)) == 0
    for fd in [keeper_fd, key.value, threads]:
        os.close(fd)


@pytest.mark.parametrize("is_stopped_at_once", [False, True])
def test_an_end_that_the_kernel_hides_is_counted(unspool, program, is_stopped_at_once):
    app = unspool.spawn(program("spin_sleep"), 50, 20).wait_ready()
    collector = unspool.attach(app.pid)
    hide_from_the_hooks(collector, app.pid)
    assert app.wait() == 0
    session = collector.stop() if is_stopped_at_once else collector.finish()
    assert session.value("SELECT count FROM losses WHERE what = 'unseen_ends'") == 1
    assert pids(session) == {app.pid}
    session.check_times_add_up()


def test_by_name_takes_present_and_future_processes(unspool, program, tmp_path):
    stem = f"un{os.getpid()}"
    old, new, other = (
        shutil.copy(program("spin_sleep"), tmp_path / name)
        for name in [f"{stem}-old", f"{stem}-new", f"not-{stem}"]
    )
    apps = [unspool.spawn(old, 50, 20).wait_ready()]
    collector = unspool.start(options=["--name", f"{stem}-*"])
    assert apps[0].wait() == 0
    apps += [unspool.spawn(new, 50, 20), unspool.spawn(other, 50, 20)]
    assert [app.wait() for app in apps] == [0, 0, 0]
    session = collector.stop()
    assert pids(session) == {apps[0].pid, apps[1].pid}
    assert {sample.pid for sample in session.samples_in("work")} == pids(session)


@pytest.mark.guest
@pytest.mark.kernels
def test_the_whole_machine_includes_strangers_and_not_the_idle_tasks(unspool, program):
    sleeper = unspool.spawn(program("blocking"), "asleep").wait_ready()
    app = program("spin_sleep")
    collector = unspool.start(options=["-a"])
    worker = unspool.spawn(app, 200, 50)
    assert worker.wait() == 0
    time.sleep(0.5)
    session = collector.stop()

    assert {1, 2, sleeper.pid, worker.pid} <= pids(session)
    assert session.time_under("work", "running") >= 150 * MS
    assert session.time_under("never_wake", "sleep") >= 700 * MS
    for view in ["threads", "samples", "waits", "wait_totals", "stack_times"]:
        assert session.query(f"SELECT * FROM {view} WHERE tid = 0 OR tid IS NULL") == []
    session.check_times_add_up()


@pytest.mark.guest
@pytest.mark.slow
def test_an_app_sets_how_long_the_whole_machine_is_recorded(unspool, program):
    session = unspool.collect(program("spin_sleep"), 50, 50, 4, options=["-a"], status=4)
    assert {1, session.truth["pid"]} <= pids(session)


@pytest.mark.guest
@pytest.mark.slow
def test_a_cgroup_is_recorded_with_those_below_it_and_nothing_else(unspool, program):
    def inside(directory):
        return dict(preexec_fn=lambda: (directory / "cgroup.procs").write_text("0"))

    group = Path("/sys/fs/cgroup/recorded")
    (group / "below").mkdir(parents=True)
    app = [program("spin_sleep"), 100, 20]
    present = unspool.spawn(*app, **inside(group)).wait_ready()
    collector = unspool.start(options=["--cgroup", group])
    later, outside = unspool.spawn(*app, **inside(group / "below")), unspool.spawn(*app)
    assert [process.wait() for process in [present, later, outside]] == [0, 0, 0]
    session = collector.stop()
    assert pids(session) == {present.pid, later.pid}
    assert {sample.pid for sample in session.samples_in("work")} == pids(session)

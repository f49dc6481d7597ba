"""Apps, and unspool itself, in namespaces of their own."""

import shutil
import time

import pytest

from support.process import descendants
from support.session import MS

OWN_PIDS = ["unshare", "-pf", "--mount-proc"]
OWN_CLOCK = ["unshare", "-Tf", "--monotonic", "9999"]


def check_mutex_owner(session, owner):
    wait = session.one("SELECT * FROM waits WHERE kind = 'lock'")
    assert (wait.pid, wait.waker_tid) == (owner, owner)
    owners = "SELECT tid FROM off_cpu JOIN thread ON thread.id = owner_id WHERE kind = 'lock'"
    assert session.column(owners) == [owner]


@pytest.mark.guest
@pytest.mark.slow
def test_an_app_in_a_pid_namespace_has_the_ids_that_unspool_sees(unspool, program):
    collector = unspool.start(*OWN_PIDS, program("blocking"), "hold_mutex").wait_ready()
    ours = descendants(collector.pid)
    session = collector.finish()
    pid = session.thread("blocking").pid
    assert session.truth["pid"] == 1 and pid in ours
    check_mutex_owner(session, pid)


@pytest.mark.guest
@pytest.mark.slow
def test_unspool_in_a_pid_namespace_uses_that_namespaces_ids(unspool, program):
    session = unspool.collect(program("blocking"), "hold_mutex", prefix=OWN_PIDS)
    assert session.thread("blocking").tid == session.truth["pid"] < 50
    check_mutex_owner(session, session.truth["pid"])
    assert session.time_under("hold_mutex", "sleep") >= 190 * MS


@pytest.mark.guest
@pytest.mark.slow
def test_attaching_to_a_container_names_its_own_files(unspool, program, tmp_path):
    # Outside the container, the same path holds another program.
    (tmp_path / "bin").mkdir()
    shutil.copy(program("lifecycle"), tmp_path / "bin" / "app")
    script = f"mount -t tmpfs none bin && cp {program('spin_sleep')} bin/app && exec bin/app 200 50"
    container = unspool.spawn(*OWN_PIDS, "sh", "-c", script).wait_ready()
    [pid] = descendants(container.pid)
    collector = unspool.attach(pid)
    assert container.wait() == 0
    session = collector.finish()
    seen = {(sample.pid, sample.module, sample.status) for sample in session.samples_in("work")}
    assert seen == {(pid, "app", "complete")}


@pytest.mark.parametrize("shifted", ["app", "unspool"])
def test_a_time_namespace_does_not_shift_the_times(unspool, program, shifted):
    app = [program("blocking"), "timed_sleep", 100]
    before = time.time_ns()
    if shifted == "app":
        session = unspool.collect(*OWN_CLOCK, *app)
    else:
        session = unspool.collect(*app, prefix=OWN_CLOCK)
    sleep = session.one("SELECT * FROM waits WHERE kind = 'sleep'")
    assert session.truth["before_ns"] - 5 * MS <= sleep.start_ns
    assert sleep.start_ns + 95 * MS <= sleep.end_ns <= session.truth["after_ns"] + 5 * MS
    for thread in session.query("SELECT * FROM threads"):
        assert before <= thread.start_ns <= thread.end_ns <= time.time_ns()


@pytest.mark.parametrize("shifted", ["app", "unspool"])
def test_in_a_time_namespace_marks_and_waits_line_up(unspool, program, shifted):
    (app, prefix) = (OWN_CLOCK, []) if shifted == "app" else ([], OWN_CLOCK)
    session = unspool.collect(*app, program("marked_nap"), options=["--marks"], prefix=prefix)
    nap = session.one("SELECT * FROM marks")
    sleep = session.one("SELECT * FROM waits WHERE kind = 'sleep'")
    thread = session.thread("marked_nap")
    assert (
        thread.start_ns < nap.start_ns < sleep.start_ns < sleep.end_ns < nap.end_ns < thread.end_ns
    )

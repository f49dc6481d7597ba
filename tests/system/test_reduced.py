"""The reduced modes, for a user with no privileges."""

import os
import signal
from pathlib import Path

import pytest

from support import needs
from support.paths import BUILD, IN_GUEST
from support.process import task_state, wait_until
from support.session import MS
from support.users import User

# Of the samples in user space, as the reduced mode takes no others.
LEAF_SHARES = """
    SELECT function, 1.0 * count(*) / sum(count(*)) OVER () AS share
    FROM samples JOIN stack_frames USING (stack_id) WHERE position = 0 AND NOT kernel
    GROUP BY function ORDER BY share DESC"""


@pytest.fixture
def nobody(unspool, public_path):
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    before = setting.read_text()
    if IN_GUEST:
        setting.write_text("2")
    elif int(before) > 2:
        pytest.skip("needs kernel.perf_event_paranoid of 2 or less")
    yield User(unspool, public_path, "nobody")
    if IN_GUEST:
        setting.write_text(before)


def backend(session):
    return session.value("SELECT value FROM session WHERE key = 'backend'")


def running(session):
    return session.value("SELECT sum(running_ns) FROM threads")


@pytest.mark.kernels
def test_auto_falls_back_and_says_what_is_missing(unspool, nobody, program):
    session = nobody.collect(nobody.own(program("spin_sleep")), 200, 300)
    assert backend(session) == "perf"
    before_start = session.stderr.partition("Profiling started")[0]
    for text in [before_start, unspool.run("report", session).stdout]:
        assert "reduced mode" in text and "sudo" in text
    session.check_times_add_up()
    # Not the thread's own clock, which also holds its time before the exec.
    assert running(session) >= 0.9 * 200 * MS
    assert {sample.status for sample in session.samples_in("work")} == {"complete"}
    [wait] = session.query("SELECT * FROM waits WHERE end_ns - start_ns >= ?", 300 * MS)
    assert wait.kind == "sleep" and "rest" in session.functions(wait.stack_id)


def test_pigz_agrees_with_a_bpf_run(unspool, nobody):
    """Both watch the same run, since no two runs on a noisy machine take the same time."""
    pigz = needs.command("pigz")
    numbers = nobody.home / "numbers"
    numbers.write_text("\n".join(map(str, range(4_000_000))))
    # With 4,000 samples each, two shares differ by 0.01 by chance.
    script = f"echo ready; read _; exec {pigz} -p2 -c {'numbers ' * 4}>/dev/null"
    app = nobody.spawn("sh", "-c", script).wait_ready()
    options = ["-p", app.pid, "--timer-interval=1"]
    reducing = nobody.launch("collect", "--type=db", *options).wait_started()
    in_full = unspool.start(options=options)
    app.wait()
    reduced, full = reducing.finish(), in_full.finish()

    assert (backend(reduced), backend(full)) == ("perf", "bpf")
    complete = "SELECT avg(status = 'complete') FROM samples JOIN stacks USING (stack_id)"
    assert reduced.value(complete) >= 0.99
    assert running(reduced) == pytest.approx(running(full), rel=0.05)
    shares = {row.function: row.share for row in reduced.query(LEAF_SHARES)}
    hottest = full.query(LEAF_SHARES)[:3]
    assert hottest[0].function == max(shares, key=shares.get)
    for row in hottest:
        assert shares[row.function] == pytest.approx(row.share, abs=0.05)


def test_a_wait_of_which_nothing_is_known_is_not_idle(unspool, program):
    session = unspool.collect(program("price_cache"), options=["--backend", "perf"])
    assert session.value("SELECT avg(idle) FROM waits") < 0.1
    assert "No thread was blocked" not in session.stderr


def test_children_are_followed_and_the_status_is_the_apps(nobody):
    script = "for i in 1 2 3 4 5; do /bin/true; done; exit 7"
    session = nobody.launch("--type=db", "sh", "-c", script).finish(7)
    assert sorted(session.column("SELECT name FROM processes")) == ["sh"] + ["true"] * 5
    session.check_times_add_up()


def test_a_thread_that_was_blocked_at_attach_has_its_stack(nobody, program):
    app = nobody.spawn(nobody.own(program("blocking")), "asleep").wait_ready()
    wait_until(lambda: task_state(app.pid) == "S", "it to sleep")
    session = nobody.collect("-p", app.pid, "--duration=0.2")
    wait = session.one("SELECT * FROM waits")
    assert wait.kind == "sleep" and "never_wake" in session.functions(wait.stack_id)


def test_a_signal_to_the_group_reaches_the_app_once(nobody):
    script = "trap 'echo caught' USR1; echo ready; read _; read _; exit 0"
    collector = nobody.launch("--type=db", "sh", "-c", script).wait_ready()
    os.killpg(collector.pid, signal.SIGUSR1)
    collector.wait_for("caught")
    assert collector.finish().stdout.count("caught") == 1


def test_what_takes_bpf_is_refused_with_the_remedy(unspool, nobody):
    stranger = unspool.spawn("sleep", "60")
    for words in [["--name=sleep"], ["-p", stranger.pid], ["--probe=main", "true"]]:
        process = nobody.launch("collect", *words)
        assert process.wait() == 125 and "sudo" in process.stderr, process
        assert len(process.stderr.splitlines()) == 1
    assert list(nobody.home.glob("unspool-*")) == []


def test_what_was_not_measured_is_not_shown_as_zero(unspool, nobody, program):
    session = nobody.collect(nobody.own(program("two_locks")), 3, 2000)
    for view in ["locks", "wakers", "syscalls", "deadlocks", "critical-path"]:
        assert "reduced mode" in unspool.run("report", session, "--view", view).stdout, view
    assert session.column("SELECT DISTINCT waker_tid FROM waits") == [None]
    assert session.column("SELECT DISTINCT minor_faults FROM thread_time") == [None]


@pytest.mark.parametrize("denies_perf", [False, True])
def test_marks_are_exact(nobody, program, denies_perf):
    flags = [f"-L{BUILD}", "-lms_tools_ext", "-Wl,-rpath,$ORIGIN"]
    app = nobody.own(program("marked", flags=flags))
    prefix = [nobody.own(program("without_perf"))] if denies_perf else []
    session = nobody.collect("--marks", app, "counts", 500, prefix=prefix)
    assert backend(session) == ("proc" if denies_perf else "perf")
    for name in ["outer", "inner", "tick"]:
        assert session.value("SELECT count(*) FROM marks WHERE name = ?", name) == 9 * 500


def test_without_perf_events_the_times_come_from_proc(nobody, program):
    prefix = [nobody.own(program("without_perf"))]
    session = nobody.collect(nobody.own(program("spin_sleep")), 300, 200, prefix=prefix)
    assert backend(session) == "proc" and "no samples" in session.stderr
    session.check_times_add_up()
    thread = session.thread("spin_sleep")
    assert thread.running_ns == pytest.approx(session.truth["cpu_ns"], rel=0.1)
    assert thread.waiting_ns > 100 * MS


def test_doctor_names_the_mode_and_the_next_step(nobody, program):
    def diagnosis(*prefix):
        process = nobody.launch("doctor", prefix=prefix)
        assert process.wait() == 0
        return process.stdout

    reduced, denied = diagnosis(), diagnosis(nobody.own(program("without_perf")))
    assert "reduced mode applies" in reduced and "sysctl" not in reduced
    assert "from /proc" in denied and "seccomp filter" in denied and "sysctl" not in denied
    for step in ["sudo unspool grant", "docker run --cap-add", "securityContext"]:
        assert step in reduced

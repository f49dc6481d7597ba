"""The options that say when and how finely to record."""

import signal
import time

import pytest

from support import needs
from support.session import MS

RENAME = "/^rename"
THREADING = ["--config", "threading"]


def test_after_the_duration_the_app_runs_on(unspool, program):
    collector = unspool.start(program("spin_sleep"), 100, 0, 5, options=["--duration", 0.2])
    collector.wait_for("Profiling (data collection) completed")
    assert collector.status is None
    session = collector.finish(5)
    thread = session.thread("spin_sleep")
    assert thread.end_ns - thread.start_ns >= 100 * MS
    assert "cpu_ns" in session.truth and session.samples_in("work") == []


def span_of(session):
    keys = dict(session.connection.execute("SELECT key, value FROM session"))
    return int(keys["end_ns"]) - int(keys["start_ns"])


@pytest.mark.parametrize(
    "mode, call, nth", [("wrap", "epoll_ctl", 1), ("attach", "epoll_ctl", 1), ("attach", RENAME, 2)]
)
def test_a_slow_start_is_not_added_to_the_duration(unspool, program, mode, call, nth):
    """It stalls for 0.7 s, before it follows the first thread or after."""
    stall = f"-einject={call}:delay_exit=700000:when={nth}"
    slowly = [needs.command("strace"), "-o", "calls", f"-etrace={call}", stall]
    app, options = [program("blocking"), "asleep"], ["--duration", 1]
    if mode == "wrap":
        collector = unspool.start("cat", options=options, prefix=slowly).wait_for("runs on")
    else:
        collector = unspool.attach(unspool.spawn(*app).wait_ready().pid, options, prefix=slowly)
    session = collector.finish()
    assert "DELAYED" in (unspool.directory / "calls").read_text()
    assert 1000 * MS <= span_of(session) < 1500 * MS
    assert session.value("SELECT max(end_ns - start_ns) FROM threads") > 600 * MS


def test_a_recording_that_could_not_end_in_time_says_so(unspool, program):
    app = unspool.spawn(program("blocking"), "asleep").wait_ready()
    collector = unspool.attach(app.pid, ["--duration", 1]).pause()
    time.sleep(1.6)
    collector.signal(signal.SIGCONT)
    assert "not the 1 s of --duration" in collector.finish().stderr


def test_nothing_is_recorded_during_the_delay(unspool, program):
    app = [program("spin_sleep"), 10, 10]
    before = time.time_ns()
    session = unspool.collect(*app, options=["--delay", 0.5])
    assert session.thread("spin_sleep").start_ns >= before + 500 * MS
    assert session.time_under("rest", "sleep") >= 9 * MS


@pytest.mark.parametrize("options, period", [([], 10 * MS), (["--timer-interval=0.5"], MS // 2)])
def test_the_timer_interval_sets_the_samples_rate_and_weight(unspool, program, options, period):
    session = unspool.collect(program("spin_sleep"), 300, 0, options=options)
    samples = session.samples_in("work")
    assert {(sample.event, sample.weight) for sample in samples} == {("cpu-clock", period)}
    assert 100 * MS <= len(samples) * period <= 2 * session.thread("spin_sleep").running_ns


@pytest.mark.parametrize(
    "backend, turn_us",
    [("bpf", 1000), ("perf", 1000), pytest.param("bpf", 10_000, marks=pytest.mark.slow)],
)
def test_samples_do_not_fall_in_step_with_a_loop(unspool, program, backend, turn_us):
    """A timer of exactly 10 ms would find it in the same function every time.

    The reduced mode needs a second to sweep a turn of 10 ms, and each preemption upsets that.
    """
    session = unspool.collect(program("lockstep"), turn_us, 2000, options=["--backend", backend])
    sensing, acting = (len(session.samples_in(name)) for name in ["sense", "act"])
    assert 0.1 < sensing / (sensing + acting) < 0.45


def test_another_perf_event_is_sampled_beside_the_timer(unspool, program):
    session = unspool.collect(program("spin_sleep"), 100, 0, options=["-e", "page-faults:1"])
    assert set(session.column("SELECT event FROM samples")) == {"cpu-clock", "page-faults"}
    faults = session.value("SELECT sum(weight) FROM samples WHERE event = 'page-faults'")
    assert 20 <= faults <= 1000


@pytest.mark.parametrize("options", [THREADING, ["--no-stacks"]], ids=["threading", "no-stacks"])
def test_without_stacks_a_sample_still_has_its_function(unspool, program, options):
    session = unspool.collect(program("spin_sleep"), 100, 20, options=options)
    assert session.samples_in("work") and not session.samples_in("main")
    assert session.value("SELECT count(*) FROM waits WHERE kind = 'sleep'") == 1
    if options == THREADING:
        assert "-Threading_" in session.path.name and "-g" in session.stderr


def test_uprofs_threading_command_line_runs(unspool, program):
    options = [
        *[*THREADING, "-g", "--timer-interval", 5, "--call-graph-depth", 2],
        *["--profiling-signal", int(signal.SIGRTMIN), "--openmp-impl", "omplib"],
        *["--trace", "osrt", "--osrt-event", "sleep,pthread", "--osrt-threshold", "pthread:100000"],
    ]
    session = unspool.collect(program("spin_sleep"), 100, 20, options=options)
    assert {sample.status for sample in session.samples_in("main")} == {"truncated"}
    assert session.value("SELECT max(depth) FROM stacks") == 2
    assert "signal" in session.stderr


def test_quiet_leaves_only_the_last_line(unspool):
    needs.root()
    collector = unspool.launch("collect", "-q", "--type=db", "true")
    session = collector.finish()
    assert session.stderr == f"Generated data files path: {session.path}\n"

"""A wrapped app behaves as it would alone, whatever happens to unspool."""

import fcntl
import os
import signal
import sys
import termios

import pytest

from support import needs
from support.paths import UNSPOOL
from support.process import descendants, task_state, wait_until
from support.session import MS, Session

ENDED = ["", "Z"]


@pytest.fixture
def terminal():
    """A function that types on a new terminal, and the keywords that start a process on it."""
    keyboard, device = os.openpty()
    keywords = dict(stdin=device, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    yield (lambda keys: os.write(keyboard, keys)), keywords
    os.close(keyboard)
    os.close(device)


def after(setup):
    """A prefix that runs a line of Python, then becomes the rest of the command."""
    imports = "import os, sys, resource; from signal import *"
    return [sys.executable, "-c", f"{imports}; {setup}; os.execv(sys.argv[1], sys.argv[1:])"]


@pytest.mark.kernels
def test_time_lands_on_the_functions_that_spent_it(unspool, program):
    session = unspool.collect(program("spin_sleep"), 200, 100, 42, status=42)
    assert session.time_under("work", "running") >= 150 * MS
    assert session.time_under("rest", "sleep") >= 95 * MS
    assert session.column("SELECT name FROM threads") == ["spin_sleep"]

    # The app alone writes to the output, and the summary names what mattered.
    assert session.stdout == "pid={pid}\nready\ncpu_ns={cpu_ns}\n".format(**session.truth)
    lines = session.stderr.splitlines()
    assert lines.index("Profiling started") < lines.index("Profiling (data collection) completed")
    assert lines[-1] == f"Generated data files path: {session.path}"
    assert "work" in session.stderr and "sleep_ns" in session.stderr
    assert len(lines) <= 50


def test_the_app_inherits_what_it_would_without_unspool(unspool, program):
    prefix = after(
        "signal(SIGUSR1, SIG_IGN); signal(SIGPIPE, SIG_DFL); pthread_sigmask(SIG_BLOCK, [SIGUSR2]);"
        "os.dup2(1, 17); os.umask(0o027); resource.setrlimit(resource.RLIMIT_NOFILE, (200, 4000))"
    )
    app = [program("inherited"), "describe", "", "two words", "--help", "-o", "$HOME"]
    alone = unspool.spawn(*prefix, *app)
    assert alone.wait() == 0 and "fd 17" in alone.stdout
    wrapped = unspool.collect(*app, prefix=prefix)
    assert wrapped.stdout.splitlines()[1:] == alone.stdout.splitlines()[1:]


def test_a_closed_pipe_ends_the_app_by_sigpipe(unspool):
    reader, writer = os.pipe()
    collector = unspool.start("yes", stdout=writer)
    os.close(writer)
    assert os.read(reader, 2) == b"y\n"
    os.close(reader)
    collector.finish(128 + signal.SIGPIPE)


def test_with_sigchld_ignored_and_no_input_the_app_is_the_same(unspool, program):
    prefix = after("signal(SIGCHLD, SIG_IGN); os.close(0)")
    described = unspool.collect(program("inherited"), "describe", prefix=prefix).stdout
    assert [line for line in described.splitlines() if line.startswith("fd ")] == ["fd 1", "fd 2"]
    ignored = int(described.partition("SigIgn:")[2].split()[0], 16)
    assert ignored & 1 << (signal.SIGCHLD - 1)
    unspool.collect("sh", "-c", "exit 9", prefix=prefix, status=9)


def test_ctrl_c_reaches_the_app_once(unspool, program, terminal):
    press, on_terminal = terminal
    app = [program("inherited"), "catch_signal", int(signal.SIGINT)]
    collector = unspool.start(*app, **on_terminal).wait_ready()
    press(b"\x03")
    session = collector.finish(7)
    assert session.truth["caught"] == 1
    assert session.thread("inherited").waiting_ns >= 190 * MS


def test_ctrl_z_stops_both_and_fg_resumes_them(unspool, program, terminal):
    needs.root()
    press, on_terminal = terminal
    job = [UNSPOOL, "collect", "--type=db", program("inherited"), "read_terminal"]
    script = '"$@"; echo suspended=$?; read -r line; fg >/dev/null'
    shell = unspool.spawn("sh", "-m", "-c", script, "sh", *job, **on_terminal).wait_ready()
    press(b"\x1a")
    shell.wait_for("suspended=")
    assert shell.truth["suspended"] == 128 + signal.SIGTSTP
    wait_until(lambda: task_state(shell.truth["pid"]) == "T", "the app to stop")

    press(b"\n")
    wait_until(lambda: task_state(shell.truth["pid"]) == "S", "the app to resume")
    press(b"1234\n")
    session = shell.finish()
    assert (session.truth["foreground"], session.truth["typed"]) == (1, 1234)


def test_sigterm_is_passed_on(unspool, program):
    app = [program("inherited"), "catch_signal", int(signal.SIGTERM)]
    session = unspool.start(*app).wait_ready().stop(signal.SIGTERM, status=7)
    assert session.truth["caught"] == 1
    assert session.thread("inherited").waiting_ns >= 190 * MS


def test_after_sigkill_the_app_runs_on_and_the_recording_loads(unspool, program):
    collector = unspool.start(program("spin_sleep"), 10, 10).wait_ready()
    others = descendants(collector.pid)
    collector.signal(signal.SIGKILL)
    assert collector.wait() == -signal.SIGKILL
    wait_until(lambda: all(task_state(pid) in ENDED for pid in others), "all to end")
    assert "cpu_ns" in collector.truth

    [path] = unspool.directory.glob("unspool-*")
    report = unspool.run("report", Session(path))
    assert "cut short" in report.stdout + report.stderr


def test_unspool_ends_with_the_app_and_mentions_its_daemon(unspool, program):
    session = unspool.collect(program("inherited"), "leave_daemon")
    daemon = session.truth["daemon"]
    assert task_state(daemon) not in ENDED
    os.kill(daemon, signal.SIGKILL)
    assert "still running" in session.stderr
    assert daemon in session.column("SELECT pid FROM processes")

"""However a run ends, it says what was lost and where the session is, with the app's status."""

import os
import shutil
import signal

import pytest

from support import needs
from support.process import descendants_named, wait_until
from support.product import GENERATED

HOLD = ["sh", "-c", "echo ready; read _; exit $0"]
WITHOUT_SUMMARY = [["-q", "--type=db"], ["--type=none"], ["-q", "--type=none"]]


def start_holding(unspool, status, *options, **keywords):
    needs.root()
    return unspool.launch("collect", "-o", "out", *options, *HOLD, status, **keywords).wait_ready()


def warning_of(what, session):
    [line] = [line for line in session.stderr.splitlines() if f" {what}: " in line]
    assert line.startswith("unspool: warning: ") and "; " in line
    return line


@pytest.mark.parametrize("options", WITHOUT_SUMMARY, ids=" ".join)
def test_lost_waits_are_warned_of_without_a_summary(unspool, program, options):
    needs.root()
    small = ["--trace=sched", "--buffer-size=64KB"]
    collector = unspool.launch("collect", *options, *small, program("scheduling"), "flood", 10_000)
    collector.wait_ready().pause().go().wait_for("flooded").signal(signal.SIGCONT)
    session = collector.finish()
    [row] = unspool.json("query", session, "SELECT count FROM losses WHERE what = 'waits'")
    assert f"waits: {row['count']}: " in warning_of("waits", session)
    assert "--buffer-size" in warning_of("waits", session)


@pytest.mark.parametrize("options", WITHOUT_SUMMARY, ids=" ".join)
def test_a_killed_keeper_is_warned_of_without_a_summary(unspool, options):
    collector = start_holding(unspool, 7, *options)
    os.kill(*descendants_named(collector.pid, "bpf-keeper"), signal.SIGKILL)
    wait_until(lambda: "ended the recording early" in collector.stderr, "the warning", 10)
    assert warning_of("keeper", collector.finish(7))


def test_a_rank_warns_that_its_collector_was_killed(unspool, tmp_path):
    rank = start_holding(unspool, 7, "-q", env={"RANK": 0, "WORLD_SIZE": 2})
    [session] = (tmp_path / "out").iterdir()
    holders = unspool.spawn(needs.command("lslocks"), "-rno", "PID,PATH")
    holders.wait()
    [pid] = [line.split()[0] for line in holders.stdout.splitlines() if str(session) in line]
    os.kill(int(pid), signal.SIGKILL)
    assert "did not end cleanly" in rank.finish(7).stderr


@pytest.mark.parametrize("env", [{}, {"RANK": 0, "WORLD_SIZE": 2}], ids=["alone", "rank"])
def test_a_session_that_is_moved_is_followed(unspool, tmp_path, env):
    collector = start_holding(unspool, 7, "--type=db", env=env)
    (tmp_path / "out").rename(tmp_path / "moved")
    session = collector.finish(7)
    assert session.path.parent == tmp_path / "moved" and session.thread("sh")


@pytest.mark.parametrize("part", ["out", "out/*/raw"])
@pytest.mark.parametrize("status, expected", [(0, 125), (7, 7)])
def test_a_session_that_is_removed_is_called_lost(unspool, tmp_path, part, status, expected):
    collector = start_holding(unspool, status).pause()
    shutil.rmtree(*tmp_path.glob(part))
    collector.signal(signal.SIGCONT)
    assert collector.wait() == expected
    assert "the recording is lost" in collector.stderr.splitlines()[-1]
    assert "is safe" not in collector.stderr and not GENERATED.search(collector.stderr)


def test_an_attach_ends_when_its_session_is_removed(unspool, tmp_path):
    collector = unspool.attach(unspool.spawn(*HOLD, 0).wait_ready().pid, ["-o", "out"]).pause()
    shutil.rmtree(tmp_path / "out")
    collector.signal(signal.SIGCONT)
    assert collector.wait(10) == 125


def at_first_unlink(action):
    """That is of the scratch file, as the report begins."""
    call = "/^unlink"
    return [needs.command("strace"), "-fo", "calls", f"-etrace={call}", f"-einject={call}:{action}"]


@pytest.mark.parametrize("env", [{}, {"RANK": 0, "WORLD_SIZE": 2}], ids=["alone", "rank"])
def test_ctrl_c_skips_the_report_and_keeps_the_path_and_status(unspool, tmp_path, env):
    stall = at_first_unlink("delay_enter=1500000:when=1")
    collector = start_holding(unspool, 7, prefix=stall, env=env | {"TMPDIR": tmp_path}).go()
    wait_until(lambda: list(tmp_path.glob(".unspool-*")), "the report to begin")
    os.killpg(collector.pid, signal.SIGINT)
    session = collector.finish(7)
    assert ("the last of them completes" if env else "report was skipped") in session.stderr
    assert unspool.json("query", session, "SELECT name FROM threads") == [{"name": "sh"}]


def test_a_report_that_is_killed_keeps_the_path_and_status(unspool, tmp_path):
    kill = at_first_unlink("signal=KILL")
    session = start_holding(unspool, 7, prefix=kill, env={"TMPDIR": tmp_path}).finish(7)
    assert "its report failed: Killed" in session.stderr

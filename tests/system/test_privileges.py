"""Who runs with which rights, who owns the session, and what it never holds."""

import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support import needs
from support.paths import UNSPOOL
from support.process import descendants, open_files, parse_status, wait_until

NOBODY = pwd.getpwnam("nobody")
AS_IF_SUDO = {"SUDO_USER": "nobody", "SUDO_UID": NOBODY.pw_uid, "SUDO_GID": NOBODY.pw_gid}
DAC_READ_SEARCH, KILL, SYS_PTRACE, CHECKPOINT_RESTORE = (1 << bit for bit in (2, 5, 19, 40))


def status_of(pid):
    return parse_status(Path(f"/proc/{pid}/status").read_text())


def capabilities(status):
    return int(status["CapPrm"], 16) | int(status["CapEff"], 16) | int(status["CapAmb"], 16)


def held_by(pid):
    """By any of its threads, as each has capabilities of its own."""
    mask = 0
    for status in Path(f"/proc/{pid}/task").glob("*/status"):
        with suppress(FileNotFoundError, ProcessLookupError):
            mask |= capabilities(parse_status(status.read_text()))
    return mask


def files_of(session):
    return [session.path, *session.path.rglob("*")]


def check_belongs_to(session, user):
    """For a session whose app printed its own /proc/self/status."""
    status = parse_status(session.stdout)
    assert status["Uid"].split() == [str(user.pw_uid)] * 4
    assert status["Gid"].split() == [str(user.pw_gid)] * 4
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    assert set(map(int, status["Groups"].split())) == set(groups)
    assert capabilities(status) == 0
    assert {path.stat().st_uid for path in files_of(session)} == {user.pw_uid}


def test_under_sudo_the_caller_runs_the_app_and_owns_a_private_session(unspool, public_path):
    needs.root()
    shutil.chown(public_path, "nobody")
    session = unspool.collect(
        "cat",
        "/proc/self/status",
        options=["--type=text"],
        env=AS_IF_SUDO,
        cwd=public_path,
        umask=0,
    )
    check_belongs_to(session, NOBODY)
    assert [path for path in files_of(session) if path.stat().st_mode & 0o077] == []


def test_user_outranks_the_caller_of_sudo(unspool, public_path):
    public_path.chmod(0o1777)
    options = ["--user", "daemon"]
    session = unspool.collect("id", "-un", options=options, env=AS_IF_SUDO, cwd=public_path)
    assert session.stdout == "daemon\n"


@pytest.mark.guest
@pytest.mark.slow
def test_the_real_sudo(unspool, public_path):
    needs.command("sudo")
    subprocess.run(["useradd", "--groups", "users,disk", "caller"], check=True)
    Path("/etc/sudoers.d/caller").write_text("Defaults !fqdn\ncaller ALL=NOPASSWD: ALL\n")
    shutil.chown(public_path, "caller")
    sudo = dict(prefix=["sudo"], user="caller", group="caller", cwd=public_path)
    check_belongs_to(unspool.collect("cat", "/proc/self/status", **sudo), pwd.getpwnam("caller"))


def test_one_process_keeps_a_few_capabilities_and_the_writer_has_none(unspool, program):
    app = unspool.spawn(program("blocking"), "asleep").wait_ready()
    collector = unspool.attach(app.pid)
    processes = [collector.pid, *descendants(collector.pid)]
    held = {pid: held_by(pid) for pid in processes}
    # Those for loading the programs are gone. These open the files of the traced processes.
    assert sorted(held.values()) == [0, DAC_READ_SEARCH | SYS_PTRACE | CHECKPOINT_RESTORE]

    def writers():
        return [pid for pid in processes if any("/raw/" in file for file in open_files(pid))]

    wait_until(writers, "the recording to be opened")
    assert {held[pid] for pid in writers()} == {0}


def test_after_the_duration_only_the_right_to_signal_the_app_is_left(unspool):
    collector = unspool.start("sh", "-c", "echo pid=$$; read go", options=["--duration=0.2"])
    collector.wait_for("the app runs on").wait_for("pid=")
    ours = {collector.pid, *descendants(collector.pid)} - {collector.truth["pid"]}
    wait_until(lambda: sorted(map(held_by, ours)) == [0, KILL], "the others to go", timeout=20)


def test_sessions_are_analysed_with_no_capabilities(unspool):
    session = unspool.collect("true")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    query = unspool.launch("query", session, endless)
    wait_until(lambda: capabilities(status_of(query.pid)) == 0, "it to drop them", timeout=20)
    assert query.status is None


@pytest.mark.guest
@pytest.mark.slow
def test_a_user_with_only_the_documented_capabilities_can_record(unspool, program, public_path):
    shutil.chown(public_path, "nobody")
    copy, app = (shutil.copy(path, public_path) for path in [UNSPOOL, program("spin_sleep")])
    Path("/proc/sys/kernel/perf_event_paranoid").write_text("2")
    try:
        user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        rights = ["--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon"]
        collect = [copy, "--backend=bpf", "--type=db", "sh", "-c", f"cat /proc/self/status; {app}"]
        session = unspool.spawn(*user, *rights, *collect, cwd=public_path).finish()
    finally:
        Path("/proc/sys/kernel/perf_event_paranoid").write_text("3")
    assert session.time_under("work", "running") > 0
    assert capabilities(parse_status(session.stdout)) == 0


def test_files_planted_in_the_session_are_not_followed(unspool, program, tmp_path):
    victim, folder = tmp_path / "victim", tmp_path / "folder"
    victim.write_text("untouched")
    folder.mkdir()
    collector = unspool.start(program("spin_sleep"), 10, 10, options=["--type=text"])
    [session] = tmp_path.glob("unspool-*")
    (session / "report.csv").symlink_to(victim)
    (session / "report.html").hardlink_to(victim)
    (session / "mindstudio_profiler_output").symlink_to(folder)
    collector.wait()
    assert victim.read_text() == "untouched" and list(folder.iterdir()) == []


def test_the_apps_environment_and_data_are_not_recorded(unspool, tmp_path):
    secret = "correct-horse-battery"
    (tmp_path / "input").write_text(secret)
    options = ["--type=text", "--osrt-event=syscall,io", "--osrt-threshold=syscall:1,io:1"]
    options += [f"--environment=GIVEN={secret}"]
    script = "cat input; echo $INHERITED $GIVEN"
    session = unspool.collect("sh", "-c", script, options=options, env={"INHERITED": secret})
    assert session.stdout.count(secret) == 3
    # raw/ is compressed, but all that it holds is in the database.
    for path in filter(Path.is_file, files_of(session)):
        assert secret.encode() not in path.read_bytes(), path


def test_root_is_warned_of_an_app_or_a_path_that_others_can_write(unspool, public_path):
    needs.root()
    app = shutil.copy("/bin/true", public_path)
    shared = public_path / "shared"
    shared.mkdir()
    assert "warning" not in unspool.launch("--type=none", "-o", shared, app).finish().stderr
    shutil.chown(public_path, "nobody")
    for words in [
        [app],
        [f"--environment=LD_LIBRARY_PATH={public_path}", "true"],
        ["-o", shared, "true"],
    ]:
        warnings = unspool.launch("-q", "--type=none", *words).finish().stderr
        assert str(public_path) in warnings and "warning" in warnings

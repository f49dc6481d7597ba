"""The flight recorder: --keep, and a save for each incident."""

import json
import os
import re
import signal
import string
import subprocess
import time
from pathlib import Path

import pytest

from support import needs, servers
from support.paths import ROOT
from support.process import descendants_named, task_state, wait_until
from support.programs import program
from support.session import MS, SECOND, Session

pytestmark = pytest.mark.slow

INCIDENT_MS = 700
MB = 1 << 20
# Other programs can cause these losses: perf reports the mappings of every process.
OF_A_BUSY_MACHINE = {"mappings", "unseen_ends"}


def announced(recorder):
    return [Path(path) for path in re.findall(r"^Saved: (.*)$", recorder.stderr, re.M)]


def plant(server, letter):
    done = server.stdout.count("done")
    os.write(server.popen.stdin.fileno(), letter.encode())
    wait_until(lambda: server.stdout.count("done") > done, f"the incident {letter}")


def start(unspool, *conditions, ms=INCIDENT_MS, options=("--keep", 5, "-o", "out")):
    server = unspool.spawn(program("incidents"), "serve", ms).wait_ready()
    words = [word for condition in conditions for word in ("--save-on", condition)]
    return server, unspool.attach(server.pid, [*words, *options, "--type", "none"])


def await_saves(recorder, count):
    wait_until(lambda: len(announced(recorder)) >= count, f"save {count} of {recorder}", 60)


def opened(unspool, save):
    """Checks that it is whole. Returns the first line of its summary, and its database."""
    report = unspool.run("report", save)
    assert report.stderr == "" and json.loads((save / "session.json").read_text())["clean"]
    assert set(Session(save).column("SELECT what FROM losses")) <= OF_A_BUSY_MACHINE
    return report.stdout.splitlines()[0], Session(save)


def losses(unspool, session):
    rows = unspool.json("report", session)["sections"]["losses"]
    return {row["what"]: row["count"] for row in rows if row["what"] not in OF_A_BUSY_MACHINE}


def helper_of(recorder, name):
    return descendants_named(recorder.pid, name)[0]


CASES = {
    "stall:400ms": ("s", r"incidents \(\d+\) stalled for .*, running in .*rebuild_index"),
    "lock:400ms": ("l", r"for journal_lock in .*while flusher \(\d+\) was sleeping in .*flush_jou"),
    "queue:400ms": ("q", r"waiting for a CPU, while bully \(\d+\) had the CPU"),
    "range:request:s*:400ms": ("r", r"request:slow .*most of it sleeping in .*flush_journal"),
    "deadlock": ("d", r"indexer \(\d+\) waits for journal_lock, held by journalist"),
    "signal": ("", r"unspool got SIGUSR1"),
}


@pytest.fixture(scope="module")
def one_of_each(module_unspool):
    """The runs go side by side, and the incidents one by one, lest they disturb each other."""
    runs = {}
    for number, condition in enumerate(CASES):
        options = ["--keep", 5, "-o", number, *["--user", "root"] * ("range" in condition)]
        if "range" in condition:
            words = [*options, "--save-on", condition, "--type", "none"]
            app = module_unspool.start(program("incidents"), "serve", INCIDENT_MS, options=words)
            runs[condition] = app.wait_ready(), app
        else:
            runs[condition] = start(module_unspool, condition, options=options)
    time.sleep(1)
    for condition, (server, recorder) in runs.items():
        if condition == "signal":
            recorder.signal(signal.SIGUSR1)
        else:
            plant(server, CASES[condition][0])
    for _, recorder in runs.values():
        await_saves(recorder, 1)
    for server, recorder in runs.values():
        assert recorder.status is None, recorder
        server.wait()
    return {condition: recorder for condition, (_, recorder) in runs.items()}


@pytest.mark.parametrize("condition", CASES)
def test_one_incident_makes_one_save_that_names_its_cause(unspool, one_of_each, condition):
    recorder = one_of_each[condition]
    recording = recorder.finish().path
    [save] = announced(recorder)
    assert sorted(recording.parent.iterdir()) == sorted([recording, save])
    line, session = opened(unspool, save)
    assert line.startswith(f"Saved on {condition}, at ") and re.search(CASES[condition][1], line)
    keys = dict(session.connection.execute("SELECT * FROM session"))
    assert keys["trigger"] == condition
    assert keys["start_ns"] < keys["trigger_start_ns"] - 500 * MS
    assert keys["end_ns"] > keys["trigger_end_ns"] + 500 * MS
    if ":" in condition:
        assert keys["trigger_end_ns"] - keys["trigger_start_ns"] > 0.8 * INCIDENT_MS * MS


@pytest.mark.parametrize(
    "words, remedy",
    [
        (["--save-on", "slow"], "as in stall:200ms"),
        (["--save-on", "stall"], "as in stall:200ms"),
        (["--save-on", "stall:200"], "with its unit"),
        (["--save-on", "stall:1ms"], "give 20ms to 1h"),
        (["--save-on", "lock:x:1s"], "as in lock:100ms"),
        (["--save-on", "range:1s"], "as in range:request:1s"),
        (["--save-on", "range::1s"], "as in range:request:1s"),
        (["--save-on", "deadlock:1s"], "write deadlock"),
        (["--save-on", "range:a:1s", "--msproftx=off"], "needs marks"),
        (["--save-on", "lock:1s", "--backend", "perf"], "takes BPF"),
        (["--keep", "soon"], "give a number"),
        (["--keep", "0"], "at least 1s"),
        (["--live"], "-p PID --live"),
    ],
)
def test_what_cannot_be_done_is_refused_before_recording(unspool, tmp_path, words, remedy):
    [line] = unspool.run("collect", *words, "touch", "ran", status=125).stderr.splitlines()
    assert remedy in line and list(tmp_path.iterdir()) == []


def test_keep_holds_only_the_recent_past_and_makes_no_report(unspool):
    server = unspool.spawn(program("incidents"), "serve", 0).wait_ready()
    words = ["collect", "-p", server.pid, "--keep", "1s", "--duration", 4]
    session = unspool.launch(*words).finish()
    assert sorted(path.name for path in session.path.iterdir()) == ["raw", "session.json"]
    report = unspool.run("report", session)
    assert "warning" not in session.stderr + report.stderr and "--keep" in report.stdout
    thread = session.thread("incidents")
    assert SECOND <= thread.end_ns - thread.start_ns < 3.5 * SECOND
    assert session.time_under("serve", "poll") > 0.5 * SECOND


def test_a_stall_of_redis_is_saved_and_a_quiet_redis_is_not(unspool, tmp_path):
    server = servers.redis(unspool, tmp_path / "redis")
    client = ["redis-cli", "-s", tmp_path / "redis"]
    subprocess.run([*client, "debug", "populate", "1000000"], check=True)
    unspool.spawn(*client, "-r", -1, "-i", 0.005, "ping", stdout=subprocess.DEVNULL)
    recorder = unspool.attach(server.pid, ["--keep", 10, "--save-on", "stall:300ms"])
    time.sleep(3)
    assert announced(recorder) == []
    subprocess.run([*client, "eval", "for i=1,10 do redis.call('keys','x*') end", "0"], check=True)
    await_saves(recorder, 1)
    recorder.stop()
    [save] = announced(recorder)
    assert re.search(
        r"redis-server .* stalled .* running in .*keysCommand", opened(unspool, save)[0]
    )


def test_a_stall_before_the_loop_is_known_is_saved_once_it_is(unspool, tmp_path):
    """An idle redis rests only ten times a second."""
    server = servers.redis(unspool, tmp_path / "redis")
    recorder = unspool.attach(server.pid, ["--keep", 10, "--save-on", "stall:300ms"])
    time.sleep(0.6)
    subprocess.run(["redis-cli", "-s", tmp_path / "redis", "debug", "sleep", "0.5"], check=True)
    await_saves(recorder, 1)
    assert "sleeping in debugCommand" in opened(unspool, announced(recorder)[0])[0]


def test_conditions_that_see_the_same_incident_share_its_save(unspool):
    server, recorder = start(unspool, "stall:400ms", "lock:400ms", "lock:500ms")
    time.sleep(1)
    plant(server, "l")
    await_saves(recorder, 1)
    time.sleep(3)
    recorder.stop()
    [save] = announced(recorder)
    assert "flush_journal" in opened(unspool, save)[0]


def test_an_incident_just_before_the_end_is_saved_and_the_app_keeps_its_status(unspool):
    app = f"{program('incidents')} serve {INCIDENT_MS}; exit 7"
    recorder = unspool.start("sh", "-c", app, options=["--save-on", "lock:400ms"]).wait_ready()
    plant(recorder, "l")
    whole = recorder.finish(7)
    [save] = announced(recorder)
    assert "flush_journal" in opened(unspool, save)[0]
    assert not whole.query("SELECT * FROM session WHERE key IN ('trigger', 'keep_ns')")


def test_a_storm_is_limited_and_counted(unspool):
    _, recorder = start(unspool, "signal")
    for count in range(1, 6):
        recorder.signal(signal.SIGUSR1)
        await_saves(recorder, count)
    recorder.signal(signal.SIGUSR1)
    recorder.wait_for("come in a storm")
    session = recorder.stop()
    assert len(set(announced(recorder))) == 5
    assert losses(unspool, session) == {"limited_saves": 1}


def test_a_kill_at_any_moment_leaves_every_save_whole(unspool, tmp_path):
    """strace kills the saver at one step of its second save. It is the recorder's end too."""
    steps = ["linkat:when=2", "pwrite64:when=2", "fsync:when=2", "rename:when=1", "write:when=2"]
    runs = [start(unspool, "signal", options=["--keep", 5, "-o", n])[1] for n in range(6)]
    for recorder in runs:
        recorder.signal(signal.SIGUSR1)
    for recorder in runs:
        await_saves(recorder, 1)
    for recorder, step in zip(runs, steps):
        injection = f"inject={step}:signal=KILL".replace("rename:", "/^rename:")
        saver = helper_of(recorder, "unspool-saves")
        unspool.spawn("strace", "-e", injection, "-p", saver).wait_for("attached")
        recorder.signal(signal.SIGUSR1)
    saver = helper_of(runs[-1], "unspool-saves")
    runs[-1].signal(signal.SIGKILL)
    wait_until(lambda: task_state(saver) in ("", "Z"), "the saver to end with its collector")
    for number, recorder in enumerate(runs):
        recorder.wait()
        assert recorder is runs[-1] or "unspool-saves was ended by a signal" in recorder.stderr
        saves = [path.parent for path in tmp_path.glob(f"{number}/*-saved-*/session.json")]
        assert set(announced(recorder)) <= set(saves)
        for save in saves:
            opened(unspool, save)


def test_the_storage_limit_covers_saves_of_earlier_runs_too(unspool, tmp_path):
    earlier = tmp_path / "out/unspool-earlier-saved"
    earlier.mkdir(parents=True)
    (earlier / "session.json").write_text('{"keep_ns": 1}')
    with (earlier / "ballast").open("wb") as ballast:
        ballast.truncate(100 * MB)
    options = ["--keep", 5, "-o", "out", "--storage-limit", "200MB"]
    _, recorder = start(unspool, "signal", options=options)
    recorder.signal(signal.SIGUSR1)
    recorder.wait_for("half of --storage-limit")
    assert announced(recorder) == [] and (earlier / "ballast").exists()
    (earlier / "ballast").unlink()
    recorder.signal(signal.SIGUSR1)
    await_saves(recorder, 1)
    assert losses(unspool, recorder.stop()) == {"failed_saves": 1}
    opened(unspool, announced(recorder)[0])


@pytest.mark.guest
def test_a_full_disk_ends_saves_and_not_the_recorder(unspool, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "small", disk], check=True)
    try:
        _, recorder = start(unspool, "signal", options=["--keep", 2, "-o", disk, "--no-stacks"])
        subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=1M"], capture_output=True)
        recorder.signal(signal.SIGUSR1)
        recorder.wait_for("is full")
        assert recorder.status is None and announced(recorder) == []
        (disk / "filler").unlink()
        time.sleep(6)
        recorder.signal(signal.SIGUSR1)
        await_saves(recorder, 1)
        assert losses(unspool, recorder.stop())["failed_saves"] == 1
        assert opened(unspool, announced(recorder)[0])[1].thread("incidents").waiting_ns > SECOND
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_command_of_the_systemd_unit_saves_what_is_in_hand_when_it_stops(unspool, tmp_path):
    """No systemd runs here, so this expands the variables as it does, with another TARGET."""
    unit = (ROOT / "systemd/unspool-recorder.service.in").read_text()
    variables = dict(re.findall(r'^Environment="(\w+)=(.*)"$', unit, re.M))
    [command] = re.findall(r"^ExecStart=@PREFIX@/bin/unspool (.*)$", unit, re.M)
    server = unspool.spawn(program("incidents"), "serve", 0).wait_ready()
    variables |= {"TARGET": f"-p {server.pid}", "STATE_DIRECTORY": tmp_path}
    words = string.Template(command).substitute(variables).split()
    needs.root()
    recorder = unspool.launch(*words, prefix=["setpriv", "--no-new-privs"]).wait_started()
    plant(server, "d")
    recorder.wait_for("in a deadlock").stop(signal.SIGTERM)
    [save] = announced(recorder)
    assert "waits for journal_lock" in opened(unspool, save)[0]

"""Sessions that were killed, cut, changed, or are still being recorded."""

import json
import os
import random
import shutil
import signal
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import needs
from support.process import descendants, parse_status, task_state, wait_until
from support.session import SECOND
from support.synthetic import synthetic

FIGURES = (
    "SELECT (SELECT total(running_ns) || ' ' || total(waiting_ns) FROM threads) AS threads,"
    " (SELECT count(*) FROM samples) AS samples, (SELECT count(*) FROM waits) AS waits,"
    " (SELECT total(total_ns * length(function)) FROM stack_times JOIN stack_frames"
    " USING (stack_id)) AS stacks"
)
BUSY = ["sh", "-c", "echo pid=$$; while [ ! -e stop ]; do sleep 0.02; done; echo > done"]


def keys_of(unspool, path):
    return {
        row["key"]: row["value"] for row in unspool.json("query", path, "SELECT * FROM session")
    }


@pytest.fixture(scope="module")
def recorded(module_unspool):
    return module_unspool.collect("sh", "-c", "for i in 1 2 3 4 5 6; do sleep 0.2; done")


@pytest.fixture
def copy(recorded, tmp_path):
    return Path(shutil.copytree(recorded.path, tmp_path / recorded.path.name))


def kill_and_open(unspool, delay, name):
    collector = unspool.start(*BUSY, options=["-o", name])
    time.sleep(delay)
    killed_ns = time.time_ns()
    collector.signal(signal.SIGKILL)
    collector.wait()
    [path] = (unspool.directory / name).iterdir()

    assert "cut short" in unspool.run("report", path).stderr
    assert json.loads((path / "session.json").read_text())["clean"] is False
    keys = keys_of(unspool, path)
    assert keys["clean"] == 0
    return collector, killed_ns - keys["end_ns"]


def test_a_killed_collector_costs_only_the_end_and_spares_the_app(unspool):
    collector, lost_ns = kill_and_open(unspool, 2.2, "out")
    assert lost_ns < 2 * SECOND
    assert task_state(collector.truth["pid"]) not in ("", "T", "Z")
    (unspool.directory / "stop").touch()
    wait_until((unspool.directory / "done").exists, "the app's own end")


def bpf_objects_of(pids):
    files = [file for pid in pids for file in Path(f"/proc/{pid}/fdinfo").iterdir()]
    found = set()
    for file in files:
        with suppress(FileNotFoundError):
            fields = parse_status(file.read_text())
            found |= {
                (k, fields[f"{k}_id"]) for k in ["link", "prog", "map"] if f"{k}_id" in fields
            }
    return found


@pytest.mark.parametrize("victim", ["collector", "keeper"])
def test_after_sigkill_nothing_stays_in_the_kernel(unspool, program, victim):
    def loaded():
        show = [[needs.command("bpftool"), kind, "show", "id", number] for kind, number in objects]
        return any(subprocess.run(words, capture_output=True).returncode == 0 for words in show)

    app = unspool.spawn(program("blocking"), "asleep").wait_ready()
    collector = unspool.attach(app.pid, ["--probe", "main"])
    [keeper] = descendants(collector.pid)
    objects = bpf_objects_of([collector.pid, keeper])
    assert {kind for kind, _ in objects} == {"link", "prog", "map"} and loaded()

    os.kill(collector.pid if victim == "collector" else keeper, signal.SIGKILL)
    collector.wait()
    wait_until(lambda: task_state(keeper) in ("", "Z") and not loaded(), "the kernel to let go")
    assert task_state(app.pid) == "S"
    [session] = unspool.directory.glob("unspool-*")
    gaps = {row["what"] for row in unspool.json("query", session, "SELECT what FROM losses")}
    assert ("cut_short" if victim == "collector" else "keeper") in gaps


def test_an_export_that_is_killed_leaves_nothing(unspool, tmp_path):
    recording, out = synthetic(tmp_path / "long.db", cycles=10_000), tmp_path / "out"
    out.mkdir()
    kill_at_third_write = ["strace", "-fy", "-etrace=write", "-einject=write:signal=KILL:when=3"]
    words = ["export", recording, "-o", out / "trace.json"]
    export = unspool.run(*words, prefix=kill_at_third_write, status=-signal.SIGKILL)
    assert f"<{out}/" in export.stderr
    assert not list(out.iterdir())


@pytest.mark.slow
def test_fifty_kills_at_random_moments(unspool):
    moments = random.Random(5)
    for attempt in range(50):
        collector, _ = kill_and_open(unspool, moments.uniform(0, 1.1), f"out{attempt}")
        collector.kill()


def test_a_live_session_is_reported_and_left_alone(unspool):
    collector = unspool.start(*BUSY, options=["-o", "out"])
    [path] = (unspool.directory / "out").iterdir()
    wait_until(lambda: unspool.json("query", path, "SELECT 1 FROM waits LIMIT 1"), "a flush")

    notes = unspool.run("report", path).stderr
    assert "still being recorded" in notes and "cut short" not in notes
    assert not list(path.glob("*.db"))
    (unspool.directory / "stop").touch()
    assert keys_of(unspool, collector.finish())["clean"] == 1


def damage_and_query(unspool, session, file, rounds):
    """Each round cuts the file or changes a byte, and no wrong figure may pass unremarked."""
    truth = unspool.json("query", session, FIGURES)
    saved = {path: path.read_bytes() for path in session.rglob("*") if path.is_file()}
    choice = random.Random(file.suffix)
    for attempt in range(rounds):
        damaged = bytearray(saved[file])
        at = choice.randrange(len(damaged))
        if attempt % 2:
            del damaged[at:]
        else:
            damaged[at] ^= choice.randrange(1, 256)
        file.write_bytes(damaged)
        for given in [file, session] if file.suffix == ".db" else [session]:
            result = unspool.run("query", given, FIGURES, "--format", "json", status=None)
            assert result.status in (0, 1), (at, result)
            if result.status or file.suffix != ".json":
                assert result.stderr, (at, result)
            if not result.status and given == session and file.suffix != ".seg":
                assert json.loads(result.stdout) == truth, (at, result)
        assert unspool.run("report", session, status=None).status in (0, 1)
        for path, contents in saved.items():
            path.write_bytes(contents)


@pytest.mark.parametrize("rounds", [10, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("pattern", ["raw/*.seg", "*.db", "session.json"])
def test_damage_gives_a_warning_or_a_refusal(unspool, copy, pattern, rounds):
    damage_and_query(unspool, copy, next(copy.glob(pattern)), rounds)


def test_raw_alone_is_enough(unspool, copy):
    truth = unspool.json("query", copy, FIGURES)
    for path in [*copy.glob("*.db"), copy / "session.json"]:
        path.unlink()
    assert unspool.json("query", copy, FIGURES) == truth


@pytest.mark.parametrize("name", ["renamed", "unspool-linked"])
def test_a_directory_with_only_links_to_the_segments_opens(unspool, copy, tmp_path, name):
    (tmp_path / name / "raw").mkdir(parents=True)
    for segment in copy.glob("raw/*"):
        (tmp_path / name / "raw" / segment.name).symlink_to(segment)
    assert unspool.json("query", name, FIGURES) == unspool.json("query", copy, FIGURES)
    shutil.rmtree(copy)
    assert "a link to a file that is missing" in unspool.run("report", name, status=1).stderr


def test_raw_is_known_by_its_segments(unspool, copy, tmp_path):
    truth = unspool.json("query", copy, FIGURES)
    (tmp_path / "renamed/raw").mkdir(parents=True)
    assert "is not a session" in unspool.run("report", "renamed", status=1).stderr
    (copy / "raw").rename(tmp_path / "renamed/raw")
    assert unspool.json("query", "renamed", FIGURES) == truth


def test_a_current_database_is_reused(unspool, copy):
    [database] = copy.glob("*.db")
    before = database.stat().st_ino
    unspool.run("report", copy)
    assert database.stat().st_ino == before


def test_a_read_only_session_is_loaded_elsewhere(unspool, copy):
    next(copy.glob("*.db")).unlink()
    copy.chmod(0o500)
    assert unspool.json("query", copy, FIGURES)[0]["waits"] >= 6
    assert sorted(path.name for path in copy.iterdir()) == ["raw", "session.json"]


def test_a_newer_format_is_refused_by_name(unspool, copy):
    manifest = copy / "session.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 41}))
    message = unspool.run("report", copy, status=1).stderr
    assert "format 41" in message and "newer unspool" in message


def test_a_session_is_private_whatever_the_umask(unspool):
    session = unspool.collect("true", options=["--type=text"], umask=0)
    for path in [session.path, *session.path.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path

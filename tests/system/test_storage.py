"""The storage limit, and disks that are small or fill up."""

import os
import re
import shlex
import shutil
import subprocess
import time
from contextlib import suppress

import pytest

from support.process import wait_until
from support.session import Session

MB = 1 << 20
UNTIL_STOPPED = "while [ ! -e stop ]; do sleep 0.1; done; echo survived; exit 7"


def bytes_under(directory):
    total = 0
    for path in directory.rglob("*"):
        with suppress(FileNotFoundError):
            status = path.lstat()
            total += max(status.st_size, status.st_blocks * 512)
    return total


def free_bytes(path):
    disk = os.statvfs(path)
    return disk.f_bavail * disk.f_frsize


def fill(disk, leave):
    with (disk / "filler").open("ab", buffering=0) as filler, suppress(OSError):
        while free_bytes(disk) > leave:
            filler.write(bytes(min(MB, free_bytes(disk) - leave)))


class Flood:
    """A recording that writes as fast as it can, and is watched all the while."""

    def __init__(self, unspool, program, parent, *options):
        self.unspool = unspool
        self.collector = unspool.start(
            program("flood"), options=["--marks", "-o", parent, *options]
        )
        [self.path] = parent.glob("unspool-*")
        self.segments = {}
        self.peak = 0

    def written(self):
        time.sleep(0.02)
        self.peak = max(self.peak, bytes_under(self.path))
        for segment in self.path.glob("raw/*.seg"):
            with suppress(FileNotFoundError):
                self.segments[segment.name] = segment.stat().st_size
        return sum(self.segments.values())

    def stop_after(self, size):
        wait_until(lambda: self.written() >= size, f"{size} bytes to be written", timeout=400)
        (self.unspool.directory / "stop").touch()
        wait_until(lambda: self.written() and self.collector.status is not None, "its end", 400)
        session = self.collector.finish(status=7)
        self.written()
        assert "survived" in session.stdout
        return session


def check_what_remains_has_its_names(session):
    session.check_times_add_up()
    keys = {row.key: row.value for row in session.query("SELECT * FROM session")}
    assert keys["recording_start_ns"] < keys["start_ns"] < keys["end_ns"]
    assert session.column("SELECT name FROM threads ORDER BY tid") == ["flood", "parked"]
    assert session.value("SELECT cmdline FROM processes").endswith("flood")
    assert session.time_under("rest", "sleep") > 0
    parked = session.thread("parked")
    assert session.time_under("stay_parked", "sleep") > 0.9 * parked.waiting_ns > 0
    flood = session.thread("flood")
    assert parked.end_ns - parked.start_ns > 0.5 * (flood.end_ns - flood.start_ns)
    assert not session.query("SELECT * FROM stack_frames WHERE function = '[unknown]'")


def make_elsewhere(unspool, session, name):
    """Runs the command that the warning gives for a file that was left out."""
    [command] = re.findall(f"{name} is left out.* run: unspool (.*)", session.stderr)
    return unspool.run(*shlex.split(command))


@pytest.mark.slow
def test_three_times_the_limit_never_passes_it(unspool, program, tmp_path):
    flood = Flood(unspool, program, tmp_path, "--storage-limit=200MB", "--type=text")
    strangers = [tmp_path / "000001.seg", flood.path / "raw" / "notes", flood.path / "000002.seg"]
    for path in strangers:
        path.write_text("mine")
    session = flood.stop_after(600 * MB)

    assert 150 * MB < flood.peak <= 200 * MB
    assert all(path.exists() for path in strangers)
    assert re.search(r"this covers [\d.]+ s to [\d.]+ s", session.stderr)
    assert re.search(r"msprof_\d+.json is left out.*storage limit", session.stderr)
    assert (session.path / "report.html").exists() and not list(session.path.glob("*.db"))
    made = make_elsewhere(unspool, session, "the database")
    check_what_remains_has_its_names(Session(tmp_path / made.stdout.strip()))
    assert bytes_under(session.path) <= 200 * MB
    shutil.rmtree(tmp_path)


def test_exports_take_only_what_the_limit_has_left(unspool):
    session = unspool.collect("true", options=["--type=none", "--storage-limit=200MB"])
    with (session.path / "notes").open("wb") as notes:
        notes.truncate(200 * MB - bytes_under(session.path) - MB // 4 - 30_000)
    session.stderr = unspool.run("--export=on", "--output", session).stderr
    assert (session.path / "report.csv").exists() and bytes_under(session.path) <= 200 * MB
    assert not [*session.path.glob("*.db"), *session.path.glob("*.html")]
    page = unspool.directory / make_elsewhere(unspool, session, "report.html").stdout.strip()
    assert "</html>" in page.read_text()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "small", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.guest
@pytest.mark.slow
def test_a_disk_with_under_20_mb_is_refused(unspool, small_disk):
    fill(small_disk, leave=19 * MB)
    message = unspool.run("-o", small_disk, "touch", "ran", status=125).stderr
    assert "19.0 MB free" in message and "20 MB" in message
    assert not (unspool.directory / "ran").exists()
    assert [path.name for path in small_disk.iterdir()] == ["filler"]


@pytest.mark.guest
@pytest.mark.slow
@pytest.mark.parametrize("leave", [MB, 0])
def test_a_disk_that_fills_ends_the_recording_and_the_app_runs_on(unspool, small_disk, leave):
    options = ["-o", small_disk, "--type=text", "--no-stacks"]
    collector = unspool.start("sh", "-c", UNTIL_STOPPED, options=options)
    fill(small_disk, leave)
    collector.wait_for("is full")
    assert collector.status is None
    (unspool.directory / "stop").touch()
    session = collector.finish(status=7)

    assert "survived" in session.stdout
    gaps = {row["what"] for row in unspool.json("query", session, "SELECT what FROM losses")}
    assert "ended_early" in gaps and not gaps & {"cut_short", "damaged_chunks"}
    assert unspool.json("query", session, "SELECT 1 FROM threads WHERE name = 'sh'")
    assert not list(session.path.rglob(".*"))


@pytest.mark.guest
@pytest.mark.slow
def test_a_recording_that_fills_30_mb_ends_cleanly(unspool, program, small_disk):
    flood = Flood(unspool, program, small_disk, "--type=db")
    flood.collector.wait_for("the app runs on")
    session = flood.stop_after(20 * MB)
    assert "is full" in session.stderr and "would not fit on the disk" in session.stderr
    made = Session(unspool.directory / make_elsewhere(unspool, session, "database").stdout.strip())
    gaps = set(made.column("SELECT what FROM losses"))
    assert "ended_early" in gaps and not gaps & {"cut_short", "damaged_chunks", "aged_out"}
    assert made.time_under("rest", "sleep") > 0


@pytest.mark.guest
@pytest.mark.slow
def test_with_a_limit_the_disk_keeps_its_last_20_mb(unspool, program, small_disk):
    flood = Flood(unspool, program, small_disk, "--storage-limit=200MB", "--type=none")
    session = flood.stop_after(40 * MB)
    assert free_bytes(small_disk) >= 19 * MB and "is full" not in session.stderr
    assert "aged out" in unspool.run("export", session, "-o", "whole.db").stderr
    check_what_remains_has_its_names(Session(unspool.directory / "whole.db"))


@pytest.mark.guest
@pytest.mark.slow
def test_loading_leaves_room_on_the_disk_of_temporary_files(unspool, small_disk):
    session = unspool.collect(
        "sh",
        "-c",
        "for i in $(seq 100); do /bin/true $(seq 900); done",
        options=["--type=none", "--no-stacks"],
    )
    fill(small_disk, leave=MB)
    assert "TMPDIR" in unspool.run("report", session, env={"TMPDIR": small_disk}, status=1).stderr
    assert free_bytes(small_disk) == MB

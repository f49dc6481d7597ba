"""A cgroup's CPU quota, told from competition."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.process import wait_until
from support.programs import program
from support.session import MS

pytestmark = [pytest.mark.guest, pytest.mark.slow]

UNIFIED = Path("/sys/fs/cgroup")
WORK_MS = 2000


def make_groups(root):
    """The quota goes on `pod`, and the threads in the cgroup below it."""
    (root / "pod/app").mkdir(parents=True)
    yield root / "pod"
    for group in root / "pod/app", root / "pod":
        wait_until(lambda: not (group / "cgroup.procs").read_text(), "the cgroup to empty")
        group.rmdir()


@pytest.fixture
def pod():
    (UNIFIED / "cgroup.subtree_control").write_text("+cpu")
    yield from make_groups(UNIFIED)


@pytest.fixture
def pod_v1(tmp_path):
    """A controller changes its hierarchy only once its removed cgroups have been freed."""

    def is_free():
        return re.search(r"^cpu\s+\d+\s+1\s", Path("/proc/cgroups").read_text(), re.M)

    root = tmp_path / "cpu controller"
    root.mkdir()
    (UNIFIED / "cgroup.subtree_control").write_text("-cpu")
    mount = ["mount", "-t", "cgroup", "-o", "cpu", "cgroup", root]
    wait_until(lambda: subprocess.run(mount, capture_output=True).returncode == 0, "the mount")
    yield from make_groups(root)
    wait_until(is_free, "the cgroups to be freed")
    subprocess.run(["umount", root], check=True)
    wait_until(lambda: "cpu" in (UNIFIED / "cgroup.controllers").read_text().split(), "cpu")


def throttled_ns(group):
    stat = dict(line.split() for line in (group / "cpu.stat").read_text().splitlines())
    return int(stat.get("throttled_time") or int(stat["throttled_usec"]) * 1000)


def record(unspool, pod, mode, threads=1):
    """Returns the session, the team's pid, and the time that cpu.stat gained."""
    team = ["taskset", "-c", 1, program("rivals"), "team", threads, WORK_MS]
    if mode == "wrapped":
        collector = app = unspool.start(*team, options=["--no-stacks"]).wait_ready()
    else:
        app = unspool.spawn(*team).wait_ready()
    pid = app.truth["pid"]
    (pod / "app/cgroup.procs").write_text(str(pid))
    if mode != "wrapped":
        target = {"attached": ["-p", pid], "cgroup": ["--cgroup", pod], "machine": ["-a"]}[mode]
        collector = unspool.start(options=[*target, "--no-stacks"])
    before_ns = throttled_ns(pod)
    assert app.wait() == 0
    session = collector.finish() if mode in ["wrapped", "attached"] else collector.stop()
    return session, pid, throttled_ns(pod) - before_ns


def findings(unspool, session, *options):
    unspool.run("advisor", "all", "-d", session, *options)
    rows = json.loads((unspool.directory / "advisor.json").read_text())["findings"]
    return {row["rule"]: row for row in rows}


def check_throttled(unspool, session, pid, stat_ns):
    assert session.value("SELECT cgroup FROM processes WHERE pid = ?", pid) == "/pod/app"
    stopped = session.one(
        "SELECT by_cgroup, sum(total_ns) AS ns FROM preemptors"
        " WHERE reason = 'throttled' AND pid = ? GROUP BY 1",
        pid,
    )
    assert stopped.by_cgroup == "/pod" and stat_ns > WORK_MS * MS / 2
    # The main thread's time comes on top, as it starts the other one and as it exits.
    assert 0.8 * stat_ns < stopped.ns < 1.5 * stat_ns
    found = findings(unspool, session, "--pid", pid)
    assert "quota of the cgroup /pod " in found["cpu-quota"]["summary"]
    assert found["cpu-quota"]["cost_ns"] == stopped.ns
    assert "5000 100000" in found["cpu-quota"]["evidence"][0]["text"]
    return found


# Linux 6.6 changed the clock that tells of throttling, so one case runs on every kernel.
@pytest.mark.parametrize(
    "mode", ["machine", "wrapped", "cgroup", pytest.param("attached", marks=pytest.mark.kernels)]
)
def test_an_ancestors_quota_is_named_and_agrees_with_cpu_stat(unspool, pod, mode):
    (pod / "cpu.max").write_text("5000 100000")
    session, pid, stat_ns = record(unspool, pod, mode)
    competed = check_throttled(unspool, session, pid, stat_ns).get("cpu-competition")
    # An emulated machine is busy enough to compete in what little time the quota leaves.
    assert not competed or competed["cost_ns"] < stat_ns / 4

    [row] = unspool.json("report", session, "--view", "placement")["sections"]["throttling"]
    assert (row["cgroup"], row["quota_and_period"]) == ("/pod", "5000 100000")
    keys = {row.key: row.value for row in session.query("SELECT * FROM session")}
    if mode == "machine":
        assert "/pod" in findings(unspool, session)["cpu-quota"]["summary"]
    else:
        assert keys["cgroup_cpu_max"] == "5000 100000"
        assert keys["cgroup_throttled_ns"] == row["throttled_ns"]
    # A cgroup that the app enters is read from the next snapshot on.
    assert row["throttled_ns"] == pytest.approx(stat_ns, rel=0.5 if mode == "wrapped" else 0.1)


def test_a_stranger_is_not_blamed_for_the_time_that_each_thread_was_throttled(unspool, pod):
    (pod / "cpu.max").write_text("5000 100000")
    stranger = unspool.spawn("taskset", "-c", 1, program("rivals"), "hog").wait_ready()
    session, pid, _ = record(unspool, pod, "attached", threads=3)
    # The threads take turns at each period's 5 ms, so one stay spans several throttles.
    queued = session.one(
        "SELECT total(total_ns) AS ns, total(total_ns * (reason = 'throttled')) AS throttled_ns,"
        " total(total_ns * (by_pid IS ?)) AS stranger_ns FROM preemptors",
        stranger.pid,
    )
    assert queued.throttled_ns > 0.7 * queued.ns and queued.stranger_ns < 0.2 * queued.ns, queued


def test_a_quota_that_is_no_longer_reached_leaves_the_stranger_to_blame(unspool, pod):
    (pod / "cpu.max").write_text("5000 100000")
    enter = f'echo $$ > {pod}/app/cgroup.procs && exec "$@"'
    earlier = ["taskset", "-c", 1, program("rivals"), "victim", 30]
    assert unspool.spawn("sh", "-c", enter, "sh", *earlier).wait() == 0 and throttled_ns(pod)
    (pod / "cpu.max").write_text("200000 100000")
    stranger = unspool.spawn("taskset", "-c", 1, program("rivals"), "hog").wait_ready()
    session, _, stat_ns = record(unspool, pod, "attached")
    assert not stat_ns and not session.query("SELECT * FROM preemptors WHERE reason = 'throttled'")
    found = findings(unspool, session)
    assert "cpu-quota" not in found
    assert f"rivals (pid {stranger.pid}, cgroup /)" in found["cpu-competition"]["summary"]


def test_cgroups_of_version_1(unspool, pod_v1):
    (pod_v1 / "cpu.cfs_quota_us").write_text("5000")
    session, pid, stat_ns = record(unspool, pod_v1, "attached")
    check_throttled(unspool, session, pid, stat_ns)
    recorded = session.value("SELECT value FROM session WHERE key = 'cgroup_throttled_ns'")
    assert recorded == pytest.approx(stat_ns, rel=0.1)

"""What it costs to leave unspool running: the flight recorder, and the live screen."""

import os
import statistics
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

from bench.framework import Bench, benchmark, need
from support import servers
from support.paths import UNSPOOL
from support.process import Process, descendants, parse_status
from support.product import Unspool
from support.tmux import Tmux

CHURN = "while :; do /bin/true; date >/dev/null; sleep 0.05; done"
FOOTPRINT = {"memory": (1e6, "MB"), "disk": (1e3, "kB"), "descriptors": (1, "")}


def busy_redis(unspool: Unspool) -> Process:
    """It answers a request about every 2 ms."""
    path = unspool.directory / "redis"
    need("redis-server")
    server = servers.redis(unspool, path)
    unspool.spawn(need("redis-cli"), "-s", path, "-r", -1, "-i", 0.002, "incr", "n", stdout=DEVNULL)
    return server


def footprint(pid: int, output: Path) -> dict[str, float]:
    """Of the collector and all its helpers. The disk is that of the recording, without saves."""
    figures = dict.fromkeys(FOOTPRINT, 0.0)
    for each in [pid, *descendants(pid)]:
        status = parse_status(Path(f"/proc/{each}/status").read_text())
        figures["memory"] += 1024 * int(status["VmRSS"].split()[0])
        figures["descriptors"] += len(os.listdir(f"/proc/{each}/fd"))
    for segment in output.glob("*/raw/*"):
        with suppress(FileNotFoundError):
            figures["disk"] += 0 if "-saved-" in str(segment) else segment.stat().st_size
    return figures


def typical_footprints(
    recorders: dict[Path, Process], until: float, seconds: float
) -> dict[Path, dict[str, float]]:
    """Medians over the last `seconds`, since segments come and go."""
    time.sleep(max(until - seconds - time.monotonic(), 0))
    readings = []
    for _ in range(20):
        readings.append({path: footprint(each.pid, path) for path, each in recorders.items()})
        time.sleep(seconds / 20)
    return {
        path: {what: statistics.median(row[path][what] for row in readings) for what in FOOTPRINT}
        for path in recorders
    }


@benchmark("recorder")
def recorder(bench: Bench) -> None:
    """`--keep 60s --save-on stall:1s`, after 2 and after 20 minutes."""
    minute = 1 if bench.quick else 60
    options = ["--keep", minute, "--save-on", "stall:1s", "--save-on", "lock:1s", "--type", "none"]
    with Unspool(bench.directory) as unspool:
        targets = {"redis": busy_redis(unspool), "churn": unspool.spawn("sh", "-c", CHURN)}
        recorders: dict[Path, Process] = {
            bench.directory / f"of-{name}": unspool.attach(each.pid, [*options, "-o", f"of-{name}"])
            for name, each in targets.items()
        }
        start = time.monotonic()
        early = typical_footprints(recorders, start + 2 * minute, minute / 4)
        late = typical_footprints(recorders, start + 20 * minute, minute / 4)
        for name, path in zip(targets, recorders):
            assert recorders[path].status is None, recorders[path]
            used = cpu_seconds([recorders[path].pid, *descendants(recorders[path].pid)])
            bench.row(f"{name}: CPU", 100 * used / (time.monotonic() - start), "%")
            for what, (scale, unit) in FOOTPRINT.items():
                bench.row(f"{name}: {what} after 2 minutes", early[path][what] / scale, unit)
                growth = 100 * (late[path][what] / early[path][what] - 1)
                bench.row(f"{name}: {what}, growth by 20 minutes", growth, "%", 10)


def cpu_seconds(pids: list[int]) -> float:
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(row[11]) + int(row[12]) for row in fields) / os.sysconf("SC_CLK_TCK")


@benchmark("live")
def live(bench: Bench) -> None:
    """`--live` on redis, in a terminal of 200 columns, for two minutes from its start."""
    need("tmux")
    with Unspool(bench.directory) as unspool, Tmux(bench.directory, 200, 50) as terminal:
        server = busy_redis(unspool)
        terminal.enter(UNSPOOL, "collect", "--live", "--type", "none", "-p", server.pid)
        terminal.wait_for("Recording|running")
        start = time.monotonic()
        time.sleep(bench.size(120))
        family = descendants(int(terminal.ask("pane_pid")))
        screen = [pid for pid in family if "live" in Path(f"/proc/{pid}/comm").read_text()]
        seconds = time.monotonic() - start
        bench.row("the screen and its analyses", 100 * cpu_seconds(screen) / seconds, "% CPU", 2)
        bench.row("with the recording", 100 * cpu_seconds(family) / seconds, "% CPU")
        terminal.press("q")
        terminal.wait_for("files path")

"""How long the answer takes after a run with very many listed waits."""

import re
import shutil
import subprocess
import time
from functools import partial

from bench import tracers
from bench.estimate import Figures
from bench.framework import Bench, benchmark
from bench.measure import time_command
from support.paths import ROOT, UNSPOOL
from support.programs import program

PERF = "perf record -g -e cs, and perf report"
VIEWS = sorted(
    path.stem
    for path in (ROOT / "user/analyze/views").glob("*.sql")
    if not re.search(r"^-- operand:", path.read_text(), re.M)
)


def record(bench: Bench, milliseconds: int, *tracer: object) -> Figures:
    """The time from the app's end to the first line of a summary, if any, and to the exit."""
    directory = bench.directory / "run"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    command = [str(word) for word in [*tracer, program("nappers"), 200, milliseconds]]
    seen: dict[str, int] = {}
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or []:
            seen.setdefault(line.partition(":")[0].strip(), time.monotonic_ns())
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    end, now = seen["the naps are over"], time.monotonic_ns()
    return {"summary_ns": seen.get("nappers", now) - end, "files_ns": now - end}


def with_unspool(bench: Bench, milliseconds: int) -> Figures:
    figures = record(bench, milliseconds, UNSPOOL, "collect", "--")
    report = partial(time_command, UNSPOOL, "report", directory=bench.directory / "run")
    return figures | {view: report("--view", view)["wall_ns"] for view in VIEWS}


def with_perf(bench: Bench, milliseconds: int) -> Figures:
    finish_ns = record(bench, milliseconds, *tracers.PERF_SWITCHES.command)["files_ns"]
    report = time_command("perf", "report", "--stdio", directory=bench.directory / "run")
    whole_ns = finish_ns + report["wall_ns"]
    return {"summary_ns": whole_ns, "files_ns": whole_ns} | dict.fromkeys(VIEWS, report["wall_ns"])


@benchmark("answer")
def answer(bench: Bench) -> None:
    """After 10 s of 200 threads that each wait 500 times a second."""
    milliseconds = bench.size(10_000)
    variants = {
        "unspool": partial(with_unspool, bench, milliseconds),
        PERF: partial(with_perf, bench, milliseconds),
    }
    rounds = bench.rounds(variants, seconds=0, at_least=3)
    bench.row(PERF, rounds.value(PERF, "files_ns", 1e9), "s")
    slowest = max(VIEWS, key=lambda view: rounds.value("unspool", view).median)
    for what, key, goal in [
        ("to the summary", "summary_ns", 0.25),
        ("to the last of the default files", "files_ns", 1),
        (f"the slowest view, {slowest}, against perf report alone", slowest, 0.25),
    ]:
        bench.row(what, rounds.value("unspool", key, 1e9), "s")
        bench.row("  that / perf", rounds.ratio("unspool", PERF, key), "", goal)

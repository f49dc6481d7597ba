"""How long the answer takes after a run with very many listed waits."""

import os
import re
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from bench import tracers
from bench.estimate import Figures
from bench.framework import Bench, benchmark
from bench.measure import time_command
from support.marks import MARKS, client
from support.paths import ROOT, UNSPOOL
from support.process import Process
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


def summarize(raw: Path, *options: object) -> Figures:
    """`unspool report` on raw/ alone: the time to its first line, and its peak memory."""
    for database in raw.glob("*/*.db"):
        database.unlink()
    command = [str(word) for word in [UNSPOOL, "report", raw, *options]]
    start = time.monotonic_ns()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        if not process.stdout.readline():
            raise RuntimeError(f"printed nothing: {command}")
        wall_ns = time.monotonic_ns() - start
        process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    return {"wall_ns": wall_ns, "resident": usage.ru_maxrss * 1024}


def ten_times(bench: Bench, name: str, app: list[object], size: int) -> tuple[Path, Path]:
    """Records `app` with `size` for SIZE, and ten times that, and compares summaries."""
    short, long = bench.directory / f"{name}-short", bench.directory / f"{name}-long"
    for directory, amount in (short, size), (long, 10 * size):
        words = [str(word).replace("SIZE", str(amount)) for word in app]
        collect = [UNSPOOL, "collect", "--type=none", "-o", directory]
        time_command(*collect, *words, directory=bench.directory)
    variants = {"short": partial(summarize, short), "long": partial(summarize, long)}
    rounds = bench.rounds(variants, seconds=0, at_least=1)
    for variant in variants:
        bench.row(f"{name}, {variant}: to the summary", rounds.value(variant, "wall_ns", 1e9), "s")
    bench.row("  long / short", rounds.ratio("long", "short", "wall_ns"), "", 3)
    bench.row("  memory, long", rounds.value("long", "resident", 1e6), "MB", 300)
    return short, long


@benchmark("long-answer")
def long_answer(bench: Bench) -> None:
    """From raw/ alone: those naps for 10 s and 100 s, and 1 and 10 million marks."""
    milliseconds = bench.size(10_000)
    marks = [*MARKS, client("marked"), "mark_loop", "SIZE", 2_000_000]
    ten_times(bench, "marks", marks, bench.size(1_000_000))
    short, long = ten_times(bench, "naps", [program("nappers"), 200, "SIZE"], milliseconds)

    def second_at(middle: int) -> list[str]:
        return ["--from", f"{middle}ms", "--to", f"{middle + milliseconds // 10}ms"]

    variants = {
        "short": partial(summarize, short, *second_at(milliseconds // 2)),
        "long": partial(summarize, long, *second_at(5 * milliseconds)),
    }
    rounds = bench.rounds(variants, seconds=0, at_least=3)
    bench.row("one second of the long naps", rounds.value("long", "wall_ns", 1e9), "s")
    bench.row("  that / of the short", rounds.ratio("long", "short", "wall_ns"), "", 1.5)


@benchmark("replay")
def replay(bench: Bench) -> None:
    """The events of 3 s of those naps, played five times into the collector."""
    collect = [UNSPOOL.with_name("replay"), "collect", "--duration", bench.size(3000) / 1000]
    with Process(program("nappers"), 200, 60_000) as app:
        with Process(*collect, "-p", app.pid, cwd=bench.directory) as collector:
            if collector.wait() != 0:
                raise RuntimeError(f"failed: {collector}")
    played = collector.truth
    kept = f"SELECT 'kept=' || count(*) FROM off_cpu WHERE end_ns > {played['replayed_from_ns']}"
    with Process(UNSPOOL, "query", kept, "--format=csv", cwd=bench.directory) as query:
        if query.wait(timeout=600) != 0:
            raise RuntimeError(f"failed: {query}")
    bench.row("events taken in a second", 1000 * played["events"] / played["took_ns"], "million")
    bench.row("  the time for each", played["took_ns"] / played["events"], "ns", 1000)
    lost = played["lost"] + played["waits"] - query.truth["kept"]
    bench.row(f"lost of {played['events']:,}", lost, "", 0)

"""Stacks: how many are whole on real programs, and how soon after attaching to a large one."""

import re
import subprocess
import time
from pathlib import Path

from bench import tracers
from bench.estimate import Figures
from bench.framework import Bench, benchmark, need
from bench.measure import cpu_ns, peak_resident_bytes
from support.process import descendants, wait_until
from support.product import Unspool
from support.real_programs import REAL_PROGRAMS
from support.session import MS, Session
from support.stacks import OFTEN, complete_share

HERTZ = 4000
PAGE = 4096
C_LIBRARY = ("libc.so.6", "ld-linux")
LONG_COMPILATION = """
#include <array>
#include <map>
template <int N> int fill() { return std::map<int, std::array<char, N>>()[N][0] + fill<N - 1>(); }
template <> int fill<0>() { return 0; }
int main() { return fill<900>(); }
"""

Place = tuple[str, int]


def place(path: str, address: int) -> Place:
    """perf prints offsets in the file, which agree with addresses only within a page."""
    return Path(path).name, address % PAGE


def first_frames(session: Session) -> set[Place]:
    """Where complete stacks end, and the C library's start-up frames just below that."""
    rows = session.query(
        "SELECT DISTINCT m.path, l.address, json_array_length(t.locations) - j.key AS rank"
        " FROM stacks s JOIN trace t ON t.id = s.stack_id, json_each(t.locations) j"
        " JOIN location l ON l.id = j.value JOIN module m ON m.id = l.module_id"
        " WHERE s.status = 'complete' AND rank <= 3 AND NOT m.kernel"
    )
    return {
        place(row.path, row.address + slack)
        for row in rows
        for slack in [0, 1]
        if row.rank == 1 or Path(row.path).name.startswith(C_LIBRARY)
    }


def perf_share(directory: Path, command: list[object], mode: str, ends: set[Place]) -> float:
    """perf does not say which stacks are whole: those count that reach one of `ends`."""
    record = tracers.perf("-q", "-e", "cpu-clock:u", "-F", 1000, "--call-graph", mode).command
    words = [str(word) for word in [*record, *command]]
    subprocess.run(words, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    script = [need("perf"), "script", "--no-inline", "--max-stack=1024", "-F", "tid,ip,dso"]
    text = subprocess.check_output(script, cwd=directory, text=True, stderr=subprocess.DEVNULL)
    stacks = [re.findall(r"^\t *(\w+) \((.*)\)$", stack, re.M) for stack in text.split("\n\n")[:-1]]
    whole = [any(place(path, int(ip, 16)) in ends for ip, path in stack[-3:]) for stack in stacks]
    return sum(whole) / len(whole)


@benchmark("complete-stacks", by_default=False)
def complete_stacks(bench: Bench) -> None:
    """The share of stacks that reach their thread's first frame."""
    options = ["--timer-interval", 1000 / HERTZ]
    for name, real in list(REAL_PROGRAMS.items())[: 1 if bench.quick else None]:
        need(real.tool)
        command = real.prepare(bench.directory)
        with Unspool(bench.directory) as unspool:
            session = unspool.collect(*command, options=options)
        share, uses = complete_share(session)
        goal = 100 * (1 - real.goal)
        bench.row(f"{name}: not complete, of {uses:,} stacks", 100 * (1 - share), "%", goal)
        for mode in ["dwarf", "fp"]:
            share = perf_share(bench.directory, command, mode, first_frames(session))
            bench.row(f"{name}: not complete, perf {mode}", 100 * (1 - share), "%")


def attach_to_clang(directory: Path) -> Figures:
    """A glance, timed until its stacks are in the database with names; then a longer look."""
    (directory / "long.cpp").write_text(LONG_COMPILATION)
    with Unspool(directory) as unspool:
        clang = unspool.spawn(need("clang++"), "-O2", "-c", "long.cpp")
        wait_until(lambda: cpu_ns([clang.pid]) > 200 * MS, "clang to get going")
        start = time.monotonic_ns()
        glance = unspool.attach(clang.pid, options=["--duration", 0.1]).finish()
        first_ns = time.monotonic_ns() - start
        if {sample.status for sample in glance.samples_in("clang::ParseAST")} != {"complete"}:
            raise RuntimeError("the first stacks are missing or not complete")
        collector = unspool.attach(clang.pid, options=OFTEN)
        time.sleep(2)
        resident = peak_resident_bytes([collector.pid, *descendants(collector.pid)])
        collector.stop()
    return {"first_ns": first_ns, "resident": resident}


@benchmark("large-attach")
def large_attach(bench: Bench) -> None:
    """Attaching to clang, which has over 100 MB of code."""
    rounds = bench.rounds({"unspool": lambda: attach_to_clang(bench.directory)}, seconds=0)
    first = rounds.value("unspool", "first_ns", 1e6)
    bench.row("from the command to complete, named stacks", first, "ms", 1000)
    bench.row("the collector's peak memory", rounds.value("unspool", "resident", 1e6), "MB", 300)

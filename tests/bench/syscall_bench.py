"""The cost of a syscall that does not block."""

import subprocess
from functools import partial

from bench import tracers
from bench.framework import Bench, Unavailable, benchmark
from bench.measure import compare, measure
from bench.workloads import loop
from support.paths import IN_GUEST, ROOT

COUNTING = "unspool --osrt-event syscall"


def counting() -> tracers.Tracer:
    return tracers.unspool("--osrt-event", "syscall")


@benchmark("syscall")
def syscall(bench: Bench) -> None:
    """Time added to getppid()."""
    many, few = loop("syscalls", bench.size(500_000)), loop("syscalls", bench.size(3000))
    runs = {
        "none": (many, tracers.NONE),
        "unspool": (many, tracers.unspool()),
        COUNTING: (many, counting()),
        "strace -c": (few, tracers.STRACE),
    }
    variants = {name: partial(measure, *run, bench.directory / "run") for name, run in runs.items()}
    rounds = bench.rounds(variants, seconds=15)
    bench.row("untraced", rounds.value("none", "ps", 1000), "ns")
    for name in list(runs)[1:]:
        bench.row(f"{name} adds", rounds.added(name, "ps", unit=1000), "ns")
    bench.row(f"{COUNTING} / strace", rounds.added_ratio(COUNTING, "strace -c", "ps"), "", 0.01)


def run_in_guest(bench: Bench, name: str) -> None:
    script = 'mount -t tracefs none /sys/kernel/tracing && PYTHONPATH=tests python3 -m bench "$@"'
    words = [name, "--quick"] if bench.quick else [name]
    command = [f"{ROOT}/scripts/guest", "sh", "-c", script, "sh", *words]
    bench.note("in a Linux 6.1 guest, for its tracefs; if emulated, only a hint")
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    for line in output.partition("|---|\n")[2].splitlines():
        bench.print(line.removesuffix(" |"), [])


@benchmark("syscall-peers")
def syscall_peers(bench: Bench) -> None:
    """Counting every syscall, beside the peers that need tracefs."""
    if not tracers.has_tracefs():
        if IN_GUEST:
            raise Unavailable("no tracefs")
        run_in_guest(bench, "syscall-peers")
        return
    peers = {"perf trace -s": tracers.PERF_TRACE, "syscount -L": tracers.SYSCOUNT}
    workload = loop("syscalls", bench.size(20_000 if IN_GUEST else 300_000))
    rounds = compare(bench, workload, {COUNTING: counting(), **peers}, seconds=20, at_least=2)
    for name in [COUNTING, *peers]:
        bench.row(f"{name} adds", rounds.added(name, "ps", unit=1000), "ns")
    for name, goal in zip(peers, [0.5, 1]):
        bench.row(f"{COUNTING} / {name}", rounds.added_ratio(COUNTING, name, "ps"), "", goal)

"""The cost of a context switch."""

import json
import subprocess

from bench import tracers
from bench.framework import Bench, benchmark
from bench.measure import compare, measure
from bench.workloads import loop
from support.paths import UNSPOOL


@benchmark("switch")
def switch(bench: Bench) -> None:
    """Time added to a context switch, in a pipe ping-pong on one CPU."""
    workload = loop("switches", bench.size(60_000))
    ours = {
        "floor": tracers.floor(),
        "unspool": tracers.unspool(),
        "bystander": tracers.unspool_elsewhere(),
    }
    close = compare(bench, workload, ours, seconds=30)
    bench.row("untraced", close.value("none", "ps", 1000), "ns")
    for name, what, base, goal in [
        ("floor", "the floor adds: empty programs on the same hooks", "none", None),
        ("unspool", "unspool adds", "none", None),
        ("unspool", "unspool, above the floor", "floor", 150),
        ("bystander", "a process that is not traced, above the floor", "floor", 30),
    ]:
        bench.row(what, close.added(name, "ps", base, 1000), "ns", goal)

    peers = tracers.WAIT_PEERS | {
        "perf record --switch-events": tracers.PERF_SWITCH_EVENTS,
        "bpftrace": tracers.BPFTRACE,
        "uftrace": tracers.UFTRACE,
    }
    wide = compare(bench, workload, {"unspool": tracers.unspool(), **peers}, seconds=25)
    for name, peer in peers.items():
        bench.row(f"{name} adds ({peer.gives})", wide.added(name, "ps", unit=1000), "ns")
    perf = "perf record -g -e cs"
    best = min([*tracers.WAIT_PEERS, "bpftrace"], key=lambda name: wide.added(name, "ps").median)
    bench.row(f"unspool / {perf}", wide.added_ratio("unspool", perf, "ps"), "", 1 / 4)
    what = f"unspool / the best peer with stacks, {best}"
    bench.row(what, wide.added_ratio("unspool", best, "ps"), "", 1 / 8)


@benchmark("fallbacks")
def fallbacks(bench: Bench) -> None:
    """The same ping-pong, with every fallback for older kernels forced."""
    perf = "perf record -g -e cs"
    ours = {"unspool": tracers.unspool(), "fallbacks": tracers.unspool_with_fallbacks()}
    workload = loop("switches", bench.size(60_000))
    result = compare(bench, workload, {**ours, perf: tracers.PERF_SWITCHES}, seconds=25)
    for name in [*ours, perf]:
        bench.row(f"{name} adds", result.added(name, "ps", unit=1000), "ns")
    bench.row(
        f"with the fallbacks / {perf}", result.added_ratio("fallbacks", perf, "ps"), "", 1 / 3
    )


@benchmark("sched")
def sched(bench: Bench) -> None:
    """`--trace sched` on a ping-pong on each of two CPUs."""
    switches = bench.size(400_000)
    directory = bench.directory / "run"
    tracer = tracers.unspool("--trace", "sched")
    figures = measure(loop("switches_on_two_cpus", switches), tracer, directory)
    query = [str(UNSPOOL), "query", str(*directory.iterdir()), "--format=json"]
    [lost] = json.loads(subprocess.check_output([*query, "SELECT total(count) AS n FROM losses"]))
    bench.row("switches a second", 2 * switches / figures["wall_ns"] * 1e9)
    bench.row("size of raw/, for each switch", figures["bytes"] / (2 * switches), "bytes")
    bench.row("events lost", lost["n"], "", 0)

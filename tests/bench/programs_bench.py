"""How much real programs are slowed, with default options.

Most runs take a second or more, and include the reading of its modules, which is done once.
"""

from collections.abc import Callable
from functools import partial

from bench import tracers, workloads
from bench.estimate import Rounds
from bench.framework import Bench, benchmark
from bench.measure import Workload, compare, measure, side_by_side


def beside_peers(
    bench: Bench,
    workload: Workload,
    seconds: float,
    goal: float | None = None,
    key: str = "wall_ns",
    peers: dict[str, tracers.Tracer] = tracers.WAIT_PEERS,
) -> Rounds:
    rounds = compare(bench, workload, {"unspool": tracers.unspool(), **peers}, seconds)
    bench.row("untraced", rounds.value("none", "wall_ns", 1e6), "ms")
    bench.row("slowed by unspool", rounds.percent_added("unspool", key), "%", goal)
    for name in peers:
        bench.row(f"slowed by {name}", rounds.percent_added(name, key), "%")
        bench.row(
            f"under unspool, against {name}", rounds.percent_added("unspool", key, name), "%", 0
        )
    added = rounds.percent_added("unspool", "busy_ns")
    bench.row("CPU time added by unspool, the collector's included", added, "%")
    return rounds


@benchmark("pigz")
def pigz(bench: Bench) -> None:
    """pigz -p2."""
    short = workloads.pigz(bench.directory, bench.size(75))
    rounds = compare(bench, short, {"unspool": tracers.unspool()}, seconds=50)
    bench.row("untraced, CPU time", rounds.value("none", "cpu_ns", 1e6), "ms")
    bench.row("slowed by unspool", rounds.percent_added("unspool", "wall_ns"), "%", 1)
    bench.row("CPU time added to pigz itself", rounds.percent_added("unspool", "cpu_ns"), "%")
    added = rounds.percent_added("unspool", "busy_ns")
    bench.row("the same with the collector's, which reads each module once", added, "%", 1)
    fixed = rounds.each(lambda r: (r["unspool"]["total_ns"] - r["unspool"]["busy_ns"]) / 1e6)
    bench.row("CPU time to start and to finish", fixed, "ms")

    longer = workloads.pigz(bench.directory, bench.size(400))
    run = measure(longer, tracers.unspool(), bench.directory / "run")
    share = 100 * run["tracer_ns"] / run["cpu_ns"]
    bench.row(f"the collector's CPU time, in a run of {run['wall_ns'] / 1e9:.0f} s", share, "%")
    bench.row("the collector's peak memory", run["resident"] / 1e6, "MB", 100)
    bench.row("its BPF maps, at their largest", run["maps"] / 1e6, "MB")


@benchmark("uncontended")
def uncontended(bench: Bench) -> None:
    """A loop that takes and releases a free mutex."""
    workload = workloads.loop("uncontended", bench.size(60_000_000))
    rounds = compare(bench, workload, {"unspool": tracers.unspool()}, seconds=30)
    bench.row("untraced", rounds.value("none", "ps", 1000), "ns")
    bench.row("slowed by unspool", rounds.percent_added("unspool", "wall_ns"), "%", 1)


@benchmark("mutex")
def mutex(bench: Bench) -> None:
    """sysbench mutex, 8 threads on one lock."""
    options = ["--threads=8", "--mutex-num=1", f"--mutex-locks={bench.size(450_000)}"]
    beside_peers(bench, workloads.sysbench("mutex", *options, "--mutex-loops=1000"), 50, goal=5)


@benchmark("threads")
def threads(bench: Bench) -> None:
    """sysbench threads, 8 threads."""
    options = ["--threads=8", f"--events={bench.size(1200)}"]
    beside_peers(bench, workloads.sysbench("threads", *options), 25)


@benchmark("many-threads")
def many_threads(bench: Bench) -> None:
    """2,000 threads that meet at a barrier ten times."""
    beside_peers(bench, workloads.loop("many_threads", bench.size(2000)), 15)


@benchmark("build")
def build(bench: Bench) -> None:
    """make -j2, which offcputime cannot follow."""
    peers = {"perf record -g -e cs": tracers.PERF_SWITCHES}
    beside_peers(bench, workloads.build(bench.size(40)), 60, goal=3, peers=peers)


@benchmark("redis")
def redis(bench: Bench) -> None:
    """redis-server, under redis-benchmark on loopback."""
    rounds = beside_peers(bench, workloads.redis(bench.size(120_000)), 50, goal=3, key="request_ns")
    bench.row("99th percentile, untraced", rounds.value("none", "p99_ns", 1000), "us")
    for name in ["unspool", *tracers.WAIT_PEERS]:
        bench.row(f"added to it by {name}", rounds.added(name, "p99_ns", unit=1000), "us")


@benchmark("cpu-time")
def cpu_time(bench: Bench) -> None:
    """CPU time added, with a traced and an untraced copy taking turns on one CPU."""
    workloads.text_file(bench.directory)
    makers: list[tuple[str, Callable[[], Workload], float]] = [
        ("pigz", partial(workloads.pigz, bench.directory, bench.size(50)), 1),
        ("redis", partial(workloads.redis, bench.size(120_000)), 3),
        ("the build", partial(workloads.build, bench.size(40)), 3),
    ]
    for name, make, goal in makers:
        rounds = side_by_side(bench, make, tracers.unspool(), 8)
        bench.row(f"to {name} itself", rounds.percent_added("traced", "cpu_ns"), "%", goal)
        bench.row("  with the collector's", rounds.percent_added("traced", "busy_ns"), "%")

"""The cost of a range, and how many marks a second are kept."""

from functools import partial

from bench import tracers
from bench.estimate import Figures
from bench.framework import Bench, benchmark
from bench.measure import Workload, measure
from support.marks import MARKS, client
from support.paths import UNSPOOL
from support.process import Process

WITHOUT_INPUT = 'exec "$0" "$@" </dev/null'
RATE = 2_000_000
COLLECT = [UNSPOOL, "collect", "--type=none", *MARKS]


def probed(bench: Bench, ranges: int) -> Figures:
    """An attach, which takes a uprobe at each start and end."""
    with Process(client("marked"), "range_loop", ranges).wait_ready() as app:
        with Process(*COLLECT, "-p", app.pid, cwd=bench.directory) as collector:
            collector.wait_for("Profiling started")
            app.wait()
            collector.wait()
        return dict(app.truth)


@benchmark("range")
def range_cost(bench: Bench) -> None:
    """CPU time of an mstx range, start and end, in a loop that does nothing else."""

    def run(kind: str, ranges: int, tracer: tracers.Tracer) -> Figures:
        workload = Workload(
            ["sh", "-c", WITHOUT_INPUT, client("marked", kind), "range_loop", bench.size(ranges)]
        )
        return measure(workload, tracer, bench.directory / "run")

    rounds = bench.rounds(
        {
            "idle": partial(run, "our header", 100_000_000, tracers.NONE),
            "library": partial(run, "our library", 30_000_000, tracers.NONE),
            "recorded": partial(run, "our header", 1_000_000, tracers.unspool(*MARKS)),
            "probed": partial(probed, bench, bench.size(20_000)),
        },
        seconds=15,
    )
    bench.row("inlined, no tool", rounds.value("idle", "ps", 1000), "ns", 2)
    bench.row("through the library, no tool", rounds.value("library", "ps", 1000), "ns")
    bench.row("recorded", rounds.value("recorded", "ps", 1000), "ns", 100)
    bench.row("a uprobe pair, on attach", rounds.value("probed", "ps", 1000), "ns")
    bench.row("recorded / a uprobe pair", rounds.ratio("recorded", "probed", "ps"))


@benchmark("marks")
def mark_rate(bench: Bench) -> None:
    """2 million marks a second for 5 seconds, counted in the session's database."""
    made = bench.size(5 * RATE)
    app = [client("marked"), "mark_loop", made, RATE]
    with Process(*COLLECT, *app, cwd=bench.directory) as collector:
        if collector.wait() != 0:
            raise RuntimeError(f"failed: {collector}")
    count = [UNSPOOL, "query", "SELECT 'kept=' || count(*) FROM mark", "--format=csv"]
    with Process(*count, cwd=bench.directory) as query:
        if query.wait(timeout=600) != 0:
            raise RuntimeError(f"failed: {query}")
    bench.row("marks made", 1000 * made / collector.truth["loop_ns"], "million/s")
    bench.row(f"lost of {made:,}", made - query.truth["kept"], "", 0)

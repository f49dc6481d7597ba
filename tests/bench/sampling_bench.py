"""CPU samples: what a stack costs, how much is written, and how soon the report comes."""

from functools import partial

from bench import tracers, workloads
from bench.estimate import Figures, Rounds
from bench.framework import Bench, benchmark
from bench.measure import Workload, measure, time_command
from support.paths import UNSPOOL

PERF = "perf record -z --call-graph dwarf"


def record_and_report(bench: Bench, workload: Workload, hertz: int, seconds: float) -> Rounds:
    """Adds report_ns, from the workload's end to a symbolized report, and report_cpu_ns."""

    def run(tracer: tracers.Tracer, *report: object) -> Figures:
        figures = measure(workload, tracer, bench.directory / "run")
        timed = time_command(*report, directory=bench.directory / "run")
        report_ns = figures["finish_ns"] + timed["wall_ns"]
        return figures | {"report_ns": report_ns, "report_cpu_ns": timed["cpu_ns"]}

    ours = tracers.unspool("--timer-interval", 1000 / hertz)
    variants = {
        "unspool": partial(run, ours, UNSPOOL, "report", "--view", "functions"),
        PERF: partial(run, tracers.perf_dwarf(hertz), "perf", "report", "--stdio"),
    }
    return bench.rounds(variants, seconds, at_least=1)


def time_to_report(bench: Bench, rounds: Rounds, goal: float) -> None:
    for name in ["unspool", PERF]:
        bench.row(f"from the end to a report, {name}", rounds.value(name, "report_ns", 1e6), "ms")
    bench.row("unspool / perf", rounds.ratio("unspool", PERF, "report_ns"), "", goal)


@benchmark("size")
def size(bench: Bench) -> None:
    """20 seconds of pigz -p2, sampled at 1 kHz."""
    trial = measure(workloads.pigz(bench.directory, 30), tracers.NONE, bench.directory / "run")
    megabytes = int(30 * 20e9 / trial["wall_ns"])
    workload = workloads.pigz(bench.directory, bench.size(megabytes))
    rounds = record_and_report(bench, workload, 1000, seconds=0)
    for name in ["unspool", PERF]:
        bench.row(f"written by {name}", rounds.value(name, "bytes", 1000), "kB")
    bench.row("unspool / perf", rounds.ratio("unspool", PERF, "bytes"), "", 0.1)
    time_to_report(bench, rounds, goal=1)


@benchmark("stack-cost")
def stack_cost(bench: Bench) -> None:
    """What a sample takes from a loop that times its own interruptions."""
    key, directory = "lost_ns_per_ms", bench.directory / "run"
    shallow, deep = (workloads.loop("deep", frames, bench.size(400)) for frames in [30, 1000])
    each_ms = tracers.unspool("--timer-interval", 1)
    runs = {
        "none": (shallow, tracers.NONE),
        "default": (shallow, tracers.unspool()),
        "default deep": (deep, tracers.unspool()),
        "30 frames": (shallow, each_ms),
        "1000 frames": (deep, each_ms),
        "30 frames, perf dwarf": (shallow, tracers.perf_dwarf(1000)),
        "30 frames, perf fp": (shallow, tracers.perf("-e", "cpu-clock", "-F", 1000, "-g")),
    }
    rounds = bench.rounds({n: partial(measure, *run, directory) for n, run in runs.items()}, 22)
    bench.row("slowed by default, 30 frames", rounds.added("default", key, unit=1e4), "%")
    bench.row("slowed by default, 1000 frames", rounds.added("default deep", key, unit=1e4), "%")
    for name in list(runs)[3:]:
        bench.row(
            f"one sample, with its interrupt: {name}", rounds.added(name, key, unit=1e3), "us"
        )
    bench.row(
        "the walk, for each frame", rounds.added("1000 frames", key, "30 frames", 970), "ns", 50
    )

    background = rounds.value("none", key).median

    def cpu_us(milliseconds: int) -> dict[str, float]:
        """All that recording at 5 kHz and reporting take, inside the loop and outside it."""
        workload = workloads.loop("deep", 30, milliseconds)
        [run] = record_and_report(bench, workload, 5000, seconds=0).rounds
        inside = {name: (run[name][key] - background) * milliseconds for name in run}
        outside = {n: f["total_ns"] - f["cpu_ns"] + f["report_cpu_ns"] for n, f in run.items()}
        return {name: (inside[name] + outside[name]) / 1000 for name in run}

    few, many = bench.size(400), bench.size(10_400)
    short, long = cpu_us(few), cpu_us(many)
    cost = {name: (long[name] - short[name]) / (5 * (many - few)) for name in long}
    for name in cost:
        bench.row(f"a run of {5 * few:,} samples, all CPU time: {name}", short[name] / 1000, "ms")
        bench.row(f"each further sample, through to its names: {name}", cost[name], "us")
    bench.row("unspool / perf", cost["unspool"] / cost[PERF], "", 0.2)


@benchmark("large-report", by_default=False)
def large_report(bench: Bench) -> None:
    """From the end of a run to its report, at 500,000 samples of 30 frames."""
    workload = workloads.loop("deep_on_two_threads", 30, bench.size(50_000))
    time_to_report(bench, record_and_report(bench, workload, 5000, seconds=0), goal=0.2)

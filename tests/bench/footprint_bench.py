"""What the collector costs by itself: its start, and its memory over time."""

from functools import partial

from bench import tracers
from bench.framework import Bench, benchmark
from bench.measure import measure, time_command
from bench.workloads import loop
from support.paths import UNSPOOL


@benchmark("start")
def start(bench: Bench) -> None:
    """Wrapping `true`, from start to finish."""
    perf = "perf record --no-bpf-event -B -N"
    commands: dict[str, list[object]] = {
        "unspool collect": [UNSPOOL, "collect"],
        "unspool collect --type none": [UNSPOOL, "collect", "--type", "none"],
        perf: [*perf.split(), "-o", "perf.data"],
    }
    variants = {
        name: partial(time_command, *command, "true", directory=bench.directory)
        for name, command in commands.items()
    }
    rounds = bench.rounds(variants, seconds=8)
    for name in commands:
        bench.row(name, rounds.value(name, "wall_ns", 1e6), "ms")
    for name in list(commands)[:2]:
        bench.row(f"{name} / perf", rounds.ratio(name, perf, "wall_ns"), "", 1)


@benchmark("memory")
def memory(bench: Bench) -> None:
    """The collector's peak memory, while short processes and threads come and go."""
    peaks = []
    for count in [bench.size(2000), bench.size(20_000)]:
        run = measure(loop("come_and_go", count), tracers.unspool(), bench.directory / "run")
        peaks.append(run["resident"])
        bench.row(f"{count:,} of them, in {run['wall_ns'] / 1e9:.1f} s", peaks[-1] / 1e6, "MB")
    bench.row("growth", 100 * (peaks[1] / peaks[0] - 1), "%", 10)

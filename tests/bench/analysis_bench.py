"""Importing a large trace, analysing a job of many ranks, and following a long chain of waits."""

import json
import math
import os
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from bench.estimate import Figures
from bench.framework import Bench, benchmark
from support.paths import UNSPOOL
from support.programs import program
from support.traces import training, write_trace

MB = 10**6
EVENTS = """
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op{kind}", "pid": 1102, "tid": 1102,
    "ts": {ts}.125, "dur": 63.813,
    "args": {{
      "External id": {i}, "Sequence number": {i}, "Fwd thread id": 1, "Ev Idx": {i},
      "Input Dims": [[32, 64, 56, 56], [64], []], "Input type": ["float", "float", "Scalar"]
    }}
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1102, "tid": 1102,
    "ts": {ts}.25, "dur": 11.768,
    "args": {{
      "External id": {i}, "cbid": 211, "correlation": {i}
    }}
  }},
  {{
    "ph": "s", "id": {i}, "pid": 1102, "tid": 1102, "ts": {ts}.25, "cat": "ac2g", "name": "ac2g"
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "void at::native::elementwise<{kind}, float>(int, float*)",
    "pid": 0, "tid": 7, "ts": {ts}.875, "dur": 41.5,
    "args": {{
      "External id": {i}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {i},
      "registers per thread": 18, "shared memory": 0, "blocks per SM": 19.6, "warps per SM": 78.4,
      "grid": [1568, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 100
    }}
  }},
  {{
    "ph": "f", "id": {i}, "pid": 0, "tid": 7, "ts": {ts}.875, "cat": "ac2g", "name": "ac2g"
  }},"""


def run(*command: object) -> Figures:
    start = time.monotonic_ns()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(f"{command} failed")
    return {"wall_ns": time.monotonic_ns() - start, "resident": usage.ru_maxrss * 1024}


def write_large_trace(path: Path, size: int) -> None:
    """The events of a kernel launch, laid out as PyTorch does, over and over."""
    with path.open("w") as file:
        written = file.write('{"traceEvents": [')
        i = 0
        while written < size:
            written += file.write(EVENTS.format(i=i, ts=1712195495519689 + 70 * i, kind=i % 97))
            i += 1
        file.write(json.dumps({"ph": "M", "name": "end"}) + "]}")


@benchmark("import")
def import_trace(bench: Bench) -> None:
    """Importing a trace of 1 GB, beside Python's json.load, which needs about 5 GB for it."""
    trace = bench.directory / "trace.json"
    write_large_trace(trace, bench.size(1000 * MB))
    load = "import json, os, sys; held = json.load(open(sys.argv[1])); os._exit(0)"
    variants = {
        "unspool query": partial(run, UNSPOOL, "query", trace, "SELECT count(*) FROM mark"),
        "json.load": partial(run, sys.executable, "-c", load, trace),
    }
    rounds = bench.rounds(variants, seconds=0, at_least=1)
    for name in variants:
        bench.row(
            f"{name}, {trace.stat().st_size // MB} MB", rounds.value(name, "wall_ns", 1e9), "s"
        )
    bench.row("unspool / json.load", rounds.ratio("unspool query", "json.load", "wall_ns"), "", 1)
    bench.row("unspool's peak memory", rounds.value("unspool query", "resident", MB), "MB", 300)


@benchmark("ranks")
def many_ranks(bench: Bench) -> None:
    """Every recipe of `cluster`, on ranks that each have a trace of 200 steps."""
    events = training(200, wait_us=1000)
    per_rank = []
    for count in [bench.size(256), bench.size(1024)]:
        job = bench.directory / str(count)
        for rank in range(count):
            write_trace(job / f"{rank}.json", events, distributedInfo={"rank": rank})
        figures = run(UNSPOOL, "cluster", "-d", job, "--timeline", "off")
        per_rank.append(figures["wall_ns"] / count)
        bench.row(f"{count:,} ranks", figures["wall_ns"] / 1e9, "s")
        bench.row(f"{count:,} ranks, peak memory", figures["resident"] / MB, "MB", 1000)
    bench.row("time for a rank, at four times as many", per_rank[1] / per_rank[0], "x", 1.25)


@benchmark("causes")
def long_chain(bench: Bench) -> None:
    """Deriving the causes of threads that each wait for the one before."""
    per_thread = []
    for count in [bench.size(500), bench.size(2000), bench.size(8000)]:
        job = bench.directory / str(count)
        run(UNSPOOL, "collect", "-q", "--type=none", "-o", job, program("causes"), "chain", count)
        steps = subprocess.run(
            [UNSPOOL, "report", job],
            env={"UNSPOOL_TIME_STEPS": "1"},
            capture_output=True,
            text=True,
            check=True,
        )
        ms = float(re.findall(r"([\d.]+) ms +causes", steps.stderr)[0])
        per_thread.append(ms / (count * math.log(count)))
        bench.row(f"{count:,} threads in one chain", ms, "ms")
    bench.row("time over n log n, at four times as many", per_thread[1] / per_thread[0], "x", 1.25)
    bench.row("and at sixteen times", per_thread[2] / per_thread[0], "x", 1.25)

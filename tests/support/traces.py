"""Writes Chrome traces whose truth is known, and reads what the analysis commands write."""

import json
from pathlib import Path
from typing import Any

from support.product import Unspool
from support.session import Session

Event = dict[str, Any]
HOST, DEVICE = 100, 0


def span(name: str, start_us: float, length_us: float, cat: str = "", **more: Any) -> Event:
    event = {"ph": "X", "name": name, "ts": start_us, "dur": length_us, "pid": HOST, "tid": HOST}
    return event | ({"cat": cat} if cat else {}) | more


def kernel(name: str, start_us: float, length_us: float) -> Event:
    return span(name, start_us, length_us, "kernel", pid=DEVICE, tid=7)


def write_trace(path: Path, events: list[Event], **properties: Any) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(properties | {"traceEvents": events}))
    return path


def training(
    steps: int = 6,
    *,
    start_us: int = 10**12,
    load_us: int = 100,
    gemm_us: int = 8000,
    wait_us: int = 0,
    gap_us: int = 0,
) -> list[Event]:
    """Steps that load a batch, run a kernel, and may then wait for peers or leave a gap."""
    events = []
    length = load_us + gemm_us + wait_us + gap_us
    for step in range(steps):
        at = start_us + step * length
        events += [
            span(f"ProfilerStep#{step + 1}", at, length, "user_annotation"),
            span("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", at, load_us),
            span("aten::mm", at + load_us, 50, "cpu_op", args={"Input Dims": [[step % 2, 8]]}),
            span("cudaLaunchKernel", at + load_us + 10, 20, "cuda_runtime"),
            kernel("gemm", at + load_us, gemm_us),
        ]
        if wait_us:
            events.append(kernel("ncclKernel_AllReduce", at + load_us + gemm_us, wait_us))
    return events


def own_findings(unspool: Unspool, source: object, *options: object) -> list[dict[str, Any]]:
    """The advisor's findings, but for those that the machine's load brings."""
    unspool.run("advisor", "all", "-d", source, "-o", "advice", *options)
    findings = json.loads((unspool.directory / "advice/advisor.json").read_text())["findings"]
    return [finding for finding in findings if finding["rule"] != "cpu-competition"]


def advise(unspool: Unspool, source: object, *options: object) -> dict[str, Any]:
    """The costliest of its own findings of each rule, costliest first."""
    found: dict[str, Any] = {}
    for finding in own_findings(unspool, source, *options):
        found.setdefault(finding["rule"], finding)
    return found


def compare(
    unspool: Unspool, new: object, base: object, *options: object, status: int | None = 0
) -> dict[str, Any]:
    run = unspool.run("compare", "-d", new, "-bp", base, "-o", "diff", *options, status=status)
    result = json.loads((unspool.directory / "diff/compare.json").read_text())
    return dict(result, stdout=run.stdout, status=run.wait())


def cluster(unspool: Unspool, job: object, *options: object) -> Session:
    """The resulting database, with what the command printed."""
    run = unspool.run("cluster", "-d", job, "-o", "result", *options)
    database = unspool.directory / "result/cluster_analysis_output/cluster_analysis.db"
    return Session(database, run.stdout, run.stderr)

"""Exports of a large run: their memory, how their time grows, and the page's size and speed."""

import os
import subprocess
import time
from pathlib import Path

from bench.estimate import Estimate
from bench.framework import Bench, benchmark, need
from support.browser import Browser
from support.paths import UNSPOOL
from support.session import Session
from support.synthetic import EVENTS_A_CYCLE, synthetic

FORMATS = ["html", "perfetto", "json", "pprof", "folded", "flamegraph", "csv", "db"]
THREADS = 1000


def export(session: Session, name: str, path: Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    # A child's peak starts from its parent's, so a small parent comes between.
    peak = path.with_suffix(".peak")
    command = [need("time"), "-f%M", "-o", peak, UNSPOOL, "export", session.path, "--format", name]
    os.sync()
    start = time.monotonic()
    subprocess.run([*map(str, command), "-o", str(path)], check=True, capture_output=True)
    return time.monotonic() - start, int(peak.read_text()) * 1024 / 1e6


def measure_page(bench: Bench, session: Session, page: Path) -> None:
    need("chromedriver")
    bench.row("page: size", page.stat().st_size / 1e6, "MB", 20)
    seconds = []
    with Browser() as browser:
        for _ in range(5):
            browser.driver.get("about:blank")
            browser.open(page)
            painted = (
                "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
            )
            seconds.append(browser.driver.execute_async_script(painted) / 1000)
        shown = sum(browser.division().values())
        summarises = browser.find("#summarised").is_displayed()
    true_ns = session.value("SELECT sum(end_ns - start_ns) FROM threads")
    bench.row("page: drawn and usable after", Estimate.of(seconds), "s", 2)
    bench.row("page: error of its total", abs(shown - true_ns), "ns", 0)
    bench.note(f"page: {'says' if summarises else 'DOES NOT SAY'} that it summarises")


@benchmark("export", by_default=False)
def exports(bench: Bench) -> None:
    """Exporting 1,000 threads and 5 million events, and a tenth of them."""
    cycles = bench.size(round(5_000_000 / THREADS / EVENTS_A_CYCLE))
    small, large = (
        synthetic(bench.directory / f"{count}.db", THREADS, count, stacks=5000)
        for count in [cycles // 10, cycles]
    )
    for name in FORMATS:
        path = bench.directory / f"export.{name}"
        small_seconds, _ = export(small, name, path)
        seconds, peak = export(large, name, path)
        bench.row(f"{name}: peak memory", peak, "MB", 300)
        bench.row(f"{name}: {seconds:.1f} s, against a tenth", seconds / small_seconds, "times", 12)
        if name == "html":
            measure_page(bench, large, path)
        path.unlink()

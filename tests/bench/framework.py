"""Registers benchmarks, runs their variants in paired rounds, and prints their rows."""

import random
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bench.estimate import Estimate, Figures, Rounds


class Unavailable(Exception):
    """This machine cannot make a measurement; the message says why."""


def need(command: str) -> str:
    path = shutil.which(command) or shutil.which(command, path="/usr/sbin")
    if not path:
        raise Unavailable(f"{command} is not installed")
    return path


class Bench:
    """Given to each benchmark. `directory` is empty, and is removed afterwards."""

    def __init__(self, directory: Path, quick: bool):
        self.directory = directory
        self.quick = quick
        self.lines: list[str] = []

    def size(self, full: int) -> int:
        """How much work to do: a twentieth in quick mode, which only shows that all runs."""
        return max(full // 20, 1) if self.quick else full

    def rounds(
        self, variants: Mapping[str, Callable[[], Figures]], seconds: float, at_least: int = 3
    ) -> Rounds:
        """Runs all variants once a round, in a new order each time, for about this long."""
        if self.quick:
            seconds, at_least = 0, 1
        shuffler = random.Random(0)
        results: list[dict[str, Figures]] = []
        start = time.monotonic()
        while len(results) < at_least or (
            (time.monotonic() - start) * (1 + 1 / len(results)) < seconds
        ):
            order = shuffler.sample(list(variants), len(variants))
            results.append({name: variants[name]() for name in order})
        return Rounds(results)

    def row(
        self, what: str, result: Estimate | float, unit: str = "", at_most: float | None = None
    ) -> None:
        """Prints a result. `at_most` is its goal, in the same unit."""
        if not isinstance(result, Estimate):
            result = Estimate.of([result])
        remarks = ["inside the noise"] if result.spans(0) else []
        if at_most is not None:
            verdict = "met" if result.median <= at_most else "MISSED"
            doubt = ", but the spread includes it" if result.spans(at_most) else ""
            remarks.append(f"goal {at_most:g}: {verdict}{doubt}")
        self.print(f"| {what:<58} | {f'{result} {unit}':<30} | {result.rounds:>3} | ", remarks)

    def note(self, text: str) -> None:
        self.print(f"| {text:<58} | {'':<30} |     | ", [])

    def print(self, start: str, remarks: list[str]) -> None:
        self.lines.append(f"{start}{'; '.join(remarks)} |")
        print(self.lines[-1], flush=True)


Benchmark = Callable[[Bench], None]
BENCHMARKS: dict[str, Benchmark] = {}
ONLY_BY_NAME: set[str] = set()


def benchmark(name: str, by_default: bool = True) -> Callable[[Benchmark], Benchmark]:
    """Registers a function, whose docstring's first line is the title of its table."""

    def register(function: Benchmark) -> Benchmark:
        BENCHMARKS[name] = function
        if not by_default:
            ONLY_BY_NAME.add(name)
        return function

    return register

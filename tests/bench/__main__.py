"""Runs the benchmarks, and prints their tables as Markdown, also into build/bench.md."""

import argparse
import importlib
import os
import platform
import sys
import tempfile
import time
import traceback
from pathlib import Path

from bench.framework import BENCHMARKS, ONLY_BY_NAME, Bench, Unavailable
from support.paths import BUILD

HEADER = "| What | Median (90% interval) | Rounds | Remarks |\n|---|---|---|---|"


def title(name: str) -> str:
    return f"{name}: {(BENCHMARKS[name].__doc__ or '').splitlines()[0]}"


def run(name: str, quick: bool) -> tuple[str, bool]:
    """Returns the benchmark's section of the results, and whether it ran without a fault."""
    heading = f"\n## {title(name)}\n\n{HEADER}"
    print(heading, flush=True)
    start, sound = time.monotonic(), True
    with tempfile.TemporaryDirectory(prefix="bench-") as directory:
        bench = Bench(Path(directory), quick)
        try:
            BENCHMARKS[name](bench)
        except Unavailable as reason:
            bench.note(f"not measured: {reason}")
        except Exception:
            traceback.print_exc()
            bench.note("FAILED")
            sound = False
    print(f"({time.monotonic() - start:.0f} s)", file=sys.stderr)
    return "\n".join([heading, *bench.lines]), sound


def main() -> int:
    for path in sorted(Path(__file__).parent.glob("*_bench.py")):
        importlib.import_module(f"bench.{path.stem}")

    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="benchmarks to run; `list` shows them")
    parser.add_argument("--quick", action="store_true", help="one small round: no real figures")
    options = parser.parse_args()
    if options.names == ["list"] or set(options.names) - set(BENCHMARKS):
        for name in BENCHMARKS:
            print(title(name), "Runs only by name." if name in ONLY_BY_NAME else "")
        return 0 if options.names == ["list"] else 2
    if os.geteuid() != 0:
        parser.error("the tracers need root; run `sudo make bench`")

    machine = f"Linux {platform.release()} on {platform.machine()}, {os.cpu_count()} CPUs."
    print(machine)
    names = options.names or [name for name in BENCHMARKS if name not in ONLY_BY_NAME]
    sections, sound = zip(*(run(name, options.quick) for name in names))
    (BUILD / "bench.md").write_text("\n".join([machine, *sections]) + "\n")
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())

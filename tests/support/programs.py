"""Compiles the workloads in tests/programs on demand."""

import hashlib
import os
import platform
import subprocess
from collections.abc import Sequence
from pathlib import Path

from support.paths import BUILD, PROGRAMS, ROOT

COMPILERS = {".c": "gcc", ".cpp": "g++", ".cc": "g++", ".S": "gcc"}
COMMON_FLAGS = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}", f"-I{ROOT}/include"]


def find_source(name: str) -> Path:
    for suffix in ["", *COMPILERS]:
        if (source := PROGRAMS / (name + suffix)).is_file():
            return source
    raise FileNotFoundError(f"no workload {name} in {PROGRAMS}")


def is_fresh(binary: Path, sources: Sequence[Path]) -> bool:
    inputs = [*sources, *PROGRAMS.rglob("*.h"), *(ROOT / "include").glob("mstx/*.h")]
    return binary.exists() and all(p.stat().st_mtime < binary.stat().st_mtime for p in inputs)


def program(*names: str, cc: str = "", flags: Sequence[str] = (), output: str = "") -> Path:
    """Builds the named sources into one file, called `output` or else after the first of them.

    `flags` come last, so they override `-O2 -g` and may name libraries. The result is cached
    and shared: copy it before changing it.
    """
    sources = [find_source(name) for name in names]
    command = [cc or COMPILERS[sources[0].suffix], *COMMON_FLAGS, *map(str, [*sources, *flags])]
    key = hashlib.sha256(repr([platform.machine(), command]).encode()).hexdigest()[:12]
    binary = BUILD / "programs" / key / (output or sources[0].stem)
    if not is_fresh(binary, sources):
        binary.parent.mkdir(parents=True, exist_ok=True)
        partial = binary.with_name(f"{binary.name}.{os.getpid()}")
        subprocess.run([*command, "-o", partial], check=True, stdin=subprocess.DEVNULL)
        partial.replace(binary)
    return binary

"""Compiles the workloads in tests/programs on demand."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from support.paths import BUILD, IN_GUEST, PROGRAMS, ROOT
from support.process import wait_until

COMPILERS = {".c": "gcc", ".cpp": "g++", ".cc": "g++", ".S": "gcc"}
COMMON_FLAGS = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}", f"-I{ROOT}/include"]
REQUEST = "@compile "


def find_source(name: str) -> Path:
    for suffix in ["", *COMPILERS]:
        if (source := PROGRAMS / (name + suffix)).is_file():
            return source
    raise FileNotFoundError(f"no workload {name} in {PROGRAMS}")


def is_fresh(binary: Path, sources: Sequence[Path]) -> bool:
    inputs = [*sources, *PROGRAMS.rglob("*.h"), *(ROOT / "include").glob("mstx/*.h")]
    return binary.exists() and all(p.stat().st_mtime < binary.stat().st_mtime for p in inputs)


def compile_to(binary: Path, command: Sequence[str]) -> None:
    partial = binary.with_name(f"{binary.name}.{os.getpid()}")
    subprocess.run([*command, "-o", partial], check=True, stdin=subprocess.DEVNULL)
    partial.replace(binary)


def ask_host(binary: Path, command: Sequence[str]) -> None:
    """An arm64 guest has no compiler, as an emulated one is far slower than a cross compiler."""
    answer = binary.with_name(f"answer.{os.urandom(8).hex()}")
    binary.unlink(missing_ok=True)
    with open("/run/exchange/stderr", "a") as to_host:
        to_host.write(REQUEST + json.dumps([str(answer), str(binary), *command]) + "\n")
    wait_until(answer.exists, f"the host to build {binary.name}")
    answer.unlink()
    assert binary.exists(), f"the host could not run {command}"


def answer_guest(request: str) -> None:
    answer, binary, compiler, *arguments = json.loads(request.removeprefix(REQUEST))
    cross = [f"aarch64-linux-gnu-{compiler}"]
    if compiler.startswith("clang"):
        cross = [compiler, "--target=aarch64-linux-gnu"]
    with suppress(OSError, subprocess.CalledProcessError):
        compile_to(Path(binary), [*cross, *arguments])
    Path(answer).touch()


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
        (ask_host if IN_GUEST and not shutil.which("gcc") else compile_to)(binary, command)
    return binary

"""Programs as people run them, for about a second each, to count complete stacks on."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support.paths import PROGRAMS
from support.stacks import SOURCES

PYTHON = "/usr/bin/python3"
GO = shutil.which("go") or "/usr/lib/go/bin/go"
JAVA_OPTIONS = [
    "-XX:+PreserveFramePointer",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+DumpPerfMapAtExit",
]
SORT_ROWS = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 600000)"
    " SELECT count(DISTINCT hex(randomblob(8))) FROM n"
)
USE_NUMPY = (
    "import numpy as n; a = n.random.rand(300, 300)\n"
    "for _ in range(10): n.linalg.solve(a @ a, n.sort(n.sin(a))); n.fft.fft2(a)"
)


@dataclass
class RealProgram:
    tool: str  # that must be installed
    prepare: Callable[[Path], list[object]]  # builds it in a directory, and gives the command
    goal: float = 0.999
    function: str = ""  # a glob that some frame must match


def build(directory: Path, *command: object) -> None:
    subprocess.run([str(word) for word in command], cwd=directory, check=True)


def fortran(directory: Path) -> list[object]:
    build(directory, "gfortran", "-O2", "-fopenmp", SOURCES / "relax.f90", "-o", "relax")
    return ["env", "OMP_WAIT_POLICY=passive", directory / "relax"]


def rust(directory: Path) -> list[object]:
    build(directory, "rustc", "-O", SOURCES / "churn.rs", "-o", "rust")
    return [directory / "rust"]


def go(directory: Path) -> list[object]:
    cache = f"GOCACHE={directory}/cache"
    build(directory, "env", cache, GO, "build", "-ldflags=-s -w", "-o", "go", SOURCES / "churn.go")
    return [directory / "go"]


def java(directory: Path) -> list[object]:
    build(directory, "javac", "-d", ".", SOURCES / "Churn.java")
    return ["java", *JAVA_OPTIONS, "-cp", directory, "Churn"]


def make(directory: Path) -> list[object]:
    names = "recursion shapes named jit no_cfi plugin_host"
    (directory / "Makefile").write_text(
        f"VPATH = {SOURCES}\nCFLAGS = -O2 -g -D_GNU_SOURCE -I{PROGRAMS}\nall: {names}\n"
    )
    return ["make", "-j2", "-B", "-s", "-C", directory, "CC=/usr/bin/gcc"]


def clang(_: Path) -> list[object]:
    source = SOURCES / "templates.cpp"
    return ["/usr/bin/clang++", "-O2", "-g", "-c", f"-I{PROGRAMS}", source, "-o", "/dev/null"]


def compress(*command: object) -> Callable[[Path], list[object]]:
    def prepare(directory: Path) -> list[object]:
        shutil.copy(PYTHON, directory / "input")
        return [*command, "-k", "-f", directory / "input"]

    return prepare


REAL_PROGRAMS = {
    "pigz": RealProgram("pigz", compress("pigz", "-p2"), function="deflate"),
    "xz": RealProgram("xz", compress("xz", "-T2", "-1"), function="lzma_code"),
    "sysbench": RealProgram(
        "sysbench", lambda _: ["sysbench", "threads", "--threads=4", "--time=1", "run"]
    ),
    "sqlite3": RealProgram(
        "sqlite3", lambda _: ["sqlite3", ":memory:", SORT_ROWS], function="sqlite3VdbeExec"
    ),
    "numpy": RealProgram("f2py3", lambda _: [PYTHON, "-c", USE_NUMPY], function="solve"),
    "clang": RealProgram("clang++", clang, function="clang::ParseAST"),
    "gfortran": RealProgram("gfortran", fortran, function="*relax._omp_fn.0"),
    "rust": RealProgram("rustc", rust, function="churn::churn"),
    "make": RealProgram("make", make),
    "go": RealProgram(GO, go, 0.99, "main.churn"),
    "node": RealProgram(
        "node", lambda _: ["node", "--perf-basic-prof", SOURCES / "churn.js"], 0.99, "*fibonacci *"
    ),
    "java": RealProgram("javac", java, 0.99, "*Churn.fibonacci*"),
}

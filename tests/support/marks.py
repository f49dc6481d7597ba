"""Builds mstx clients, and reads what they left in a session."""

from pathlib import Path

from support.paths import BUILD
from support.programs import program
from support.session import Session

MARKS = ["--msproftx=on"]
CLIENTS = ["our header", "our library", "their header", "their library"]


def linked_with(directory: Path, name: str) -> list[str]:
    return ["-DMSTX_NO_IMPL", f"-L{directory}", f"-l{name}", f"-Wl,-rpath,{directory}"]


def client(source: str, kind: str = "our header") -> Path:
    """`their` mstx is the one written from the documented tables."""
    if kind == "our library":
        return program(source, flags=linked_with(BUILD, "ms_tools_ext"))
    if kind == "their header":
        return program(source, "mstx_tables", flags=["-DMSTX_NO_IMPL=", "-s"])
    if kind == "their library":
        library = program("mstx_tables", flags=["-shared", "-fPIC"], output="libtheirs.so")
        return program(source, flags=linked_with(library.parent, "theirs"))
    return program(source)


def counts(session: Session) -> dict[tuple[str, str, str], int]:
    """How many marks there are of each kind, domain and name."""
    rows = session.query("SELECT kind, domain, name, count(*) AS n FROM marks GROUP BY 1, 2, 3")
    return {(row.kind, row.domain, row.name): row.n for row in rows}


def faults(session: Session) -> dict[str, int]:
    rows = session.query("SELECT * FROM losses WHERE what GLOB '*marks*'")
    return {row.what.removeprefix("marks_"): row.count for row in rows}

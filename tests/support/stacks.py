"""Questions about a session's stacks."""

from pathlib import Path

from support.paths import PROGRAMS
from support.session import Row, Session

SOURCES = PROGRAMS / "stacks"
OFTEN = ["--timer-interval", "1"]
USES = "(SELECT stack_id FROM samples UNION ALL SELECT stack_id FROM waits)"


def stacks_through(session: Session, function: str, uses: str = USES) -> list[Row]:
    """The stacks in use that hold `function`, with their `functions`, leaf first. Never empty."""
    stacks = session.query(
        f"SELECT * FROM stacks WHERE stack_id IN (SELECT stack_id FROM {uses})"
        " AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = ? AND NOT kernel)",
        function,
    )
    assert stacks, f"no stack of {uses} holds {function}"
    for stack in stacks:
        stack["functions"] = session.functions(stack.stack_id)
    return stacks


def callers(stack: Row, function: str) -> list[str]:
    """The real frames above the outermost call of `function`."""
    functions: list[str] = stack.functions
    return functions[len(functions) - functions[::-1].index(function) :]


def complete_share(session: Session) -> tuple[float, int]:
    """The share of samples and waits whose stack is complete, and their number."""
    row = session.one(
        "SELECT total(status IS 'complete') AS complete, count(*) AS uses"
        f" FROM {USES} LEFT JOIN stacks USING (stack_id)"
    )
    return row.complete / row.uses, row.uses


def lines_marked(source: Path, mark: str) -> list[int]:
    """The numbers of the lines that hold `mark`."""
    lines = source.read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if mark in line]

"""A recorded session, and questions to its database."""

import sqlite3
from functools import cached_property
from pathlib import Path
from typing import Any

from support.process import parse_truth

US, MS, SECOND = 10**3, 10**6, 10**9
MOST_CLAMPED_NS = MS


class Row(dict[str, Any]):
    """A result row: row["tid"] and row.tid are the same."""

    def __getattr__(self, column: str) -> Any:
        try:
            return self[column]
        except KeyError:
            raise AttributeError(column) from None


class Session:
    """The directory `path`, with what the command that made it printed and returned."""

    def __init__(self, path: Path, stdout: str = "", stderr: str = "", status: int = 0):
        self.path = path
        self.stdout = stdout
        self.stderr = stderr
        self.status = status
        self.truth = parse_truth(stdout)

    def __str__(self) -> str:
        return str(self.path)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def database(self) -> Path:
        return self.path if self.path.is_file() else max(self.path.glob("msprof_*.db"))

    @cached_property
    def connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.database.as_uri() + "?mode=ro", uri=True)
        connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        return connection

    def query(self, sql: str, *parameters: object) -> list[Row]:
        cursor = self.connection.execute(sql, parameters)
        return [Row(zip([column[0] for column in cursor.description], row)) for row in cursor]

    def one(self, sql: str, *parameters: object) -> Row:
        """The only row of the result."""
        rows = self.query(sql, *parameters)
        if len(rows) != 1:
            raise AssertionError(f"{len(rows)} rows, not one, from {sql} {parameters}: {rows[:9]}")
        return rows[0]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the only row."""
        return next(iter(self.one(sql, *parameters).values()))

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, parameters)]

    def thread(self, name: str) -> Row:
        return self.one("SELECT * FROM threads WHERE name = ?", name)

    def check_event_order(self) -> None:
        """No event broke an invariant of docs/developing.md, and each found its handler."""
        broken = "what GLOB 'order_of_*' OR what = 'unhandled_events'"
        assert not self.query(f"SELECT * FROM losses WHERE {broken}")

    def check_times_add_up(self) -> None:
        """The collector forces the times to add up, so ask how much it had to move for that."""
        clamped_ns = int(self.value("SELECT value FROM session WHERE key = 'clamped_ns'"))
        assert clamped_ns <= MOST_CLAMPED_NS, clamped_ns
        for thread in self.query("SELECT * FROM threads"):
            times = [thread.running_ns, thread.runnable_ns, thread.waiting_ns]
            assert min(times) >= 0 and sum(times) == thread.end_ns - thread.start_ns, thread

    def samples_in(self, function: str) -> list[Row]:
        """The samples whose stacks hold `function`, with its `module` and the stack's `status`."""
        return self.query(
            "SELECT samples.*, module, status FROM samples JOIN stacks USING (stack_id)"
            " JOIN stack_frames USING (stack_id) WHERE function = ?",
            function,
        )

    def functions(self, stack_id: int, *, inlined: bool = False, kernel: bool = False) -> list[str]:
        """A stack's function names, leaf first. By default, only its real user frames."""
        return self.column(
            "SELECT function FROM stack_frames WHERE stack_id = ?"
            " AND (? OR NOT inlined) AND (? OR NOT kernel) ORDER BY position",
            stack_id,
            inlined,
            kernel,
        )

    def time_under(self, function: str, state: str) -> int:
        """Nanoseconds spent in `state` on stacks that hold `function`."""
        return int(
            self.value(
                "SELECT total(total_ns) FROM stack_times WHERE state = ?"
                " AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = ?)",
                state,
                function,
            )
        )

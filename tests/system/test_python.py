"""CPython's frames among the native ones, and the GIL."""

import pytest

from support import conda
from support.programs import program
from support.stacks import OFTEN, SOURCES, callers, lines_marked, stacks_through

SCRIPT = SOURCES / "gil.py"
DEBIAN = "/usr/bin/python3"
CONDA_VERSIONS = ["3.9", "3.10", "3.12", "3.13", "3.14"]


@pytest.fixture(
    scope="module",
    params=["wrapped", "attached"]
    + [pytest.param(version, marks=pytest.mark.slow) for version in CONDA_VERSIONS],
)
def session(request, module_unspool):
    python = conda.python(request.param) if request.param in CONDA_VERSIONS else DEBIAN
    if request.param == "attached":
        return module_unspool.collect_attached(python, SCRIPT, options=OFTEN)
    return module_unspool.collect(python, SCRIPT, options=OFTEN)


def script_frames(session, stack_id):
    """The script's own functions and lines, leaf first."""
    rows = session.query(
        "SELECT function, line FROM stack_frames WHERE stack_id = ? AND file = ? ORDER BY position",
        stack_id,
        str(SCRIPT),
    )
    return [(row.function, row.line) for row in rows]


def at(function, mark):
    return (function, *lines_marked(SCRIPT, f"# {mark}"))


@pytest.mark.parametrize(
    "function, mark", [("first", "first"), ("zweiter_läufer", "second"), ("worker", "worker")]
)
def test_samples_have_functions_and_lines(session, function, mark):
    lines = set()
    for stack in stacks_through(session, function, "samples"):
        assert stack.status == "complete"
        frames = script_frames(session, stack.stack_id)
        names = [name for name, _ in frames]
        if "count" in names:
            assert frames[names.index("count") + 1] == at(function, mark)
            lines.add(frames[names.index("count")][1])
    assert lines_marked(SCRIPT, "sum(number")[0] in lines


def test_python_frames_lie_between_the_native_ones(session):
    (wait,) = session.query(
        "SELECT stack_id FROM waits JOIN stack_frames USING (stack_id)"
        " WHERE kind IN ('sleep', 'poll') AND function = 'by_key'"  # select() before 3.11
    )
    frames = script_frames(session, wait.stack_id)
    assert frames[:2] == [at("by_key", "by_key"), at("worker", "sorted")]
    assert frames[-1] == at("<module>", "main")
    functions = session.functions(wait.stack_id)
    assert functions.index("by_key") > 0
    assert functions.index("worker") > functions.index("by_key") + 1, "sorted() is C code"
    assert "_PyEval_EvalFrameDefault" not in functions


def test_the_gil_is_a_lock_with_the_stack_that_held_it(session):
    gil = session.one("SELECT * FROM locks WHERE name = 'GIL' ORDER BY wait_ns DESC LIMIT 1")
    assert gil.waits >= 10
    for role in ["waiter", "holder"]:
        in_count = session.value(
            "SELECT total(wait_ns) FROM lock_stacks WHERE address = ? AND role = ?"
            " AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = 'count')",
            gil.address,
            role,
        )
        assert in_count > gil.wait_ns / 2, role


def test_thread_that_was_blocked_before_attach(unspool):
    app = unspool.spawn(DEBIAN, SCRIPT).wait_ready()
    session = unspool.attach(app.pid, options=["--duration", "0.2"]).finish()
    stack = session.value("SELECT stack_id FROM waits ORDER BY end_ns DESC LIMIT 1")
    assert script_frames(session, stack) == [at("main", "readline"), at("<module>", "main")]


def test_deep_python_recursion(unspool):
    code = "import time\ndef down(n): return down(n - 1) if n else time.sleep(0.05)\ndown(900)"
    session = unspool.collect(DEBIAN, "-c", code)
    stack = session.one("SELECT * FROM waits JOIN stacks USING (stack_id) WHERE kind = 'sleep'")
    assert stack.status == "complete" and session.functions(stack.stack_id).count("down") == 901


def test_unknown_version_keeps_native_frames_and_says_so(unspool):
    session = unspool.collect(program("stacks/future_python", flags=["-rdynamic"]), options=OFTEN)
    for stack in stacks_through(session, "_PyEval_EvalFrameDefault"):
        assert callers(stack, "_PyEval_EvalFrameDefault")[0] == "main"
    assert "3.99" in session.stderr

"""Each version and build of CPython: its locks, its subinterpreters, and its odder forms."""

import re
import signal
import subprocess
import sysconfig

import pytest

from support import conda
from support.hangs import WARNING, check_cannot_tell, check_deadlock, record_hung
from support.paths import PROGRAMS
from support.programs import program
from support.stacks import OFTEN, callers, lines_marked, stacks_through
from support.traces import advise

pytestmark = pytest.mark.slow

SCRIPT = PROGRAMS / "runtimes/scenarios.py"
DEBIAN = "/usr/bin/python3"


def pythons(*versions):
    """Debian's, and these from conda-forge."""
    return pytest.mark.parametrize("python", ["debian", *versions], indirect=True)


@pytest.fixture
def python(request):
    return DEBIAN if request.param == "debian" else conda.python(request.param)


def script_callers(session, stack):
    return session.column(
        "SELECT function FROM stack_frames WHERE stack_id = ? AND module = '[python]'"
        " ORDER BY position",
        stack.stack_id,
    )


def kinds_under(session, *functions):
    """The kinds of the long waits whose innermost function in the script is one of these."""
    waits = session.query(
        "SELECT kind, (SELECT function FROM stack_frames f WHERE f.stack_id = waits.stack_id"
        " AND file = ? ORDER BY position) AS function FROM waits"
        " WHERE end_ns - start_ns > 15e6 AND object IS NOT 'GIL' ORDER BY start_ns",
        str(SCRIPT),
    )
    return [wait.kind for wait in waits if (wait.function or "").split(".")[-1] in functions]


@pythons("3.9", "3.10", "3.12", "3.13", "3.14", "3.13t", "3.14t")
def test_locks_joins_events_and_barriers(unspool, python):
    session = unspool.collect(python, SCRIPT, "waits")
    assert kinds_under(session, "await_all") == ["cond", "barrier", "semaphore"]
    assert "join" in kinds_under(session, "in_threads")
    assert set(kinds_under(session, "in_threads")) <= {"join", "cond"}  # start() awaits an event
    lock = session.one("SELECT * FROM locks WHERE wait_ns > 100e6 AND kind = 'mutex'")
    assert lock.threads == 3 and "store (scenarios.py:" in lock.name
    finding = advise(unspool, session, "--thread", "*")["lock-contention"]["summary"]
    assert re.search(r"3 threads waited .* held by \S*store", finding)


def check_grinding(session, caller):
    lines = set()
    for stack in stacks_through(session, "grind", "samples"):
        assert stack.status == "complete"
        assert script_callers(session, stack)[1].endswith(caller)
        line = "SELECT line FROM stack_frames WHERE stack_id = ? AND function = 'grind'"
        lines.add(session.value(line, stack.stack_id))
    assert len(session.samples_in("grind")) > 50
    return lines


@pytest.mark.parametrize("version", ["3.13t", "3.14t"])
def test_free_threaded_builds(unspool, version):
    session = unspool.collect(conda.python(version), SCRIPT, "workers", options=OFTEN)
    (grinding,) = lines_marked(SCRIPT, "# grinding")
    lines = check_grinding(session, "worker")
    assert grinding in lines and lines <= set(range(grinding - 3, grinding + 1))


@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_perfs_trampolines_are_passed_through(unspool, version):
    python = conda.python(version)
    session = unspool.collect(python, "-X", "perf", SCRIPT, "workers", options=OFTEN)
    subprocess.run(
        ["rm", f"/tmp/perf-{session.value('SELECT pid FROM processes')}.map"], check=True
    )
    check_grinding(session, "worker")
    for stack in stacks_through(session, "grind", "samples"):
        assert not [name for name in callers(stack, "grind") if re.match(r"py::|\[jit", name)]


@pythons("3.12", "3.13", "3.14", "3.14t")
def test_a_subinterpreters_frames_are_its_runners(unspool, python):
    session = unspool.collect(python, SCRIPT, "tenant", options=OFTEN)
    check_grinding(session, "lodger")
    for stack in stacks_through(session, "lodger"):
        functions = [name.split(".")[-1] for name in script_callers(session, stack)]
        assert functions[functions.index("lodger") :][:3] == ["lodger", "<module>", "host"]
    assert all(sample.tid != sample.pid for sample in session.samples_in("lodger"))


@pythons("3.9", "3.13")
def test_code_at_a_reused_address_has_its_own_name(unspool, python):
    session = unspool.collect(python, SCRIPT, "regenerate")
    jobs = session.column(
        "SELECT function FROM waits JOIN stack_frames USING (stack_id)"
        " WHERE function GLOB 'job_*' AND kind IN ('sleep', 'poll') ORDER BY start_ns"
    )
    assert jobs == [f"job_{number:02}" for number in range(20)]


def static_host(*flags):
    archive = f"{sysconfig.get_config_var('LIBPL')}/{sysconfig.get_config_var('LIBRARY')}"
    return program(
        "runtimes/python_host", flags=["-no-pie", archive, "-lm", "-lz", "-lexpat", *flags]
    )


def test_a_python_that_exports_nothing(unspool):
    host = static_host()
    check_grinding(unspool.collect(host, SCRIPT, "workers", options=OFTEN), "worker")


def test_a_python_with_no_symbols_at_all_is_said_to_lack_frames(unspool):
    session = unspool.collect(static_host("-s"), "-c", "pass")
    assert "holds a Python with no symbols" in session.stderr


def store():
    return program("runtimes/store", flags=["-shared", "-fPIC"])


@pythons("3.9", "3.13", "3.14")
def test_a_deadlock_through_the_gil(unspool, python):
    collector = unspool.start(python, SCRIPT, "cross_gil", store())
    collector.wait_for("Owner TID")
    session = collector.stop(signal.SIGTERM, status=128 + signal.SIGTERM)
    assert WARNING in session.stderr and check_deadlock(session) == {"GIL", "store_lock"}


@pythons("3.14")
def test_pythons_own_locks_keep_no_owner(unspool, python):
    """One that is never released may as well be a queue's, so that is no finding."""
    session = record_hung(unspool, python, SCRIPT, "cross_locks", blocked=3)
    check_cannot_tell(unspool, session, is_finding=False)

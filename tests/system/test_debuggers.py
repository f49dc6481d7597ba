"""An app survives gdb and uprobes together, in whatever order they come and go."""

import os
import re
import signal

import pytest

from support import needs
from support.calls import BREAKPOINT, counts
from support.process import wait_until
from support.programs import program

pytestmark = pytest.mark.slow

# How the app is built, what unspool is told, and where gdb breaks.
WAYS = {
    "loader": ([], ["--probe", "work"], None),
    "function": ([], ["--probe", "work"], "*work"),
    "kupl": ([], ["--kupl", "statistic"], None),
    "openmp": (["-fopenmp"], [], "*GOMP_parallel"),
}


class Debugger:
    """gdb, attached to the app."""

    def __init__(self, unspool, app, place):
        self.app, self.place, self.commands = app, place, 0
        self.pid = app.truth["pid"]
        self.gdb = unspool.spawn(needs.command("gdb"), "-q", "-nx")
        self.do(f"attach {self.pid}")

    def send(self, line):
        os.write(self.gdb.popen.stdin.fileno(), line.encode() + b"\n")

    def do(self, line):
        self.commands += 1
        self.send(f"{line}\necho done {self.commands}.\\n")
        self.gdb.wait_for(f"done {self.commands}.")

    def resume(self):
        """Lets the app run through the breakpoint, which counts its hits."""
        if self.place:
            self.do(f"break {self.place}\nignore 1 1000000")
        self.send("continue")
        await_rounds(self.app)

    def leave(self):
        """Returns how often the breakpoint was hit."""
        os.kill(self.pid, signal.SIGINT)
        self.do("info breakpoints\ndetach")
        self.gdb.wait()
        hits = re.search(r"already hit (\d+)", self.gdb.stdout)
        return int(hits[1]) if hits else 0


def await_rounds(app):
    """The app goes round three more times."""
    goal = app.truth.get("rounds", 0) + 3
    wait_until(lambda: app.truth.get("rounds", 0) >= goal or app.status is not None, "rounds", 20)
    assert app.status is None, app


def read_memory(app, address):
    with open(f"/proc/{app.truth['pid']}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), 8, address)


def is_probed(app):
    return read_memory(app, app.truth["work"]).startswith(BREAKPOINT)


def start(unspool, way):
    flags, options, place = WAYS[way]
    return unspool.spawn(program("debugged", flags=flags)).wait_ready(), options, place


def debugged_processes(session):
    return session.value("SELECT total(count) FROM losses WHERE what = 'debugged_processes'")


def check_runs_on(app):
    await_rounds(app)
    assert app.wait() == 0


@pytest.mark.parametrize("way", WAYS)
def test_the_debugger_comes_second_and_leaves_last(unspool, way):
    app, options, place = start(unspool, way)
    collector = unspool.attach(app.pid, options)
    await_rounds(app)
    debugger = Debugger(unspool, app, place)
    debugger.resume()
    session = collector.stop()
    await_rounds(app)
    debugger.leave()
    check_runs_on(app)
    assert debugged_processes(session) == (way != "kupl")
    assert "uprobes are in use" in session.stderr.partition("Profiling started")[0]


@pytest.mark.parametrize("way", ["function", "openmp"])
def test_probes_give_way_to_the_breakpoints_of_a_debugger_that_leaves_first(unspool, way):
    app, options, place = start(unspool, way)
    collector = unspool.attach(app.pid, options, prefix=["nice", "-n", "-20"])
    await_rounds(app)
    debugger = Debugger(unspool, app, place)
    debugger.resume()
    assert debugger.leave() >= 2
    await_rounds(app)
    session = collector.stop()
    check_runs_on(app)
    assert f"process {app.pid} has a debugger" in session.stderr


@pytest.mark.parametrize("way", ["function", "openmp"])
def test_the_debugger_comes_first_and_keeps_its_breakpoints(unspool, way):
    app, options, place = start(unspool, way)
    debugger = Debugger(unspool, app, place)
    collector = unspool.attach(app.pid, options)
    debugger.resume()
    session = collector.stop()
    assert debugger.leave() >= 2
    check_runs_on(app)
    assert debugged_processes(session) == 1 and "is not probed" in session.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_probes_that_the_debugger_has_seen_stay_until_it_leaves(unspool, ending):
    app, options, place = start(unspool, "function")
    collector = unspool.attach(app.pid, options).pause()
    debugger = Debugger(unspool, app, place)
    debugger.resume()
    if ending == signal.SIGINT:
        collector.signal(signal.SIGCONT)
        collector.wait_for("cannot safely be taken out")
    collector.signal(ending)
    collector.wait()
    debugger.leave()
    wait_until(lambda: not is_probed(app), "the probes to go", 20)
    check_runs_on(app)


def test_probes_for_every_process_stay_until_the_debugger_leaves(unspool):
    """An app that forks has those. Its recording ends here while it runs on."""
    options = ["--probe", "work", "--duration", 2]
    app = unspool.start(program("debugged", flags=["-DWITH_FORK"]), options=options).wait_ready()
    debugger = Debugger(unspool, app, "*work")
    debugger.resume()
    app.wait_for("the app runs on")
    debugger.leave()
    wait_until(lambda: not is_probed(app), "the probes to go", 20)
    await_rounds(app)
    assert counts(app.finish())["work"] > 0


def test_the_hook_for_debuggers_is_never_probed(unspool):
    app = unspool.spawn(program("debugged")).wait_ready()
    original = read_memory(app, app.truth["hook"])
    collector = unspool.attach(app.pid, ["--probe", "work", "--probe", "ld*:_dl_debug_st*"])
    assert is_probed(app) and read_memory(app, app.truth["hook"]) == original
    assert "debuggers break there" in collector.stop().stderr

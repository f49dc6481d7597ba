"""Runtimes that switch stacks, park their own tasks or stop the world."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import conda, needs
from support.hangs import check_cannot_tell
from support.paths import BUILD, PROGRAMS
from support.real_programs import GO
from support.stacks import OFTEN, complete_share, stacks_through
from support.traces import advise

pytestmark = pytest.mark.slow
SOURCES = PROGRAMS / "runtimes"
STRIPPED = "-ldflags=-s -w"
FORMS = {"plain": [], "stripped": [STRIPPED], "stripped-pie": [STRIPPED, "-buildmode=pie"]}


def build_go(directory, version="debian", form="plain"):
    go = needs.command(GO) if version == "debian" else conda.installed(f"go-nocgo={version}") / "go"
    shutil.copytree(SOURCES / "go", directory / "source")
    (directory / "source/go.mod").write_text("module crossings\n")
    settings = {"GOCACHE": str(BUILD / "go-cache"), "CGO_ENABLED": "1", "CC": "gcc"}
    command = [go, "build", *FORMS[form], "-o", directory / "crossings"]
    subprocess.run(command, cwd=directory / "source", env=os.environ | settings, check=True)
    return directory / "crossings"


def check_through(session, function, *callers):
    """A stack cannot cross a switch until its tables are loaded, and must not pretend to."""
    samples = session.samples_in(function)
    complete = [sample for sample in samples if sample.status == "complete"]
    assert len(complete) > max(20, len(samples) / 2), function
    for stack_id in {sample.stack_id for sample in complete}:
        above = iter(session.functions(stack_id))
        assert all(name in above for name in callers), session.functions(stack_id)


@pytest.mark.parametrize(
    "version, form",
    [("debian", "plain"), ("debian", "stripped-pie"), ("1.26", "plain"), ("1.26", "stripped")],
)
def test_stacks_cross_every_switch(unspool, version, form):
    session = unspool.collect(build_go(unspool.directory, version, form), options=OFTEN)
    in_c = ["each_row"] if form == "plain" else []
    check_through(session, "main.encode", "main.main")
    callback = ["runtime.cgocallback", *in_c, "runtime.asmcgocall", "main.walkRows"]
    check_through(session, "main.count", *callback, "main.main")
    check_through(session, "runtime.Stack.func1", "runtime.systemstack", "main.dump")
    assert complete_share(session)[0] > 0.7
    roots = session.column(
        "SELECT DISTINCT function FROM stacks JOIN stack_frames f USING (stack_id)"
        " WHERE status = 'complete' AND function GLOB 'runtime.*' AND position ="
        " (SELECT max(position) FROM stack_frames WHERE stack_id = f.stack_id)"
    )
    assert set(roots) <= {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"}
    scheduler = stacks_through(session, "runtime.mcall")
    assert any(stack.functions[-1] == "runtime.mstart" for stack in scheduler)


@pytest.mark.parametrize("version", ["debian", "1.26"])
def test_goroutines_own_blocking_is_said_to_be_missing(unspool, version):
    session = unspool.collect(build_go(unspool.directory, version), "contend")
    assert "pprof's mutex and block profiles" in session.stderr
    assert advise(unspool, session) == {}
    assert "pprof" in unspool.run("report", session, "--view", "locks").stdout


@pytest.mark.parametrize("version", ["debian", "1.26"])
def test_stopping_the_world_is_a_pause(unspool, version):
    session = unspool.collect(build_go(unspool.directory, version), "dump", options=OFTEN)
    assert "mostly for stop-the-world" in advise(unspool, session)["runtime-pauses"]["summary"]


@pytest.fixture(scope="module")
def java(module_unspool):
    classes = module_unspool.directory
    subprocess.run([needs.command("javac"), "-d", classes, SOURCES / "Waits.java"], check=True)
    return ["java", "-XX:+PreserveFramePointer", "-cp", classes, "Waits"]


def test_a_contended_monitor(unspool, java):
    session = unspool.collect(*java, "contend")
    lock = session.one("SELECT * FROM locks WHERE wait_ns > 200e6")
    assert (lock.kind, lock.threads) == ("monitor", 3)
    finding = advise(unspool, session)["lock-contention"]["summary"]
    assert re.search("The monitor .* 3 threads waited .* while sleeping", finding)


def test_a_monitor_keeps_no_owner(unspool, java):
    app = unspool.spawn(*java, "cross").wait_ready()
    check_cannot_tell(unspool, unspool.attach(app.pid, options=["--duration", "1"]).finish())


def test_collections_are_pauses(unspool, java):
    session = unspool.collect(*java, "collect")
    assert "mostly for garbage collection" in advise(unspool, session)["runtime-pauses"]["summary"]
    paused = "SELECT count(*) FROM waits WHERE kind = 'stopped' AND call = 'JVM pause'"
    assert session.value(paused) >= 10


def test_the_hint_for_a_running_jvm_names_its_frames(unspool, java):
    app = unspool.spawn(*java, "compute").wait_ready()
    before = unspool.attach(app.pid, options=["--duration", "0.5"]).finish()
    command = re.search("`(jcmd .*?)`", before.stderr)[1].split()
    assert command == ["jcmd", str(app.pid), "Compiler.perfmap"] and "node" not in before.stderr
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = unspool.attach(app.pid, options=["--duration", "0.5"]).finish()
    Path(f"/tmp/perf-{app.pid}.map").unlink()
    assert after.query("SELECT 1 FROM stack_frames WHERE function GLOB '*Waits.fibonacci*'")
    assert "jcmd" not in after.stderr


def test_the_hint_for_node_is_nodes(unspool):
    session = unspool.collect(needs.command("node"), PROGRAMS / "stacks/churn.js")
    assert "--perf-basic-prof" in session.stderr and "java" not in session.stderr

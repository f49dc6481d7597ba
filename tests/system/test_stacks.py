"""Whole stacks, from optimised code with no frame pointers."""

import os
import platform
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import needs
from support.process import descendants, task_state, wait_until
from support.programs import program
from support.stacks import OFTEN, callers, complete_share, stacks_through

NO_FRAME_POINTERS = ["-fomit-frame-pointer"]
BUILDS = {
    "pie": dict(flags=NO_FRAME_POINTERS),
    "static": dict(flags=["-static"]),
    "gold-no-pie": dict(flags=["-fuse-ld=gold", "-no-pie"]),
    "clang-lld": dict(cc="clang", flags=["-fuse-ld=lld"]),
    "debug-frame": dict(flags=["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-gz"]),
    "musl": dict(cc="musl-gcc"),
    "musl-static": dict(cc="musl-gcc", flags=["-static"]),
}
if platform.machine() == "aarch64":
    BUILDS = {name: build for name, build in BUILDS.items() if "cc" not in build}
    BUILDS["signed-returns"] = dict(flags=["-mbranch-protection=pac-ret+leaf+bti"])
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="is x86 code")


def recursion():
    return program("stacks/recursion", flags=NO_FRAME_POINTERS)


def check_every_frame(session):
    for uses in ["samples", "waits"]:
        for stack in stacks_through(session, "bottom", uses):
            assert stack.status == "complete"
            assert callers(stack, "bottom")[:1001] == ["descend"] * 1000 + ["main"]


@pytest.mark.kernels
def test_deep_recursion_wrapped(unspool):
    check_every_frame(unspool.collect(recursion(), 1000, options=["--timer-interval", "5"]))


def test_deep_recursion_attached(unspool):
    check_every_frame(unspool.collect_attached(recursion(), 1000, options=OFTEN))


def test_deep_stacks_wait_for_a_collector_that_is_held_up(unspool):
    """Each stack is 256 KB, and with no tables yet, every one is handed over."""
    app = unspool.spawn(recursion(), 1000).wait_ready()
    collector = unspool.attach(app.pid, options=OFTEN)
    processes = [collector.pid, *descendants(collector.pid)]
    for pid in processes:
        os.kill(pid, signal.SIGSTOP)
    app.go().wait_for("done\n")
    for pid in processes:
        os.kill(pid, signal.SIGCONT)
    app.wait()
    check_every_frame(collector.finish())


@pytest.mark.parametrize("depth, limit", [(1000, 128), (2000, 1024)])
def test_depth_limit_keeps_the_leaf_end(unspool, depth, limit):
    options = ["--timer-interval", "2", "--call-graph-depth", limit]
    session = unspool.collect(recursion(), depth, options=options)
    for stack in stacks_through(session, "bottom"):
        assert (stack.status, stack.depth, len(stack.functions)) == ("truncated", limit, limit)
        assert set(callers(stack, "bottom")) == {"descend"}


@pytest.fixture(scope="module", params=BUILDS)
def shapes(request, module_unspool):
    build = BUILDS[request.param]
    needs.command(build.get("cc", "gcc"))
    return module_unspool.collect(program("stacks/shapes", **build), options=OFTEN)


def check_called_by(session, function, caller):
    for stack in stacks_through(session, function):
        assert stack.status == "complete", stack
        assert callers(stack, function)[0] == caller, stack


def test_signal_handlers_lead_through_the_interrupted_function(shapes):
    found = set()
    for stack in stacks_through(shapes, "handler"):
        _trampoline, interrupted, caller, *_ = callers(stack, "handler")
        assert stack.status == "complete" and "main" in callers(stack, "handler"), stack
        if caller == "main":
            found.add(interrupted)
    assert found == {"interrupted", "interrupted_to_other_stack"}


def test_odd_frames(shapes):
    for function in ["large_frame", "realigned", "calls_libraries", "waits_in_vfork"]:
        check_called_by(shapes, function, "main")
    check_called_by(shapes, "calls_through_register", "main")
    check_called_by(shapes, "never_returns", "ends_in_call")


def test_the_stacks_of_the_odd_frames_are_complete(shapes):
    share, uses = complete_share(shapes)
    # A sample may fall on one of the few instructions that switch stacks.
    assert uses > 100 and round(uses * (1 - share)) <= 1


def test_a_plt_entry_is_named_and_leads_to_its_caller(unspool):
    session = unspool.collect(program("stacks/plt"), options=["--timer-interval", "0.2"])
    check_called_by(session, "strlen@plt", "calls_library")


def test_vdso_and_coroutine(unspool):
    session = unspool.collect(program("stacks/shapes"), options=["--timer-interval", "0.2"])
    assert any("main" in stack.functions for stack in stacks_through(session, "clock_gettime"))
    in_vdso = session.column(
        "SELECT DISTINCT status FROM stacks JOIN stack_frames USING (stack_id)"
        " WHERE module = '[vdso]'"
    )
    assert in_vdso == ["complete"]
    for stack in stacks_through(session, "coroutine"):
        assert stack.status == "complete" and len(callers(stack, "coroutine")) == 1, stack


@pytest.mark.kernels
def test_stacks_lead_through_lazy_binding(unspool):
    app = program("stacks/lazy_binding", flags=[*NO_FRAME_POINTERS, "-Wl,-z,lazy"])
    session = unspool.collect("env", "LD_BIND_NOT=1", app, options=OFTEN)
    check_called_by(session, "calls_library", "main")
    in_linker = session.value(
        "SELECT count(*) FROM samples"
        " WHERE stack_id IN (SELECT stack_id FROM stack_frames WHERE module LIKE '%ld-linux%')"
        " AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = 'calls_library')"
    )
    assert in_linker > 20


def test_code_without_cfi_invents_no_caller(unspool):
    session = unspool.collect(program("stacks/no_cfi"), options=OFTEN)
    for stack in stacks_through(session, "bare_loop"):
        assert (stack.status, stack.functions) == ("broken", ["bare_loop"])
    assert re.search(r"break off in no_cfi;\s+build", session.stderr)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_library_replaced_at_the_same_address(unspool, build_id):
    flags = ["-shared", "-fPIC", f"-Wl,--build-id={build_id}"]
    first, second = (
        program("stacks/plugin", flags=[*flags, f"-DNAME={name}", f"-DFRAME={frame}"], output=name)
        for name, frame in [("first_work", 200), ("other_work", 2000)]
    )
    session = unspool.collect(program("stacks/plugin_host"), first, second, options=OFTEN)
    assert session.truth["same_address"] > 0
    for function, caller in [("first_work", "run_first"), ("other_work", "run_second")]:
        stacks = stacks_through(session, function)
        assert any(stack.status == "complete" for stack in stacks)
        for stack in stacks:
            # With no build ID the kernel cannot tell these two apart, and its walk is discarded.
            if (build_id, stack.status) == ("none", "broken"):
                assert callers(stack, function) == [], stack
            else:
                assert callers(stack, function)[:3] == ["plugin_run", caller, "main"], stack
    assert stacks_through(session, "run_first")


def test_programs_that_live_for_a_millisecond(unspool):
    loop = "for i in $(seq 150); do /bin/true; done"
    session = unspool.collect("sh", "-c", loop, options=["--timer-interval", "0.5"])
    share, uses = complete_share(session)
    assert uses > 100 and share >= 0.99
    mixed = session.query(
        "SELECT stack_id FROM stack_frames WHERE module IN ('dash', 'true')"
        " GROUP BY stack_id HAVING count(DISTINCT module) > 1"
    )
    assert not mixed


@x86_only
def test_32_bit_code_is_labelled(unspool):
    binary = program("stacks/thirty_two", flags=["-m32", "-nostdlib", "-static"])
    try:
        subprocess.run([binary], check=True)
    except OSError:
        pytest.skip("needs a kernel that runs 32-bit programs")
    session = unspool.collect(binary, options=OFTEN)
    for stack in stacks_through(session, "count"):
        assert (stack.status, stack.functions) == ("broken", ["count"])
    assert "32-bit" in session.value("SELECT detail FROM losses WHERE what = '32_bit_code'")


def test_hook_frames_are_left_out_of_kernel_stacks(unspool):
    session = unspool.collect("sleep", "0.02")
    stack = session.value("SELECT stack_id FROM waits WHERE kind = 'sleep'")
    functions = session.functions(stack, kernel=True)
    assert "do_nanosleep" in functions and not [name for name in functions if "bpf" in name]


def threads_of(pid):
    return [int(tid) for tid in os.listdir(f"/proc/{pid}/task")]


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def eu_stack(pid):
    """For each thread, each frame's address in its module, by elfutils."""
    output = subprocess.check_output(
        [needs.command("eu-stack"), "-q", "-a", "-b", "-m", "-n", "0", "-p", str(pid)], text=True
    )
    return {
        int(tid): [int(offset, 16) for offset in re.findall(r"\]@0x\w+\+0x(\w+)", frames)]
        for tid, frames in re.findall(r"TID (\d+):\n((?:[# ].*\n)+)", output)
    }


@pytest.mark.parametrize(
    "command",
    [
        ["pigz", "-p", "3", "-c"],
        ["xz", "-T2", "-1", "-c"],
        ["sysbench", "threads", "--threads=4", "--time=100", "run"],
        ["bash", "-c", "f() { (($1)) && f $(($1 - 1)); :; }; while :; do f 30; done"],
    ],
    ids=lambda command: command[0],
)
def test_stopped_threads_agree_with_eu_stack(unspool, command):
    needs.command(command[0])
    with open("/dev/urandom", "rb") as noise:
        app = unspool.spawn(*command, stdin=noise, stdout=subprocess.DEVNULL)
    wait_until(lambda: cpu_ticks(app.pid) >= 10, "the program to get going")
    app.signal(signal.SIGSTOP)
    wait_until(lambda: {task_state(tid) for tid in threads_of(app.pid)} == {"T"}, "the stop")
    session = unspool.attach(app.pid).stop()
    expected = eu_stack(app.pid)

    waits = session.query("SELECT tid, stack_id FROM waits")
    assert {wait.tid for wait in waits} == set(expected)
    for wait in waits:
        addresses = session.column(
            "SELECT l.address FROM trace t, json_each(t.locations) j"
            " JOIN location l ON l.id = j.value JOIN module m ON m.id = l.module_id"
            " WHERE t.id = ? AND NOT m.kernel ORDER BY j.key",
            wait.stack_id,
        )
        # Threads in one function of a stripped library share a stack, with either's address.
        callers = expected[wait.tid][1:]
        leaves = {leaf for leaf, *rest in expected.values() if rest == callers}
        assert addresses[1:] == callers and {addresses[0], addresses[0] + 1} & leaves

"""Which waits and calls are listed, and which are only totalled."""

import os
import socket
import time

import pytest

from support import needs
from support.process import task_state, wait_until
from support.session import MS

ALL_CALLS = ["--trace", "osrt", "--osrt-event", "syscall"]
# How many calls it takes to align a library or a heap depends on where it lands.
SAME_ADDRESSES = ["setarch", "--addr-no-randomize"]


def strace_counts(unspool, *app):
    """{name: (calls, errors)}"""
    table = unspool.directory / "strace.txt"
    command = [needs.command("strace"), "-c", "-f", "-U", "name,calls,errors", "-o", table]
    assert unspool.spawn(*SAME_ADDRESSES, *command, *app).wait() == 0
    rows = [line.split() + ["0"] for line in table.read_text().splitlines()[2:-2]]
    return {name: (int(calls), int(errors)) for name, calls, errors, *_ in rows}


def listed_calls(session):
    return set(session.column("SELECT name FROM syscalls"))


@pytest.mark.kernels
def test_counts_equal_straces(unspool, program):
    app = [program("blocking"), "count_calls"]
    rows = unspool.collect(*app, options=ALL_CALLS, prefix=SAME_ADDRESSES).query(
        "SELECT name, sum(count) AS calls, sum(errors) AS errors FROM syscall_totals GROUP BY name"
    )
    counts = {row.name: (row.calls, row.errors) for row in rows}
    assert counts["getppid"] == (1500, 0)
    assert counts == strace_counts(unspool, *app)


def test_a_restarted_call_shows_no_internal_code(unspool, program):
    options = [*ALL_CALLS, "--osrt-threshold", "syscall:1,io:1"]
    session = unspool.collect(program("blocking"), "restarted_read", options=options)
    assert session.query("SELECT * FROM syscalls WHERE result BETWEEN -516 AND -512") == []
    reads = session.column("SELECT result FROM syscalls WHERE name = 'read' ORDER BY start_ns")
    assert reads[-1] == 3
    names = set(session.column("SELECT name FROM syscall_totals")) | listed_calls(session)
    assert all(name.isidentifier() and not name.startswith("syscall") for name in names), names


def test_by_default_waits_have_kinds_and_only_sleep_and_wait_calls_are_listed(unspool, program):
    session = unspool.collect(program("blocking"), "each_kind")
    kinds = session.column("SELECT kind FROM waits ORDER BY start_ns")
    expected = ["sleep", "sleep", "poll", "io", "join", "child"]
    assert [kind for kind in kinds if kind in expected][-6:] == expected
    assert {"clock_nanosleep", "wait4"} <= listed_calls(session)
    assert "read" not in listed_calls(session)


def test_io_calls_are_listed_with_their_results_on_request(unspool, program):
    options = ["--trace", "osrt", "--osrt-event", "io"]
    session = unspool.collect(program("blocking"), "each_kind", options=options)
    read = session.query("SELECT * FROM syscalls WHERE name = 'read' ORDER BY start_ns")[-1]
    assert read.result == 3
    assert "each_kind" in session.functions(read.stack_id)
    assert "clock_nanosleep" not in listed_calls(session)


def open_channel(kind, directory):
    """A descriptor to read, one to write, and the name that the first should get."""
    if kind == "pipe":
        reader, writer = os.pipe()
        return reader, writer, f"pipe:[{os.fstat(reader).st_ino}]"
    if kind == "file":
        path = directory.resolve() / "a fifo"
        os.mkfifo(path)
        writer = os.open(path, os.O_RDWR)
        return os.open(path, os.O_RDONLY), writer, str(path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = socket.create_connection(server.getsockname())
        name = f"tcp 127.0.0.1:{server.getsockname()[1]}->127.0.0.1:{client.getsockname()[1]}"
        return server.accept()[0].detach(), client.detach(), name


@pytest.mark.parametrize("kind", ["pipe", "file", "socket"])
def test_an_io_wait_names_its_file_its_bytes_and_the_stranger_who_ended_it(unspool, program, kind):
    reader, writer, name = open_channel(kind, unspool.directory)
    options = ["--osrt-event", "io"]
    collector = unspool.start(program("blocking"), "drain", stdin=reader, options=options)
    pid = collector.wait_ready().truth["pid"]
    wait_until(lambda: task_state(pid) == "S", "the app to block")
    time.sleep(0.05)
    os.write(writer, b"x" * 1234)
    os.close(writer)
    os.close(reader)
    session = collector.finish()

    wait = session.query("SELECT * FROM waits WHERE object = ? ORDER BY start_ns", name)[0]
    assert (wait.kind, wait.call, wait.waker_tid) == ("io", "read", os.getpid())
    objects = unspool.json("report", session, "--view", "waits")["sections"]["objects"]
    assert [row["bytes"] for row in objects if row["object"] == name] == [1234]


def test_a_wait_below_its_threshold_is_totalled_and_not_listed(unspool, program):
    options = ["--osrt-threshold", "sleep:150ms", "--osrt-threshold=wait:100000000000"]
    session = unspool.collect(program("blocking"), "each_kind", options=options)
    sleep = session.one("SELECT * FROM waits WHERE kind = 'sleep'")
    assert sleep.end_ns - sleep.start_ns >= 195 * MS
    assert session.value("SELECT count FROM wait_totals WHERE kind = 'sleep'") == 2
    assert session.query("SELECT * FROM waits WHERE kind = 'child'") == []
    assert session.value("SELECT count FROM wait_totals WHERE kind = 'child'") == 1


def test_trace_sched_keeps_every_switch_with_its_waker(unspool, program):
    session = unspool.collect(program("scheduling"), "ping_pong", 500, options=["--trace", "sched"])
    ping, pong = session.thread("ping"), session.thread("pong")
    stretches = session.query(
        "SELECT waker_tid FROM off_cpu JOIN thread ON thread.id = thread_id WHERE tid = ?", ping.tid
    )
    assert len(stretches) == pytest.approx(ping.switches, abs=2)
    woken_by_pong = sum(stretch.waker_tid == pong.tid for stretch in stretches)
    assert woken_by_pong >= session.truth["ping.blocked"] - 10

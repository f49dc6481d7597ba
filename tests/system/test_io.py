"""Totals for each file and socket."""

import os
import signal
from pathlib import Path

import pytest

from support.process import task_state, wait_until
from support.programs import program
from support.traces import advise

COUNTED = ["--osrt-event", "io"]
BLOB = 4 << 20


def totals(session, call):
    """The count and bytes of a call, by the last part of each object's name."""
    rows = session.query("SELECT * FROM io_totals WHERE call = ?", call)
    return {Path(row.object).name + "~" * row.deleted: (row.count, row.bytes) for row in rows}


def view(unspool, session, *options):
    return unspool.json("report", session, "--view", "io", *options)["sections"]


@pytest.fixture(scope="module")
def two_files(module_unspool, disk_path):
    for name in "index.db", "blob.db":
        with open(disk_path / name, "wb") as file:
            file.write(os.urandom(BLOB))
            os.fsync(file.fileno())
    return lambda variant, options: module_unspool.collect(
        program("file_calls"), "two_files", variant, options=options, cwd=disk_path
    )


def test_two_files_at_one_place_have_their_own_counts_bytes_and_times(unspool, two_files):
    session = two_files("direct", COUNTED)
    read = totals(session, "pread64")
    assert (read["index.db"], read["blob.db"]) == ((5997, 5997 * 4096), (3, 3 * BLOB))
    sections = view(unspool, session)
    rows = {Path(row["object"]).name: row for row in sections["objects"]}
    for name in "index.db", "blob.db":
        assert session.truth[name] / 4 < rows[name]["total_ns"] <= session.truth[name]
        assert 0 < rows[name]["wait_ns"] < rows[name]["total_ns"]
    assert not sections["remarks"]

    finding = advise(unspool, session, "--set", "slow-io.min_pct=1", "--set", "slow-io.min_ms=1")
    evidence = {row["text"].rpartition("/")[2]: row for row in finding["slow-io"]["evidence"]}
    assert "5,997 calls of pread64" in evidence["index.db"]["text"]
    assert evidence["index.db"]["cost_ns"] == rows["index.db"]["wait_ns"]


def test_files_in_the_page_cache_take_time_but_are_no_finding(unspool, two_files):
    session = two_files("cached", COUNTED)
    assert totals(session, "pread64")["blob.db"] == (3, 3 * BLOB)
    assert "slow-io" not in advise(unspool, session)


def test_without_the_option_the_view_has_the_listed_waits_and_says_so(unspool, two_files):
    session = two_files("direct", ["--osrt-threshold", "io:100us"])
    sections = view(unspool, session)
    [blob] = [row for row in sections["objects"] if row["object"].endswith("/blob.db")]
    listed = session.value("SELECT sum(end_ns - start_ns) FROM waits WHERE object GLOB '*/blob.db'")
    assert (blob["total_ns"], blob["bytes"]) == (listed, None)
    assert "--osrt-event io" in sections["remarks"][0]["text"]


@pytest.mark.kernels
def test_calls_follow_the_file_and_not_its_descriptor(unspool):
    session = unspool.collect(program("file_calls"), "descriptors", options=COUNTED)
    expected = {
        "first": (6, 60),
        "second": (8, 700),
        "renamed": (4, 4),
        "gone": (1, 5),
        "gone~": (2, 100),
        "successor": (1, 9),
    }
    written = totals(session, "write")
    assert {name: written.get(name) for name in expected} == expected
    assert session.value("SELECT sum(errors) FROM io_totals WHERE object GLOB '*/second'") == 1
    assert totals(session, "sendfile") == {"renamed": (1, 64), "copy": (1, 64)}


def test_a_blocked_read_stays_with_its_pipe_when_the_descriptor_is_reused(unspool):
    collector = unspool.start(program("file_calls"), "swapped", options=COUNTED).wait_for("reader=")
    reader = collector.truth["reader"]
    channel = Path(f"/proc/{reader}/wchan")
    wait_until(lambda: task_state(reader) == "S" and "pipe" in channel.read_text(), "the read")
    session = collector.finish()
    read = totals(session, "read")
    assert read[f"pipe:[{session.truth['pipe']}]"] == (1, 11) and "usurper" not in read


@pytest.mark.kernels
@pytest.mark.slow
def test_each_end_of_a_connection_keeps_one_name(unspool):
    session = unspool.collect(program("file_calls"), "sockets", options=COUNTED)
    client, server = (f"127.0.0.1:{session.truth[end]}" for end in ["client", "server"])
    rows = session.query("SELECT * FROM io_totals WHERE type = 'socket'")
    assert {(row.object, row.call.rstrip("4")): (row.count, row.bytes) for row in rows} == {
        (f"tcp {server}", "accept"): (1, None),
        (f"tcp {client}->{server}", "connect"): (1, None),
        (f"tcp {client}->{server}", "write"): (5, 1000),
        (f"tcp {client}->{server}", "read"): (1, 0),
        (f"tcp {server}->{client}", "recvfrom"): (1, 1000),
    }


@pytest.mark.slow
def test_a_long_run_stays_exact_and_can_be_narrowed(unspool):
    session = unspool.collect(program("file_calls"), "steady", options=COUNTED)
    calls = session.truth["calls"]
    assert totals(session, "write")["null"] == (calls, 3 * calls)
    parts = [
        next(
            row for row in view(unspool, session, *span)["objects"] if row["object"] == "/dev/null"
        )
        for span in [("--to", 1), ("--from", 1)]
    ]
    assert all(part["estimated"] and 0 < part["calls"] < calls for part in parts)
    assert sum(part["calls"] for part in parts) == pytest.approx(calls, rel=0.02)


@pytest.mark.slow
def test_calls_that_do_not_fit_the_table_are_counted_and_shown(unspool):
    files = 140_000
    collector = unspool.start(program("file_calls"), "many_files", files, options=COUNTED)
    collector.wait_ready().pause().go().wait_for("done")
    collector.signal(signal.SIGCONT)
    session = collector.finish()
    lost = session.value("SELECT count FROM losses WHERE what = 'io_totals'")
    written = totals(session, "write")
    # The program also prints three lines.
    assert sum(count for count, _ in written.values()) + lost == files + 3
    assert len(written) > 100_000 and written["memfd:many-99999~"] == (1, 0)
    assert "too low" in view(unspool, session, "--section", "remarks")["remarks"][0]["text"]

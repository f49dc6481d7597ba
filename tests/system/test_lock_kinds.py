"""Locks and deadlocks, whoever makes them, and waits that only look like locks."""

import os
import re
import signal
import subprocess

import pytest

from support import needs
from support.hangs import WARNING, check_cannot_tell, check_deadlock, record_hung
from support.paths import PROGRAMS
from support.programs import program
from support.session import MS
from support.traces import advise

pytestmark = pytest.mark.slow

LIBCS = {
    "glibc": {},
    "musl": dict(cc="musl-gcc"),
    "musl-static": dict(cc="musl-gcc", flags=["-static"]),
}
libcs = pytest.mark.parametrize("libc", LIBCS)


def locks(libc="glibc"):
    return program("runtimes/locks", **LIBCS[libc])


def contended(unspool, session):
    rows = unspool.json("report", session, "--view", "locks")["sections"]["locks"]
    return [row for row in rows if row["wait_ns"] > 40 * MS]


def check_holder(unspool, session, function):
    finding = advise(unspool, session)["lock-contention"]["summary"]
    assert re.search(rf"3 threads waited .* held by {function} .* while sleeping", finding)


@libcs
def test_a_lock_has_its_own_address_and_name(unspool, libc):
    session = unspool.collect(locks(libc), "contend")
    found = {(row["name"], row["kind"]) for row in contended(unspool, session)}
    assert found == {("ledger", "mutex"), ("catalogue", "rwlock")}
    calls = session.column(
        "SELECT DISTINCT call FROM waits WHERE object IN ('ledger', 'catalogue')"
    )
    assert sorted(calls) == ["pthread_mutex_lock", "pthread_rwlock_wrlock"]


@libcs
def test_a_c_librarys_own_lock(unspool, libc):
    session = unspool.collect(locks(libc), "contend_in_libc")
    assert len(contended(unspool, session)) == 1
    check_holder(unspool, session, "print")


@pytest.mark.parametrize(
    "libc, scenario, kind",
    [*((libc, "idle_pool", "cond") for libc in LIBCS), ("glibc", "holds_two", "futex")],
)
def test_a_futex_that_holds_two_is_no_lock(unspool, libc, scenario, kind):
    session = unspool.collect(locks(libc), scenario)
    workers = session.query("SELECT * FROM waits WHERE tid != pid AND end_ns - start_ns > 100e6")
    assert [(wait.kind, wait.idle) for wait in workers] == [(kind, 1)] * 3
    assert contended(unspool, session) == []


@pytest.mark.parametrize("options", [[], ["--no-stacks"]], ids=str)
def test_waiting_for_an_atomic_is_no_lock(unspool, options):
    waiter = program("runtimes/atomic_wait", flags=["-std=c++20"])
    session = unspool.collect(waiter, options=options)
    assert session.value("SELECT total(total_ns) FROM wait_totals WHERE kind = 'futex'") > 100 * MS
    assert contended(unspool, session) == []


def test_without_stacks_a_mutex_is_known_by_its_owner(unspool):
    session = unspool.collect(locks(), "contend", options=["--no-stacks"])
    assert [row["name"] for row in contended(unspool, session)] == ["ledger"]


@pytest.mark.kernels
def test_a_mutex_that_processes_share_is_one_lock(unspool):
    session = unspool.collect(locks(), "contend_shared")
    assert len(set(session.column("SELECT address FROM locks WHERE wait_ns > 10e6"))) == 3
    (lock,) = contended(unspool, session)
    assert lock["threads"] == 3
    check_holder(unspool, session, "store")


@pytest.mark.parametrize("call", [pytest.param("flock", marks=pytest.mark.kernels), "posix", "ofd"])
def test_a_files_lock(unspool, call):
    session = unspool.collect(locks(), "contend_file", call)
    (lock,) = contended(unspool, session)
    assert (lock["name"], lock["kind"]) == (str(unspool.directory / "a.lock"), "file")
    check_holder(unspool, session, "rotate")
    assert "slow-io" not in advise(unspool, session)


@pytest.mark.parametrize(
    "libc, words",
    [
        ("musl", ["cycle", "checked"]),
        ("musl-static", ["cycle", "checked"]),
        ("glibc", ["cycle_in_libc"]),
        ("musl", ["cycle_in_libc"]),
        ("glibc", ["cycle_shared"]),
        pytest.param("glibc", ["cycle_file", "flock"], marks=pytest.mark.kernels),
        ("glibc", ["cycle_file", "ofd"]),
    ],
    ids=str,
)
def test_a_deadlock_through_any_lock_that_keeps_its_owner(unspool, libc, words):
    blocked = 3 if words[0] in ("cycle", "cycle_in_libc") else 2
    check_deadlock(record_hung(unspool, locks(libc), *words, blocked=blocked))


def test_with_no_owner_the_run_and_the_report_both_cannot_tell(unspool):
    session = unspool.collect("timeout", 2.5, locks("musl"), "cycle", "plain", status=124)
    check_cannot_tell(unspool, session)


@pytest.mark.guest
def test_the_number_in_musls_locked_word_is_no_owner_where_it_is_a_tid(unspool):
    """That number is 16. In a new PID namespace, the first thread that waits gets that tid."""
    script = "for i in 1 2 3 4 5 6 7 8 9 10 11 12 13; do /bin/true; done; $0 cycle plain & sleep 5"
    session = unspool.collect("unshare", "--pid", "--fork", "sh", "-c", script, locks("musl"))
    check_cannot_tell(unspool, session)


def test_the_warning_is_the_reports(unspool):
    collector = unspool.start(locks(), "cycle_file", "flock")
    collector.wait_for("cross_files")
    assert f"2 threads are {WARNING}" in collector.stderr
    os.kill(int(re.search(r"^ +1 +(\d+) ", collector.stderr, re.MULTILINE)[1]), signal.SIGKILL)
    assert collector.finish().stderr.count(WARNING) == 1


def test_rusts_mutex_keeps_no_owner(unspool):
    rustc = [needs.command("rustc"), "-O", PROGRAMS / "runtimes/crossed.rs"]
    subprocess.run(rustc, cwd=unspool.directory, check=True)
    check_cannot_tell(unspool, record_hung(unspool, "./crossed"))


@pytest.mark.parametrize(
    "scenario, kind",
    [
        ("idle", "poll"),
        pytest.param("registered", "poll", marks=pytest.mark.kernels),
        ("reading", "io"),
    ],
)
def test_a_ring_with_nothing_in_flight_is_idle(unspool, scenario, kind):
    session = unspool.collect(program("runtimes/ring"), scenario)
    waits = session.query("SELECT * FROM waits WHERE call = 'io_uring_enter'")
    assert [(wait.kind, wait.object) for wait in waits] == [(kind, "[io_uring]")] * 4
    if kind == "poll":
        assert all(wait.idle for wait in waits) and advise(unspool, session) == {}

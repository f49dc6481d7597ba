"""Which lock was waited for, by whom, who held it, and deadlocks."""

import re
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from support import needs
from support.paths import PROGRAMS
from support.process import wait_until
from support.product import Unspool
from support.programs import program
from support.session import MS, Session
from support.traces import own_findings


def sections(unspool: Unspool, session: Session, view: str) -> dict:
    return unspool.json("report", session, "--view", view)["sections"]


def main_stack(session: Session, lock: str, role: str) -> list[str]:
    stack_id = session.value(
        "SELECT stack_id FROM lock_stacks s JOIN locks l USING (pid, address)"
        " WHERE name = ? AND role = ? ORDER BY s.wait_ns DESC LIMIT 1",
        lock,
        role,
    )
    return session.functions(stack_id)


def check_four_to_one(session: Session) -> None:
    heavy, light = session.query("SELECT * FROM locks ORDER BY wait_ns DESC LIMIT 2")
    assert (heavy.name, light.name, heavy.kind) == ("heavy_lock", "light_lock", "mutex")
    assert heavy.wait_ns / light.wait_ns == pytest.approx(4, rel=0.2)
    for which in "heavy", "light":
        assert f"hold_{which}" in main_stack(session, f"{which}_lock", "holder")
        assert f"want_{which}" in main_stack(session, f"{which}_lock", "waiter")
    by_stack = "SELECT sum(wait_ns) FROM lock_stacks WHERE role = 'waiter' AND address = ?"
    assert session.value(by_stack, heavy.address) == pytest.approx(heavy.wait_ns, rel=0.01)


@pytest.mark.parametrize("attached", [False, True])
def test_long_waits_for_two_locks(unspool: Unspool, attached: bool) -> None:
    collect = unspool.collect_attached if attached else unspool.collect
    session = collect(program("two_locks"), 10, 20000)
    check_four_to_one(session)
    doing = sections(unspool, session, "locks")["meanwhile"][0]
    assert (doing["lock"], doing["state"]) == ("heavy_lock", "sleep")
    assert "meanwhile" in doing["stack"]
    assert re.search(r"heavy_lock is contended.*held by hold.*sleeping in sleep_ns", session.stderr)


def test_waits_below_the_threshold_for_two_locks(unspool: Unspool) -> None:
    options = ["--osrt-threshold", "pthread:1s"]
    session = unspool.collect(program("two_locks"), 600, 300, options=options)
    assert session.value("SELECT count(*) FROM waits WHERE kind = 'lock'") == 0
    check_four_to_one(session)


def test_a_busy_holder_is_seen_running(unspool: Unspool) -> None:
    session = unspool.collect(program("two_locks"), 3, 20000, 1)
    doing = sections(unspool, session, "locks")["meanwhile"]
    assert "meanwhile" in next(row for row in doing if row["state"] == "running")["stack"]


def copy_libc_without_symbols(directory: Path) -> None:
    """With another build ID, the copy has no debug file even where libc6-dbg is installed."""
    path = re.search(r"/\S*/libc\.so\.6", Path("/proc/self/maps").read_text())
    assert path
    libc = bytearray(Path(path[0]).read_bytes())
    note = struct.pack("III4s", 4, 20, 3, b"GNU")
    libc[libc.index(note) + len(note)] ^= 0xFF
    (directory / "libc.so.6").write_bytes(libc)


@pytest.fixture(scope="module", params=["installed libc", "stripped libc", "attached"])
def every_kind(request: pytest.FixtureRequest, module_unspool: Unspool) -> Session:
    if request.param == "attached":
        return module_unspool.collect_attached(program("sync_kinds"))
    options = []
    if request.param == "stripped libc":
        copy_libc_without_symbols(module_unspool.directory)
        options = ["--environment", f"LD_LIBRARY_PATH={module_unspool.directory}"]
    session = module_unspool.collect(program("sync_kinds"), options=options)
    if options:
        assert not session.query("SELECT * FROM frame WHERE module = 'libc.so.6' AND line > 0")
    return session


def longest_wait(session: Session, thread: str) -> dict:
    longest = "SELECT * FROM waits WHERE tid = ? ORDER BY end_ns - start_ns DESC LIMIT 1"
    return session.one(longest, session.thread(thread).tid)


@pytest.mark.parametrize(
    "thread, kind, call",
    [
        ("mutex", "lock", "pthread_mutex_lock"),
        ("timedlock", "lock", "pthread_mutex_timedlock"),
        ("rdlock", "lock", "pthread_rwlock_rdlock"),
        ("wrlock", "lock", "pthread_rwlock_wrlock"),
        ("timedrdlock", "lock", "pthread_rwlock_timedrdlock"),
        ("timedwrlock", "lock", "pthread_rwlock_timedwrlock"),
        ("std::mutex", "lock", "pthread_mutex_lock"),
        ("shared_mutex", "lock", "pthread_rwlock_rdlock"),
        ("cond", "cond", "pthread_cond_wait"),
        ("timedwait", "cond", "pthread_cond_timedwait"),
        ("std::cond", "cond", "pthread_cond_wait"),
        ("barrier", "barrier", "pthread_barrier_wait"),
        ("sem", "semaphore", "sem_wait"),
        ("sem_timed", "semaphore", "sem_timedwait"),
        ("join", "join", "pthread_join"),
        ("timedjoin", "join", "pthread_timedjoin_np"),
        ("futex", "futex", "futex"),
    ],
)
def test_each_wait_has_its_kind_and_call(
    every_kind: Session, thread: str, kind: str, call: str
) -> None:
    wait = longest_wait(every_kind, thread)
    assert (wait["kind"], wait["call"]) == (kind, call)
    total = "SELECT total_ns FROM wait_totals WHERE tid = ? AND kind = ?"
    assert every_kind.value(total, wait["tid"], kind) >= wait["end_ns"] - wait["start_ns"]


def test_locks_are_named(every_kind: Session) -> None:
    def lock_of(thread: str) -> dict:
        address = longest_wait(every_kind, thread)["address"]
        return every_kind.one("SELECT * FROM locks WHERE address = ?", address)

    assert lock_of("mutex")["name"] == "plain_mutex"
    assert lock_of("std::mutex")["name"] == "cache.guard"
    assert re.fullmatch(
        r"mutex in take_heap_mutex.*sync_kinds.cpp:\d+\).*", lock_of("heap")["name"]
    )
    rwlock = lock_of("rdlock")
    assert rwlock == lock_of("wrlock")
    assert (rwlock["name"], rwlock["kind"], rwlock["threads"]) == ("table_lock", "rwlock", 2)
    assert rwlock["address"] == every_kind.truth["table_lock"]


@pytest.mark.slow
def test_rusts_locks(unspool: Unspool, tmp_path: Path) -> None:
    binary = tmp_path / "rust_locks"
    command = [needs.command("rustc"), "-O", "-o", binary, PROGRAMS / "rust_locks.rs"]
    subprocess.run(command, check=True)
    session = unspool.collect(binary)
    waits = {name: longest_wait(session, name) for name in ("mutex", "read", "write", "condvar")}
    assert [wait["kind"] for wait in waits.values()] == ["lock", "lock", "lock", "cond"]
    assert waits["read"]["address"] == waits["write"]["address"] != waits["mutex"]["address"]


def test_an_idle_pool_is_not_contention(unspool: Unspool) -> None:
    session = unspool.collect(program("idle_pool"))
    assert session.value("SELECT name FROM locks ORDER BY wait_ns DESC LIMIT 1") == "hot_lock"
    summary = sections(unspool, session, "summary")
    findings = [finding["summary"] for finding in own_findings(unspool, session)]
    assert "hot_lock" in findings[0]
    assert not any("park" in finding for finding in findings)
    assert summary["time"][-1]["state"] == "idle" and summary["waits"][0]["kind"] != "cond"


def test_locks_that_one_line_takes_are_one_finding(unspool: Unspool) -> None:
    session = unspool.collect(program("blocking"), "contend_on_heap")
    locks = session.query("SELECT * FROM locks WHERE name GLOB '*lock_bucket*'")
    assert len(locks) == 3 and "(×3) is contended: 3 threads" in session.stderr
    waiters = sections(unspool, session, "locks")["waiters"][0]
    assert waiters["wait_ns"] == pytest.approx(sum(lock.wait_ns for lock in locks), rel=0.01)


def test_pythons_lock_is_a_lock_and_its_idle_pool_is_not(unspool: Unspool) -> None:
    session = unspool.collect(needs.command("/usr/bin/python3"), PROGRAMS / "python_locks.py")
    locks = session.column("SELECT name FROM locks WHERE kind = 'mutex' AND wait_ns > 50e6")
    assert len(locks) == 1 and locks[0].startswith("mutex in store (python_locks.py:")
    assert re.search(r"held by store .* while sleeping in store", session.stderr)

    places = sections(unspool, session, "waits")["places"]
    kinds = {(row["place"].split()[0], row["kind"]) for row in places}
    assert {("await_event", "cond"), ("main", "join"), ("_worker", "semaphore")} <= kinds
    text = unspool.run("report", session, "--view", "locks").stdout
    assert "in sem_wait < store < " in text


@pytest.mark.slow
def test_the_walk_in_the_docs(unspool: Unspool) -> None:
    session = unspool.collect(program("price_cache"))
    assert re.search(r"mutex cache.lock is contended.*held by price_of", session.stderr)
    doing = sections(unspool, session, "locks")["meanwhile"]
    assert next(row for row in doing if row["state"] == "sleep")["function"] == "ask_server"
    on_path = sections(unspool, session, "critical-path")["functions"]
    asking = next(row for row in on_path if row["state"] == "sleep")
    assert asking["function"] == "ask_server" and asking["path_ns"] > 1500 * MS


def check_ring(session: Session, truth: dict[str, int], size: int) -> None:
    rows = session.query("SELECT * FROM deadlocks")
    assert {(row.cycle, row.tid, row.address, row.owner_tid) for row in rows} == {
        (1, truth[f"tid{i}"], truth[f"lock{(i + 1) % size}"], truth[f"tid{(i + 1) % size}"])
        for i in range(size)
    }
    assert all("take_next" in session.functions(row.stack_id) for row in rows)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_deadlock_is_found_on_attach(unspool: Unspool, size: int) -> None:
    hung = unspool.spawn(program("lock_ring"), size, 1).wait_ready()
    session = unspool.attach(hung.pid, ["--duration", 0.6]).finish()
    check_ring(session, hung.truth, size)
    assert "Deadlock" in session.stderr and "ring" in session.stderr
    assert session.stderr.count("take_next") >= size


def test_a_wrapped_deadlock_is_reported_while_it_hangs_and_after(unspool: Unspool) -> None:
    collector = unspool.start(program("lock_ring"), 2, 1)
    wait_until(lambda: "take_next" in collector.stderr, "the report of the deadlock")
    session = collector.stop(signal.SIGTERM, status=128 + signal.SIGTERM)
    check_ring(session, session.truth, 2)


@pytest.mark.parametrize("closed, timed", [(0, 0), (1, 1)])
def test_mere_waiting_is_no_deadlock(unspool: Unspool, closed: int, timed: int) -> None:
    slow = unspool.spawn(program("lock_ring"), 3, closed, timed).wait_ready()
    session = unspool.attach(slow.pid, ["--duration", 0.6]).finish()
    assert session.value("SELECT sum(wait_ns) FROM locks") > 500 * MS
    assert session.query("SELECT * FROM deadlocks") == []
    assert "deadlock" not in session.stderr.replace(str(unspool.directory), "").lower()

"""Causes on random schedules, against a slow and plain reckoning of each microsecond."""

import random
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

import pytest

from support.paths import ROOT, UNSPOOL
from support.session import US, Session

pytestmark = pytest.mark.slow


@dataclass
class Wait:
    thread: int
    start: int
    kind: str
    woken: int = 0
    end: int = 0
    waker: int | None = None


def simulate(rng, threads, length):
    """Threads that wait for each other, for one lock, or for files. None of that is ever idle."""
    waits, waiting, queue, free_from = [], {}, [], dict.fromkeys(range(1, threads + 1), 0)
    holder = None

    def wake(thread, now, waker):
        wait = waiting.pop(thread)
        wait.woken, wait.end, wait.waker = now, now + rng.randint(0, 5), waker
        free_from[thread] = wait.end + 1

    for now in range(1, length):
        thread = rng.randint(1, threads)
        if thread in waiting:
            if waiting[thread].kind == "page_fault" and rng.random() < 0.3:
                wake(thread, now, None)
            continue
        if now < free_from[thread]:
            continue
        action = rng.choice(["barrier", "page_fault", "lock", "wake", "wake", "wake"])
        at_barrier = [other for other, wait in waiting.items() if wait.kind == "barrier"]
        if action == "wake" and at_barrier:
            wake(rng.choice(at_barrier), now, thread)
        elif action == "lock" and holder == thread:
            holder = queue.pop(0) if queue else None
            if holder:
                wake(holder, now, thread)
        elif action == "lock" and holder is None:
            holder = thread
        elif action != "wake" and len(waiting) < threads - 1:
            waiting[thread] = Wait(thread, now, action)
            waits.append(waiting[thread])
            queue += [thread] * (action == "lock")
    for wait in waiting.values():
        wait.woken = wait.end = length + 10
    return waits


def reckon(waits, length):
    """The microseconds of each (waiter, cause, its state)."""
    off_cpu = {(w.thread, now): w for w in waits for now in range(w.start, w.end)}
    releases = sorted((w.woken, w.waker) for w in waits if w.kind == "lock" and w.waker)

    def end_of(wait, now):
        waker = wait.waker
        if wait.kind == "lock":
            waker = next((who for when, who in releases if now < when <= wait.woken), None)
        if not waker:
            return (wait.thread, wait.kind) if wait.kind == "page_fault" else None
        further = off_cpu.get((waker, now))
        if not further or now >= further.woken:
            return waker, "runnable" if further else "running"
        return end_of(further, now) or (waker, further.kind)

    return Counter(
        (wait.thread, *(end_of(wait, now) or (None, None)))
        for wait in waits
        for now in range(wait.start, wait.woken)
    )


def derive(path, waits, threads, length):
    """A database of another schema has its causes derived as it is opened."""
    draft = path.with_suffix(".draft")
    with closing(sqlite3.connect(draft)) as db:
        for schema in sorted((ROOT / "user/model/schema").glob("*.sql")):
            db.executescript(schema.read_text())
        for thread in range(1, threads + 1):
            db.execute(
                "INSERT INTO thread (id, process_id, pid, tid, start_ns, end_ns)"
                " VALUES (?, 1, 1, ?, 0, ?)",
                (thread, thread, (length + 10) * US),
            )
        db.execute("INSERT INTO lock (process_id, address) VALUES (1, 8)")
        for w in waits:
            start, woken, end = w.start * US, w.woken * US, w.end * US
            db.execute(
                "INSERT INTO off_cpu (thread_id, start_ns, woken_ns, end_ns, kind, address, listed,"
                " waker_kind, waker_id) VALUES (?, ?, ?, ?, ?, ?, 1, ?, ?)",
                (w.thread, start, woken, end, w.kind, {"lock": 8, "barrier": 16}.get(w.kind))
                + ("thread" if w.waker else None, w.waker),
            )
            row = (w.thread, start, woken, w.kind, woken - start)
            db.execute("INSERT INTO stack_time VALUES (?, ?, ?, ?, NULL, ?, 0)", row)
        db.commit()
    subprocess.run([UNSPOOL, "export", draft, "-o", path], check=True, capture_output=True)
    return Session(path)


def totals(session):
    sql = "SELECT tid, cause_tid, cause_state, sum(total_ns) AS ns FROM causes GROUP BY 1, 2, 3"
    return Counter({(r.tid, r.cause_tid, r.cause_state): r.ns for r in session.query(sql)})


@pytest.mark.parametrize("seed", range(12))
def test_each_blocked_nanosecond_goes_to_its_one_cause(tmp_path, seed):
    rng = random.Random(seed)
    threads = rng.choice([2, 3, 5, 12, 40])
    waits = simulate(rng, threads, 4000)
    found = totals(derive(tmp_path / "run.db", waits, threads, 4000))
    true = Counter({key: us * US for key, us in reckon(waits, 4000).items()})

    for thread in range(1, threads + 1):
        assert sum(ns for key, ns in found.items() if key[0] == thread) == sum(
            (wait.woken - wait.start) * US for wait in waits if wait.thread == thread
        )
    # Waits with very many pieces are sampled, and only crowds make those.
    assert (true - found).total() <= (0 if threads <= 3 else 0.1) * true.total()

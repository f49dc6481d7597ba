"""Chance events of real runs, planted in made ones, that must not change an answer."""

import pytest

from support.traces import advise
from support.session import MS, US
from support.synthetic import EPOCH_NS, synthetic

MAIN, WORKER = 1, 2
LENGTH_NS = 2000 * MS
STACKS = {
    "queue": ["select", "poll", "receive", "get", "work"],
    "start": ["wait", "start_helper", "work"],
    "lock": ["take", "main"],
    "long": ["nap", "save", "work"],
    "brief": ["nap", "retry", "work"],
}


def wait(thread, place, kind, start, length, **more):
    times = dict(start_ns=start, woken_ns=start + length, end_ns=start + length)
    row = dict(thread_id=thread, stack_id=1000 + list(STACKS).index(place), kind=kind, listed=1)
    return row | {name: EPOCH_NS + ns for name, ns in times.items()} | more


def planted(tmp_path, waits):
    def change(db):
        for table in ["off_cpu", "sample", "stack_time", "wait_total", "lock"]:
            db.execute(f"DELETE FROM {table}")
        db.execute("INSERT INTO lock (process_id, address, kind, name) VALUES (1, 8, 'mutex', 'm')")
        functions = sorted({function for stack in STACKS.values() for function in stack})
        db.executemany(
            "INSERT INTO frame (id, function, module, inlined, kernel) VALUES (?, ?, 'app', 0, 0)",
            enumerate(functions, 1000),
        )
        for number, stack in enumerate(STACKS.values(), 1000):
            frames = str([1000 + functions.index(function) for function in stack])
            db.execute(
                "INSERT INTO stack VALUES (?, 'complete', ?, ?)", (number, len(stack), frames)
            )
        for row in waits:
            places = ", ".join("?" * len(row))
            db.execute(f"INSERT INTO off_cpu ({', '.join(row)}) VALUES ({places})", [*row.values()])
        db.execute(
            "INSERT INTO wait_total (thread_id, time_ns, kind, address, count, total_ns, short_ns)"
            " SELECT thread_id, start_ns, kind, address, 1, woken_ns - start_ns, 0 FROM off_cpu"
            " WHERE address"
        )
        db.execute(
            "INSERT INTO stack_time SELECT thread_id, start_ns, woken_ns, kind, stack_id,"
            " woken_ns - start_ns, 0 FROM off_cpu WHERE address"
        )

    return synthetic(tmp_path / "run.db", threads=2, change=change)


def idle_kinds(tmp_path, waits):
    """Those of the worker's waits."""
    session = planted(tmp_path, waits)
    return session.column(f"SELECT state FROM idle_wait WHERE thread_id = {WORKER}")


@pytest.mark.parametrize("waited_ns, is_idle", [(50 * US, True), (LENGTH_NS, False)])
def test_a_lock_that_is_let_go_on_the_way_into_a_wait_is_not_held(tmp_path, waited_ns, is_idle):
    parked = wait(WORKER, "queue", "cond", 20 * US, LENGTH_NS - 20 * US)
    wanted = wait(MAIN, "lock", "lock", 0, waited_ns, address=8, owner_id=WORKER)
    assert ("cond" in idle_kinds(tmp_path, [parked, wanted])) == is_idle


@pytest.mark.parametrize("moments, is_idle", [([1], True), ([1, 13, 25, 37], False)])
def test_one_sampled_wait_does_not_stand_for_a_loop(tmp_path, moments, is_idle):
    """Each sample stands for 100 waits. Only if they recur is the shallower place the rest."""
    polls = [wait(WORKER, "queue", "poll", turn * 50 * MS, 45 * MS) for turn in range(40)]
    sampled = dict(listed=0, wait_weight_ns=5 * MS)
    starts = [
        wait(WORKER, "start", "cond", turn * 50 * MS - MS, 50 * US, **sampled) for turn in moments
    ]
    assert ("poll" in idle_kinds(tmp_path, polls + starts)) == is_idle


@pytest.mark.parametrize("are_forked", [True, False])
def test_a_parent_is_not_in_its_forked_workers_team_if_some_have_no_sample(unspool, are_forked):
    def change(db):
        db.execute(
            "UPDATE thread SET creator_id = 1, pid = iif(?, tid, pid) WHERE id > 1", [are_forked]
        )
        db.execute("UPDATE thread SET running_ns = iif(id = 1, 9e8, 5e7), runnable_ns = 0")
        db.execute("DELETE FROM stack_time")
        db.execute(
            "INSERT INTO stack_time (thread_id, time_ns, end_ns, state, stack_id, total_ns)"
            " SELECT id, start_ns, end_ns, 'running', iif(id > 2, NULL, 3), running_ns FROM thread"
        )

    session = synthetic(unspool.directory / "team.db", threads=4, change=change)
    assert ("load-imbalance" in advise(unspool, session)) != are_forked


def test_a_rare_sampled_stack_does_not_stand_for_what_a_holder_did(unspool):
    wanted = wait(MAIN, "lock", "lock", 0, 100 * MS, address=8, owner_id=WORKER)
    brief = wait(WORKER, "brief", "sleep", MS, 50 * US, listed=0, wait_weight_ns=MS)
    long = wait(WORKER, "long", "sleep", 10 * MS, 90 * MS)
    session = planted(unspool.directory, [wanted, brief, long])
    doing = unspool.json("report", session, "--view", "locks")["sections"]["meanwhile"][0]
    assert doing["estimated"] and doing["stack"] == STACKS["long"]

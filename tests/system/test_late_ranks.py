"""Who was late, where and why: from traced calls, from stacks alone, and from steps alone."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from support import needs
from support.mpi import MELT, TRACE, library, record
from support.paths import PROGRAMS, UNSPOOL
from support.session import MS, SECOND
from support.traces import advise, cluster, own_findings, span, write_trace

EVIDENCE = pytest.mark.parametrize("options", [TRACE, ()], ids=["traced", "sampled"])
# These are true of ranks that outnumber the CPUs.
CROWDING = {"oversubscription", "bad-binding", "migrations"}


def run_late(unspool, name, ranks, *arguments, **how):
    mpi = library(name)
    return record(unspool, mpi, ranks, mpi.build("late"), *arguments, **how)


def findings(unspool, session):
    return [
        finding for finding in own_findings(unspool, session) if finding["rule"] not in CROWDING
    ]


def path_share(session, rank):
    """Of the critical path, once the ranks have begun to wait for each other."""
    return session.value(
        "SELECT total((s.end_ns - s.start_ns) * (rank = ?)) / total(s.end_ns - s.start_ns)"
        " FROM path_step s JOIN thread_rank USING (thread_id),"
        " (SELECT min(start_ns) AS first_ns, max(end_ns) AS last_ns FROM rank_wait"
        "  WHERE name IS NOT 'MPI_Finalize')"
        " WHERE s.end_ns > first_ns AND s.start_ns < last_ns AND state != 'runnable'",
        rank,
    )


def check_late(unspool, session, doing):
    """Rank 1 is the late one, by every account."""
    first, *others = findings(unspool, session)
    assert re.match(rf"Rank 1 is late, (mostly |above all )?{doing}", first["summary"]), first
    assert not {"spinning", "serial-phase", "critical-wait"} & {each["rule"] for each in others}
    assert path_share(session, 1) > 0.7
    result = cluster(unspool, "job")
    assert re.search(rf"^Rank 1 is late, mostly {doing}", result.stdout, re.M), result.stdout
    assert result.query("SELECT * FROM late_arrivals")[0].late_rank == 1
    slow = result.query("SELECT * FROM slow_rank WHERE reason != 'in line with the others'")
    assert [row.rank for row in slow] == [1]
    return result


@pytest.mark.slow
@EVIDENCE
@pytest.mark.parametrize("name, ranks", [("openmpi", 2), ("mpich=5", 2), ("openmpi", 4)])
def test_a_rank_that_is_blocked(unspool, name, ranks, options):
    session = run_late(unspool, name, ranks, "io", "allreduce", options=options)
    result = check_late(unspool, session, "sleeping in sleep_ns .* < read_input")
    site = result.query("SELECT * FROM late_arrivals")[0]
    assert site.call == "MPI_Allreduce" and site.place.startswith("meet (late.c:")
    assert 0.7 < site.wait_ns / (12 * 57 * MS * (ranks - 1)) < 1.3
    causes = unspool.run("report", session, "--view", "causes").stdout
    assert re.search(r"waiting for a rank in meet.*\n.*rank 1 \(\d+\) was sleeping", causes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, meeting, call",
    [
        ("openmpi", "bcast", "MPI_Bcast"),
        ("openmpi", "send", "MPI_Send"),
        ("openmpi", "poll", "MPI_Testall"),
        ("mpich", "ibarrier", "MPI_Wait"),
        ("mpich", "waitall", "MPI_Waitall"),
    ],
)
def test_waiting_is_told_from_transfer(unspool, name, meeting, call):
    session = run_late(unspool, name, 2, "io", meeting)
    early, late = session.query("SELECT * FROM mpi_calls WHERE name = ? ORDER BY rank", call)
    assert early.late_ns > 0.7 * early.total_ns > 0 and late.late_ns < early.late_ns / 5
    check_late(unspool, session, "sleeping")


@pytest.mark.slow
@pytest.mark.parametrize(
    "meeting, call", [("waitall", "MPI_Waitall"), ("allreduce", "MPI_Allreduce")]
)
def test_a_call_that_leaves_no_frame_is_named_and_seen_to_spin(unspool, meeting, call):
    session = run_late(unspool, "mpich=5", 2, "slow", meeting, 20, options=())
    result = check_late(unspool, session, "running in refine")
    assert result.query("SELECT * FROM communication_time_sum")[0].longest_function == call
    spinning = "SELECT avg(stack_id IN spinning_stack) FROM samples JOIN communicating_stack"
    assert session.value(f"{spinning} USING (stack_id) WHERE call = ?", call) > 0.9


@pytest.mark.slow
def test_a_delay_is_followed_round_a_ring(unspool):
    session = run_late(unspool, "openmpi", 4, "io", "waitall")
    pairs = "SELECT late_rank FROM rank_wait GROUP BY rank, 1 HAVING sum(end_ns - start_ns) > 300e6"
    assert sorted(session.column(pairs)) == [1, 2, 3]
    assert findings(unspool, session)[0]["summary"].startswith("Rank 1 is late")


@pytest.mark.slow
@EVIDENCE
@pytest.mark.parametrize("ranks", [2, 4])
def test_ranks_that_take_turns(unspool, ranks, options):
    session = run_late(
        unspool, "openmpi", ranks, "turns", "allreduce", 16, options=(*options, "--marks")
    )
    first = findings(unspool, session)[0]
    assert re.match(
        r"The ranks take turns being late, (mostly )?running in refine", first["summary"]
    )
    result = cluster(unspool, "job")
    assert "take turns" in result.stdout and "in line with the others" not in result.stdout
    steps = result.query("SELECT * FROM late_steps")
    assert sum(row.late_rank == (row.step - 1) % ranks for row in steps) >= (15 if options else 10)


@pytest.mark.slow
@EVIDENCE
@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_more_ranks_than_cpus(unspool, name, options):
    session = run_late(unspool, name, 4, "slow", "allreduce", 20, options=options)
    result = check_late(unspool, session, "running in refine")
    page = (result.path.parent / "cluster.html").read_text()
    rows = page.partition("Own time by rank")[2].partition("</table>")[0].split("<tr>")[2:]
    own = [sum(map(int, re.findall(r'data-value="(\d+)"', row))) for row in rows]
    excess = result.column("SELECT excess_ns FROM slow_rank ORDER BY rank")
    assert [ns - own[0] for ns in own] == pytest.approx([ns - excess[0] for ns in excess], abs=MS)
    for rank in result.query("SELECT * FROM cluster_time_summary"):
        queued = "SELECT runnable_ns FROM lead_thread JOIN thread ON id = thread_id WHERE rank = ?"
        assert rank.runnable_ns == pytest.approx(session.value(queued, rank.rank), abs=MS)


@pytest.mark.slow
@EVIDENCE
def test_steps_far_shorter_than_the_sampling_period(unspool, options):
    session = run_late(unspool, "openmpi", 2, "fine-slow", "allreduce", 1500, options=options)
    check_late(unspool, session, "running in refine")


@pytest.mark.slow
def test_turns_far_shorter_than_the_sampling_period(unspool):
    session = run_late(unspool, "openmpi", 2, "fine-turns", "allreduce", 1500)
    summary = findings(unspool, session)[0]["summary"]
    assert re.match("The ranks take turns being late, (mostly )?running in refine", summary)


@pytest.mark.slow
@EVIDENCE
@pytest.mark.parametrize(
    "name, ranks, pattern, steps",
    [("openmpi", 2, "fine", 4000), ("mpich", 2, "balanced", 25), ("openmpi", 4, "balanced", 16)],
)
def test_a_balanced_job_has_no_finding(unspool, name, ranks, pattern, steps, options):
    session = run_late(unspool, name, ranks, pattern, "allreduce", steps, options=options)
    assert not findings(unspool, session)
    assert "not seen to wait for late ones" in cluster(unspool, "job").stdout


@pytest.mark.slow
@EVIDENCE
def test_lammps_with_an_uneven_decomposition(unspool, options):
    """Rank 1 has 80% of the atoms. LAMMPS counts the wait for it under Comm."""
    (unspool.directory / "melt").write_text(MELT.format(cut=0.2, steps=250))
    app = [needs.command("lmp"), "-in", "melt", "-log", "none"]
    session = record(unspool, library("openmpi"), 2, *app, options=options)
    check_late(unspool, session, "running in .*PairLJCut")
    if options:
        longest = re.search(r"^Comm +\|.*?\|.*?\| *([\d.]+)", session.stdout, re.M)
        traced = "SELECT sum(total_ns) FROM mpi_calls WHERE rank = 0 AND name NOT GLOB '*Init*'"
        assert session.value(traced) == pytest.approx(float(longest[1]) * SECOND, rel=0.2)


def move_clock(database, ahead_ns):
    """A namespace cannot have a time of day of its own, so the recording is given one."""
    with closing(sqlite3.connect(database)) as db, db:
        for (table,) in db.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table'"
        ).fetchall():
            for column in [row[1] for row in db.execute(f"PRAGMA table_info({table})")]:
                if re.fullmatch("(start|end|time|woken|arrival)_ns", column):
                    db.execute(f"UPDATE {table} SET {column} = {column} + {ahead_ns}")
        db.execute(
            "REPLACE INTO session VALUES ('boot_id', ?), ('clock_error_ns', NULL)", [ahead_ns]
        )


ON_ITS_HOST = """
hostname node$OMPI_COMM_WORLD_RANK
exec unshare --time --fork --monotonic $((1000 * OMPI_COMM_WORLD_RANK)) "$@"
"""


@pytest.mark.slow
@pytest.mark.guest
def test_two_hosts_that_are_namespaces(unspool):
    mpi = library("openmpi")
    host = ["unshare", "--uts", "sh", "-c", ON_ITS_HOST, "sh"]
    collect = [UNSPOOL, "collect", "-q", *TRACE, "-o", "job"]
    job = unspool.spawn(*mpi.mpirun(2), *host, *collect, mpi.build("late"), "io", "allreduce", 40)
    assert job.wait() == 0, job
    result = cluster(unspool, "job", "-m", "late_arrivals")
    assert "2 ranks on 2 hosts" in result.stdout
    first = result.query("SELECT * FROM late_arrivals WHERE call = 'MPI_Allreduce'")[0]
    assert first.late_rank == 1 and "read_input" in first.doing


@pytest.mark.slow
@pytest.mark.parametrize("pattern, verdict", [("io", "Rank 1 is late"), ("turns", "take turns")])
def test_two_hosts_whose_clocks_are_seconds_apart(unspool, pattern, verdict):
    run_late(unspool, "openmpi", 2, pattern, "allreduce", options=(*TRACE, "--separate-ranks"))
    result = cluster(unspool, "job")
    assert verdict in result.stdout
    late = "SELECT late_ns FROM mpi_calls WHERE name = 'MPI_Allreduce' ORDER BY rank"
    expected = result.column(late)

    (unspool.directory / "moved").mkdir()
    for index, database in enumerate(unspool.directory.glob("job/*/*.db")):
        move_clock(
            shutil.copy(database, unspool.directory / f"moved/{index}.db"), index * 7 * SECOND
        )
    result = cluster(unspool, "moved")
    assert verdict in result.stdout and "going by their meetings in MPI" in result.stdout
    assert result.column(late) == pytest.approx(expected, abs=50 * MS)

    (unspool.directory / "moved/0.db").unlink()
    assert re.search("rank [01] is missing", cluster(unspool, "moved").stderr)


@pytest.mark.slow
def test_a_job_is_narrowed_to_a_span(unspool):
    run_late(unspool, "mpich", 2, "io", "allreduce", 20, options=(*TRACE, "--marks"))
    waited = "SELECT sum(wait_ns) FROM late_arrivals WHERE late_rank = 1 AND call = 'MPI_Allreduce'"
    whole = cluster(unspool, "job").value(waited)
    assert cluster(unspool, "job", "--range", "step").value(waited) == pytest.approx(
        whole, rel=0.02
    )
    assert 0 < cluster(unspool, "job", "--from", "-0.6s", "--to", "-0.3s").value(waited) <= 300 * MS
    assert cluster(unspool, "job", "--step_id", 5).column("SELECT step FROM late_steps") == [5]
    unspool.run("cluster", "-d", "job", "--step_id", 5, "--from", 1, status=2)


@pytest.mark.slow
def test_gloo_under_torchrun(unspool):
    needs.root()
    torchrun = "/usr/bin/python3 -m torch.distributed.run --nproc_per_node 2".split()
    meeting = "--rdzv_backend c10d --rdzv_endpoint 127.0.0.1:0".split()
    meeting += "--redirects 1 --tee 1".split()  # Debian 12's fails without them
    environment = ["--environment", "GLOO_SOCKET_IFNAME=lo", "-o", "job", "--type", "db"]
    session = unspool.collect(*torchrun, *meeting, PROGRAMS / "mpi/train.py", options=environment)
    found = advise(unspool, session)
    late = found["late-rank"]
    assert re.match("Rank 1 is late, (mostly )?sleeping in .*read_shard", late["summary"])
    assert not {"critical-wait", "blocked-work", "sleep-polling", "stall"} & set(found)
    rests = "SELECT * FROM idle_wait JOIN lead_thread USING (thread_id) JOIN communicating_stack"
    assert not session.query(f"{rests} USING (stack_id)")

    alone = cluster(unspool, "traces")
    slowest = alone.query("SELECT * FROM slow_rank")[0]
    assert slowest.rank == 1 and "outside any operator" in slowest.reason
    assert set(alone.column("SELECT late_rank FROM late_steps")) == {1}


@pytest.mark.slow
def test_a_session_and_its_traces_are_used_together(unspool):
    """Only the traces have the steps, and only the session has the stacks."""
    session = run_late(unspool, "mpich", 2, "io", "allreduce", options=())
    for rank in session.query("SELECT * FROM lead_thread JOIN thread ON id = thread_id"):
        starts = session.column(
            "SELECT start_ns / 1000 FROM off_cpu WHERE thread_id = ? AND kind = 'sleep'"
            " AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = 'read_input')"
            " ORDER BY 1",
            rank.id,
        )
        steps = [
            span(f"ProfilerStep#{number}", start, end - start, pid=rank.pid, tid=rank.tid)
            for number, (start, end) in enumerate(zip(starts, starts[1:]))
        ]
        write_trace(unspool.directory / f"both/traces/{rank.rank}.json", steps)
    shutil.copytree(session, unspool.directory / "both" / session.path.name)

    each = [f"--with=both/traces/{rank}.json" for rank in (0, 1)]
    for job, *options in ["job", "--with", "both/traces"], ["job", *each], ["both"]:
        result = cluster(unspool, job, *options)
        assert "left out" not in result.stderr
        steps = result.query("SELECT * FROM late_steps")
        assert len(steps) == 11 and all("read_input" in step.doing for step in steps)
    marks = "SELECT count(*) AS n FROM marks WHERE source = 'trace'"
    for options in each, ["--with", "both/traces"]:
        assert unspool.json("query", session, *options, marks) == [{"n": 22}]
    assert "holds no trace" in unspool.run("report", session, "--with", "job", status=1).stderr


def test_turns_are_found_from_steps_alone(unspool):
    for rank in range(3):
        events = []
        for step in range(9):
            start, work = 10**12 + step * 100000, 90000 if step % 3 == rank else 20000
            events += [
                span(f"ProfilerStep#{step}", start, 100000),
                span("aten::mm", start, work),
                span("gloo:all_reduce", start + work, 100000 - work),
            ]
        write_trace(unspool.directory / f"job/rank{rank}.json", events)
    result = cluster(unspool, "job")
    assert "The ranks take turns being late. They wait about 1.26 s" in result.stdout
    steps = result.query("SELECT * FROM late_steps")
    assert [(row.late_rank, row.wait_ns) for row in steps] == [(n % 3, 140 * MS) for n in range(9)]

    ranges = unspool.json("report", "job/rank0.json", "--view", "marks")["sections"]["ranges"]
    (family,) = [row for row in ranges if row["name"].startswith("ProfilerStep")]
    assert (family["name"], family["count"], family["p99_ns"]) == ("ProfilerStep#N", 9, 100 * MS)


def test_a_rank_that_a_shell_left_set_does_not_hide_the_launchers(unspool):
    inherited = "env RANK=0 WORLD_SIZE=1".split()
    ranks = "for n in 0 1 2; do PMI_RANK=$n PMI_SIZE=3 sleep 0.2 & done; wait"
    unspool.collect(*inherited, "sh", "-c", ranks, options=["-o", "job"])
    result = cluster(unspool, "job")
    assert result.column("SELECT rank FROM ranks") == [0, 1, 2] and result.stderr == ""

"""--trace mpi: what each rank called and sent."""

import re
from collections import Counter

import pytest

from support import needs
from support.mpi import TRACE, library, record
from support.paths import UNSPOOL
from support.programs import program
from support.traces import advise, cluster

LIBRARIES = ["openmpi", "mpich", "mpich=5"]


def totals(rows):
    """Counts and bytes, by the first two columns."""
    return {(row.rank, str(row.what)): (row.count, row.bytes) for row in rows}


def calls_of(session):
    return totals(session.query("SELECT *, name AS what FROM mpi_calls"))


def pairs_of(session):
    return totals(session.query("SELECT *, peer AS what FROM mpi_pairs"))


def stated(directory, kind):
    counts, sizes = Counter(), Counter()
    for path in directory.glob("traffic-*.txt"):
        for line in re.findall(rf"^{kind} (\d+) (\w+) (\d+) (\d+)$", path.read_text(), re.M):
            counts[int(line[0]), line[1]] += int(line[2])
            sizes[int(line[0]), line[1]] += int(line[3])
    return {key: (counts[key], sizes[key]) for key in counts}


@pytest.mark.slow
@pytest.mark.parametrize("name", LIBRARIES)
def test_counts_and_bytes_are_exact(unspool, name):
    mpi = library(name)
    session = record(unspool, mpi, 3, mpi.build("traffic"), wraps_launcher=name == "mpich")
    calls, pairs = stated(unspool.directory, "call"), stated(unspool.directory, "pair")
    assert len(calls) > 90 and len(pairs) == 6
    assert (calls_of(session), pairs_of(session)) == (calls, pairs)
    assert not session.query("SELECT * FROM losses WHERE what GLOB 'mpi*'")
    assert not session.query("SELECT * FROM mpi_calls WHERE late_ns NOT BETWEEN 0 AND total_ns")

    result = cluster(unspool, "job")
    assert (calls_of(result), pairs_of(result)) == (calls, pairs)
    page = (result.path.parent / "cluster.html").read_text()
    matrix = page.partition("Who sent to whom")[2].partition("</table>")[0]
    drawn = sorted(map(int, re.findall(r'data-value="(\d+)"', matrix)))
    assert drawn == sorted(size for _, size in pairs.values())


def check_ring(session):
    calls = calls_of(session)
    for rank in 0, 1:
        assert calls[rank, "MPI_Sendrecv"] == (7, 7 * 160)
        assert calls[rank, "MPI_Allreduce"] == (7, 7 * 12)
    assert pairs_of(session) == {(0, "1"): (7, 7 * 80), (1, "0"): (7, 7 * 80)}


@pytest.mark.slow
@pytest.mark.parametrize("binding", ["mpi", "mpi_f08"])
@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_fortran(unspool, name, binding):
    app = program(
        "mpi/ring.F90", cc=needs.command(f"mpifort.{name}"), flags=[f"-DBINDING={binding}"]
    )
    check_ring(record(unspool, library(name), 2, app))


RING = """
from array import array
from mpi4py import MPI
world, sums = MPI.COMM_WORLD, array("i", [1] * 3)
for step in range(7):
    world.Sendrecv(array("d", [1] * 10), 1 - world.rank, recvbuf=array("d", [0] * 10))
    world.Allreduce(MPI.IN_PLACE, sums)
assert sums[0] == 128
"""


@pytest.mark.slow
def test_mpi4py(unspool):
    check_ring(record(unspool, library("openmpi"), 2, "/usr/bin/python3", "-c", RING))


@pytest.mark.slow
def test_counts_stay_exact_at_millions_of_calls_a_second(unspool):
    mpi = library("openmpi")
    session = record(unspool, mpi, 1, mpi.build("cost"), 1000000)
    calls = calls_of(session)
    assert calls[0, "MPI_Send"] == calls[0, "MPI_Irecv"] == (1000000, 8000000)
    assert session.value("SELECT count(*) FROM mpi_meeting") < 100000


@pytest.mark.slow
def test_it_needs_no_privileges(unspool):
    mpi = library("mpich")
    session = record(
        unspool,
        mpi,
        2,
        mpi.build("late"),
        "io",
        "allreduce",
        options=(*TRACE, "--backend", "perf"),
        wraps_launcher=True,
    )
    late = session.query("SELECT * FROM mpi_calls WHERE name = 'MPI_Allreduce' ORDER BY rank")
    assert [row.count for row in late] == [12, 12] and late[0].late_ns > 5 * late[1].late_ns


def test_an_unknown_library_runs_untouched(unspool):
    stub = program("mpi/stub", flags=["-DLIBRARY", "-shared", "-fPIC"], output="libstub.so")
    session = unspool.collect(program("mpi/stub", flags=["-DAPP", stub]), options=TRACE)
    assert session.stdout.startswith("1 2 3 4 5 6 7 8 9 10 11 0\n")
    assert session.stderr.count("warning") == 1 and "so it ran untraced" in session.stderr
    assert not session.query("SELECT * FROM mpi_calls")


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["library", "everything"])
def test_a_library_that_is_linked_statically_runs_untouched(unspool, flags):
    app = program("mpi/stub", flags=["-DAPP", "-DLIBRARY", *flags])
    session = unspool.collect(app, options=TRACE)
    assert session.stdout.startswith("1 2 3 4 5 6 7 8 9 10 11 0\n")
    assert session.stderr.count("has MPI linked statically") == 1


def test_the_apps_own_preloads_come_first(unspool):
    options = [*TRACE, "--environment", "LD_PRELOAD=libm.so.6"]
    session = unspool.collect("printenv", "LD_PRELOAD", options=options)
    assert session.stdout.startswith(f"libm.so.6:{UNSPOOL.resolve().parent}/libunspool-mpi.so\n")


def test_a_running_process_cannot_be_traced_so(unspool):
    sleeper = unspool.spawn("sleep", 60)
    run = unspool.run("collect", *TRACE, "-p", sleeper.pid, status=125)
    assert "as they start; give an app" in run.stderr


@pytest.mark.slow
def test_a_rank_that_dies_is_named_and_the_rest_are_analysed(unspool):
    mpi = library("openmpi")
    session = record(
        unspool, mpi, 3, mpi.build("late"), "dies", "allreduce", wraps_launcher=True, fails=True
    )
    first = next(iter(advise(unspool, session).values()))
    assert "Rank 1 ended without MPI_Finalize, and then so did 2 others" in first["summary"]
    result = cluster(unspool, "job")
    assert result.stdout.count("The job failed") == 1
    assert "rank 1 ended without" in result.column("SELECT problem FROM problems")[0]
    assert result.column("SELECT rank FROM cluster_time_summary") == [0, 1, 2]


@pytest.mark.slow
def test_ranks_that_cannot_start_are_said_to_have_failed(unspool):
    app = ["sh", "-c", "sleep 0.1; no-such-program"]
    session = record(unspool, library("mpich"), 4, *app, options=(), fails=True)
    assert "failed, with status 127" in next(iter(advise(unspool, session).values()))["summary"]
    result = cluster(unspool, "job")
    assert "ended with status 127" in result.stdout and "binding" not in result.stdout

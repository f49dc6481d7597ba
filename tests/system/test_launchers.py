"""Jobs under the launchers that they already use."""

import json
import shutil
import sqlite3

import pytest

from support import needs
from support.paths import UNSPOOL
from support.programs import program
from support.session import SECOND
from support.traces import cluster

COLLECT = [UNSPOOL, "collect", "-o", "job"]

# Stands in for srun: notes its arguments, and starts two tasks of what follows its two options.
SRUN = """#!/bin/sh
printf '%s\\n' "$@" >arguments
[ "$1 $2" = "-n 2" ] || exit 0
shift 2
for rank in 0 1; do SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$rank "$@"; done
"""


@pytest.fixture
def srun(tmp_path):
    (tmp_path / "srun").write_text(SRUN)
    (tmp_path / "srun").chmod(0o755)
    return tmp_path / "srun"


def test_ranks_and_their_number_come_from_the_environment(unspool):
    environments = [
        "RANK=0 WORLD_SIZE=5 SLURM_PROCID=7",
        "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=5 SLURM_STEP_ID=0 ENVIRONMENT=BATCH",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=5",
        "PMI_RANK=3 PMI_SIZE=5",
    ]
    for rank, environment in enumerate(environments):
        prefix = ["env", *environment.split()]
        session = unspool.collect(
            program("stages"), 50, 300 * (rank == 1), options=["-o", "job"], prefix=prefix
        )
        assert ("Thread time" in session.stderr) == (rank == 0)
        assert ("unspool cluster -d" in session.stderr) == (rank == 0)
    result = cluster(unspool, "job")
    assert result.column("SELECT clock FROM ranks") == ["reference"] * 4
    assert result.value("SELECT slowest_rank FROM compute_op_sum WHERE function = 'transform'") == 1
    assert "rank 4 is missing" in result.stderr


@pytest.mark.parametrize(
    "environment, rank",
    [("ENVIRONMENT=BATCH", None), ("SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1", 0)],
    ids=["batch script", "one task"],
)
def test_a_lone_program_under_slurm_gets_its_whole_report(unspool, environment, rank):
    needs.root()
    prefix = ["env", "SLURM_PROCID=0", *environment.split()]
    session = unspool.launch("collect", program("stages"), 5, prefix=prefix).finish()
    assert session.value("SELECT rank FROM processes") == rank
    assert (session.path / "report.html").exists()


def test_a_launcher_that_another_started_is_no_rank(unspool, tmp_path):
    """srun starts one torchrun on each of two nodes, and each of those starts two workers."""
    for node in 0, 1:
        workers = [f"RANK={2 * node + i} {program('stages')} 100 &" for i in (0, 1)]
        agent = ["sh", "-c", " ".join(["sleep 0.1;", *workers, "wait"])]
        unspool.collect(*agent, options=["-o", "job"], prefix=["env", f"SLURM_PROCID={node}"])
    result = cluster(unspool, "job")
    assert result.column("SELECT rank FROM ranks") == [0, 1, 2, 3] and result.stderr == ""
    timeline = tmp_path / "result/cluster_analysis_output/cluster_timeline.json"
    events = json.loads(timeline.read_text())["traceEvents"]
    names = {event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert {f"rank {rank} stages" for rank in range(4)} <= names


def test_a_librarys_own_thread_does_not_stand_for_its_rank(unspool):
    for rank, ms in enumerate([50, 270]):
        prefix = ["env", f"RANK={rank}"]
        unspool.collect(program("nccl_rank"), ms, options=["-o", "job"], prefix=prefix)
    result = cluster(unspool, "job")
    assert result.column("SELECT slowest_rank FROM compute_op_sum WHERE function = 'augment'") == [
        1
    ]
    calls = result.query("SELECT * FROM communication_time_sum")
    assert calls[0].longest_function == "ncclAllReduce"
    assert calls[1].compute_ns > 2 * calls[0].compute_ns > 0


def test_wrapping_srun_records_its_tasks(unspool, srun):
    needs.root()
    assert unspool.spawn(*COLLECT, srun, "-n", 2, program("stages"), 20).wait() == 0
    assert cluster(unspool, "job").column("SELECT rank FROM ranks") == [0, 1]


@pytest.mark.parametrize(
    "words",
    [
        "-N2 -l --unbuf -K --time=5 -J true @ sleep -n 1",
        "-ulc 4 --mem 1G --exclusive -- @ true",
        "-n1 @ true -x : -p gpu @ sleep 1",
        "-n1 : -n2 @ true",
    ],
)
def test_unspool_goes_before_each_of_sruns_tasks(unspool, srun, tmp_path, words):
    unspool.run(*COLLECT[1:], srun, *words.replace("@", "").split())
    expected = words.replace("@", f"{UNSPOOL.resolve()} collect -o job")
    assert (tmp_path / "arguments").read_text().split() == expected.split()


@pytest.mark.parametrize("words", ["-n2", "--new-flag true 1", "--multi-prog true"])
def test_srun_with_no_clear_task_is_refused(unspool, srun, tmp_path, words):
    assert "put unspool before" in unspool.run("collect", srun, *words.split(), status=125).stderr
    assert not (tmp_path / "arguments").exists()


def run_open_mpi(unspool, wrapped, *options):
    needs.root()
    app = program("mpi_steps", cc=needs.command("mpicc"))
    mpirun = [needs.command("mpirun"), "--allow-run-as-root", "--oversubscribe", "-n", 4]
    mpirun += "--bind-to none --mca btl self,vader --mca mpi_yield_when_idle 0".split()
    collect = [*COLLECT, "--type", "db", *options]
    job = unspool.spawn(*(mpirun + collect if wrapped == "ranks" else collect + mpirun), app)
    assert job.wait() == 0, job


@pytest.mark.slow
@pytest.mark.parametrize("wrapped", ["ranks", "launcher"])
def test_open_mpi_slow_rank_and_its_function(unspool, wrapped):
    run_open_mpi(unspool, wrapped)
    result = cluster(unspool, "job")
    slow = result.query("SELECT * FROM slow_rank")
    assert len(slow) == 4 and slow[0].rank == 2
    assert slow[0].reason.startswith("refine_mesh (mpi_steps.c:")
    waiting = result.column("SELECT communication_ns FROM cluster_time_summary")
    assert min(waiting) == waiting[2]


def move_to_host(database, host, ahead_ns):
    """Makes a recording look as if its machine's clock was ahead, and not synchronised."""
    instants = {"thread": "start_ns end_ns", "off_cpu": "start_ns woken_ns end_ns"}
    with sqlite3.connect(database) as db:
        for table, columns in (instants | {"sample": "time_ns"}).items():
            for column in columns.split():
                db.execute(f"UPDATE {table} SET {column} = {column} + {ahead_ns}")
        keys = {"boot_id": host, "hostname": host, "clock_error_ns": None}
        db.executemany("REPLACE INTO session VALUES (?, ?)", keys.items())


def keep_only_meeting(database, function):
    """Leaves a rank seen only in one meeting and in its steps."""
    stacks = "SELECT stack_id FROM stack_frames WHERE function GLOB ?"
    with sqlite3.connect(database) as db:
        for table in "sample", "off_cpu":
            db.execute(
                f"DELETE FROM {table} WHERE stack_id NOT IN ({stacks} OR function = 'relax_grid')",
                [function],
            )


@pytest.mark.slow
@pytest.mark.parametrize("meeting", ["*MPI_Init", "ompi_mpi_finalize"])
def test_open_mpis_meetings_put_hosts_on_one_clock(unspool, tmp_path, meeting):
    run_open_mpi(unspool, "ranks", "--separate-ranks")
    (tmp_path / "hosts").mkdir()
    for index, database in enumerate(tmp_path.glob("job/*/*.db")):
        copy = shutil.copy(database, tmp_path / f"hosts/{index}.db")
        rank = unspool.json("query", copy, "SELECT rank FROM processes")[0]["rank"]
        move_to_host(copy, f"n{rank // 2}", 600 * SECOND * (rank // 2))
        keep_only_meeting(copy, meeting)

    result = cluster(unspool, "hosts", "-m", "slow_rank")
    assert result.column("SELECT clock FROM ranks") == ["reference"] * 2 + ["mpi"] * 2
    last = result.one("SELECT * FROM ranks WHERE rank = 3")
    assert abs(last.clock_offset_ns + 600 * SECOND) <= last.clock_error_ns
    assert last.clock_error_ns < last.end_ns - last.start_ns
    assert "4 ranks on 2 hosts. Their clocks agree to within" in result.stdout

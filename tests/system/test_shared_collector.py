"""The ranks of a job on one machine share a collector."""

import signal
from pathlib import Path

import pytest

from support.paths import BUILD
from support.process import descendants, open_files, proc_files, task_state, wait_until
from support.session import MS, Session

pytestmark = pytest.mark.slow

HOLD = "echo ready; read _; exit $0"


def start_rank(unspool, rank, *app, options=()):
    return unspool.start(*app, options=["-o", "job", *options], env={"RANK": rank})


def processes_in(directory):
    """Those whose working directory this is, as only the test's own can have it."""
    found = []
    for link in proc_files("[0-9]*/cwd"):
        try:
            if link.readlink() == directory and task_state(int(link.parent.name)) != "Z":
                found.append(link.parent)
        except OSError:
            continue
    return found


def program_loaders(directory):
    def holds_programs(process):
        return any("bpf-prog" in file for file in open_files(int(process.name)))

    return [process for process in processes_in(directory) if holds_programs(process)]


def ranks_of(session):
    return session.column("SELECT rank FROM processes ORDER BY rank")


@pytest.mark.kernels
def test_four_ranks_load_one_set_of_programs(unspool, program, tmp_path):
    ranks = [start_rank(unspool, rank, program("spin_sleep"), 20 * rank, 5) for rank in range(4)]
    assert len(program_loaders(tmp_path)) == 1
    sessions = [rank.finish() for rank in ranks]

    assert len({session.path for session in sessions}) == 1
    last = sessions[-1]
    assert ranks_of(last) == [0, 1, 2, 3]
    last.check_times_add_up()
    for rank, session in enumerate(sessions):
        row = last.one("SELECT * FROM processes JOIN threads USING (pid) WHERE rank = ?", rank)
        assert row.pid == session.truth["pid"] and row.running_ns >= 19 * MS * rank
        assert session.stderr.count("Profiling (data collection) completed") == 1
        assert ("Thread time" in session.stderr) == (session is last)
    assert {sample.status for sample in last.samples_in("work")} == {"complete"}
    wait_until(lambda: not processes_in(tmp_path), "the collector to end")


def test_a_rank_that_fails_ends_at_once_and_frees_its_pipes(unspool, tmp_path):
    first = unspool.spawn(
        "sh",
        "-c",
        f"RANK=0 {BUILD}/unspool collect -o job --type db -- sh -c '{HOLD}' 7 2>&1 | cat",
    ).wait_ready()
    second = unspool.launch(
        *["collect", "-o", "job", "--type", "db", "--", "sh", "-c", HOLD, 0], env={"RANK": 1}
    ).wait_ready()
    assert first.wait() == 0 and second.status is None
    session = second.finish(0)
    assert str(session) in first.stdout and ranks_of(session) == [0, 1]
    assert session.value("SELECT value FROM session WHERE key = 'exit_status'") == 7


def test_the_collector_outlives_its_rank_and_sheds_its_binding(unspool, program, tmp_path):
    options = ["-o", "job"]
    first = unspool.start(
        "sh", "-c", HOLD, 0, options=options, env={"RANK": 0}, prefix=["taskset", "1"]
    )
    second = start_rank(unspool, 1, "sh", "-c", HOLD, 0).wait_ready()
    [keeper] = program_loaders(tmp_path)
    own = Path("/proc/self/status").read_text().partition("Cpus_allowed:")[2].split()[0]
    assert (keeper / "status").read_text().partition("Cpus_allowed:")[2].split()[0] == own
    first.kill()
    assert ranks_of(second.finish()) == [0, 1]


def test_when_all_ranks_are_killed_the_session_is_closed(unspool, tmp_path):
    ranks = [start_rank(unspool, rank, "sh", "-c", HOLD, 0).wait_ready() for rank in range(2)]
    for rank in ranks:
        rank.kill()
    wait_until(lambda: not processes_in(tmp_path), "the collector to end")
    [path] = (tmp_path / "job").iterdir()
    assert ranks_of(Session(path)) == [0, 1]


def test_a_signal_is_passed_to_that_ranks_app_alone(unspool):
    first, second = (start_rank(unspool, rank, "sleep", 60) for rank in range(2))
    first.stop(signal.SIGTERM, 128 + signal.SIGTERM)
    assert second.status is None and descendants(second.pid)
    second.stop(signal.SIGTERM, 128 + signal.SIGTERM)


def test_marks_and_probes_reach_every_rank(unspool, program):
    app = program("marked", flags=[f"-L{BUILD}", "-lms_tools_ext", f"-Wl,-rpath,{BUILD}"])
    options = ["--marks", "--probe=mark_rounds"]
    holder = start_rank(unspool, 0, app, "counts", 10, options=options)
    joiner = start_rank(unspool, 1, app, "counts", 20, options=options)
    paths = {rank.finish().path for rank in [joiner, holder]}
    marks, calls = {}, {}
    for session in map(Session, paths):
        by_rank = "SELECT rank, {} FROM {} JOIN processes USING (pid) WHERE {} GROUP BY rank"
        for sql, counts in [
            (by_rank.format("count(*)", "marks", "marks.name = 'outer'"), marks),
            (by_rank.format("sum(count)", "call_totals", "1"), calls),
        ]:
            counts.update(session.connection.execute(sql))
    assert len(paths) == 1 and marks == {0: 90, 1: 180}
    assert calls.keys() == {0, 1} and min(calls.values()) >= 8


def test_ranks_that_come_within_the_delay_and_after_it_are_recorded(unspool, program):
    words = ["collect", "-o", "job", "--delay=0.5", program("spin_sleep"), 30, 5]
    early = unspool.launch(*words, env={"RANK": 0}).wait_ready()
    wait_until(lambda: any(unspool.directory.glob("job/*/raw/*")), "the recording")
    threads = ["query", next(unspool.directory.glob("job/*")), "SELECT pid FROM threads"]
    wait_until(
        lambda: str(early.truth["pid"]) in unspool.run(*threads, status=None).stdout, "the delay"
    )
    late = unspool.launch(*words, env={"RANK": 1}).wait_ready()
    early.finish()
    assert ranks_of(late.finish()) == [0, 1]


def test_one_rank_alone_has_an_ordinary_session(unspool):
    session = start_rank(unspool, 5, "true").finish()
    assert session.value("SELECT value FROM session WHERE key = 'rank'") == 5
    assert session.stderr.splitlines()[-1].startswith("Generated data files path")


def test_two_with_the_same_rank_are_not_one_job(unspool):
    twins = [start_rank(unspool, 0, "sh", "-c", HOLD, 0) for _ in range(2)]
    assert [ranks_of(twin.finish()) for twin in twins] == [[0], [0]]


def test_separate_ranks(unspool, tmp_path):
    options = ["--separate-ranks"]
    ranks = [start_rank(unspool, rank, "sh", "-c", HOLD, 0, options=options) for rank in range(2)]
    assert len(program_loaders(tmp_path)) == 2
    assert [ranks_of(rank.finish()) for rank in ranks] == [[0], [1]]


@pytest.mark.parametrize(
    "words, status", [(["no-such-program"], 127), (["-o", "/proc/nowhere", "true"], 125)]
)
def test_a_failure_is_told_once_and_leaves_nothing(unspool, tmp_path, words, status):
    rank = unspool.launch("collect", *words, env={"RANK": 0})
    assert rank.wait() == status and len(rank.stderr.splitlines()) == 1, rank
    wait_until(lambda: not processes_in(tmp_path), "the collector to end")
    assert list(tmp_path.iterdir()) == []

"""The ranks of a job, side by side."""

import csv
import json
import os
import re
import shutil
import sqlite3

import pytest

from support import needs
from support.paths import ROOT, UNSPOOL
from support.programs import program
from support.session import MS, SECOND
from support.traces import cluster, training, write_trace

OUTPUT = "result/cluster_analysis_output"


def write_job(directory, ranks=range(4), slow=2, size=4, skew_us=0):
    """Every step takes 12.1 ms, of which the slow rank computes for 3 ms more."""
    for rank in ranks:
        more = 3000 * (rank == slow)
        start = 10**12 + skew_us * (rank == 3)
        events = training(start_us=start, gemm_us=8000 + more, wait_us=4000 - more)
        info = {"rank": rank, "world_size": size}
        write_trace(
            directory / f"w{rank}.json", events, distributedInfo=info, host_name=f"n{rank // 2}"
        )
    return directory


def write_recipe(directory, **files):
    directory.mkdir(parents=True)
    for name, sql in files.items():
        (directory / f"{name}.sql").write_text(sql)
    return directory


def test_every_recipe_and_file(unspool, tmp_path):
    result = cluster(unspool, write_job(tmp_path / "job"), "-m", "all")
    assert result.stderr == ""
    slow, *others = result.query("SELECT * FROM slow_rank")
    assert (slow.rank, slow.excess_ns) == (2, 18 * MS) and slow.reason.startswith(
        "gemm takes 66.0 ms"
    )
    assert {(row.excess_ns, row.reason) for row in others} == {(0, "in line with the others")}
    times = result.query("SELECT compute_ns, communication_ns FROM cluster_time_summary")
    assert [tuple(row.values()) for row in times[1:3]] == [(48 * MS, 24 * MS), (66 * MS, 6 * MS)]
    assert result.column("SELECT longest_ns FROM communication_time_sum")[2] == 6 * MS
    assert result.value("SELECT slowest_rank FROM compute_op_sum WHERE function = 'gemm'") == 2
    assert result.column("SELECT count FROM cann_api_sum") == [6] * 4
    assert result.value("SELECT sum(count) FROM mstx_sum WHERE name GLOB '*Loader*'") == 24
    assert set(result.column("SELECT reason FROM free_analysis")) == {
        "the host is in enumerate(DataLoader)"
    }

    for table in result.column("SELECT name FROM sqlite_schema"):
        with open(tmp_path / OUTPUT / f"{table}.csv", newline="") as file:
            assert len(list(csv.DictReader(file))) == result.value(f"SELECT count(*) FROM {table}")
    heats = re.findall(r"--heat:([\d.]+)", (tmp_path / OUTPUT / "cluster.html").read_text())
    steps, waits = [False] * 12 + [True] * 6 + [False] * 6, [True] * 3
    assert [float(heat) > 0 for heat in heats] == steps + waits


def test_a_skewed_host_is_put_on_one_clock(unspool, tmp_path):
    job = write_job(tmp_path / "job", ranks=[0, 1, 3], skew_us=5 * 10**6)
    result = cluster(unspool, job)
    ranks = result.query("SELECT clock, clock_offset_ns, clock_error_ns FROM ranks")
    assert [tuple(row.values()) for row in ranks[1:]] == [
        ("reference", 0, 0),
        ("steps", -5 * SECOND, 12_100_000),
    ]
    assert "within 12.1 ms" in result.stdout
    events = json.loads((tmp_path / OUTPUT / "cluster_timeline.json").read_text())["traceEvents"]
    starts = {e["pid"]: e["ts"] for e in events if e.get("name") == "ProfilerStep#3"}
    assert len(starts) == 3 and len(set(starts.values())) == 1


def test_missing_damaged_and_repeated_ranks_are_named(unspool, tmp_path):
    job = write_job(tmp_path / "job", ranks=[0, 2, 3], size=8)
    (job / "w1.json").write_text("[{]")
    (job / "unspool-app-Default_Dec-25-2026_21-48-42").mkdir()
    older = write_job(job / "older", ranks=[2], slow=None) / "w2.json"
    os.utime(older, (0, 0))
    result = cluster(unspool, job)
    for words in "w1.json, line 1", "21-48-42", "rank 1 is", "4 to 7 are missing", f"out {older}":
        assert words in result.stderr
    assert result.column("SELECT rank FROM slow_rank") == [2, 0, 3]


@pytest.mark.slow
def test_ranks_read_at_the_same_time_keep_their_numbers(unspool, tmp_path):
    """Threads race for their first number, so a fault shows in only a few runs."""
    job = write_job(tmp_path / "job")
    for _ in range(100):
        assert cluster(unspool, job, "-m", "cann_api_sum").stderr == ""


def test_ranks_come_from_names_or_else_from_order(unspool, tmp_path):
    for name in "b", "a", "rank-0":
        write_trace(tmp_path / f"job/{name}.json", training())
    inputs = cluster(unspool, "job").column("SELECT input FROM ranks ORDER BY rank")
    assert [os.path.basename(path) for path in inputs] == ["rank-0.json", "a.json", "b.json"]


def test_rank_list_step_and_baseline(unspool, tmp_path):
    job, base = write_job(tmp_path / "job"), write_job(tmp_path / "base", slow=None)
    options = ["--rank_list", "0,2-3", "--step_id", 4, "--parallel_mode", "sequential"]
    result = cluster(unspool, job, "-m", "cluster_time_compare_summary", "--bp", base, *options)
    rows = result.query("SELECT * FROM cluster_time_compare_summary")
    assert [(row.rank, row.compute_change_ns) for row in rows] == [(0, 0), (2, 3 * MS), (3, 0)]
    assert rows[1].most_changed_function == "gemm" and result.stderr == ""


def test_the_manuals_recipe_takes_its_own_arguments(unspool, tmp_path):
    rank, job = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)
    recipe = write_recipe(tmp_path / "mine/long_ranges", rank=rank, job=job)
    write_job(tmp_path / "job")
    result = cluster(unspool, "job", "-m", recipe, "--pattern", "gemm", "--min_ms", 10)
    assert [tuple(row.values()) for row in result.query("SELECT * FROM long_ranges")] == [
        (2, "gemm", 6, 66 * MS, 100)
    ]
    assert "--min_ms" in unspool.run("cluster", "--recipes", "mine", "--help").stdout


@pytest.mark.parametrize(
    "stage, sql, words",
    [
        ("rank", "ATTACH 'escaped.db' AS other", "not allowed"),
        ("rank", "VACUUM INTO 'escaped.db'", "not allowed"),
        ("job", "ATTACH 'escaped.db' AS other", "not allowed"),
        ("job", "DELETE FROM ranks", "not allowed"),
        ("rank", "SELECT name FROM marks", "no column called rank"),
        ("job", "SELECT 1 AS a, 2 AS a", "two columns"),
    ],
)
def test_a_bad_recipe_fails_and_writes_nothing(unspool, tmp_path, stage, sql, words):
    recipe = write_recipe(tmp_path / "bad", **{stage: sql})
    job = write_job(tmp_path / "job", ranks=[0], size=1)
    stderr = unspool.run("cluster", "-d", job, "-m", recipe, status=1).stderr
    assert f"{stage}.sql" in stderr and words in stderr
    assert sorted(path.name for path in tmp_path.rglob("*.db")) == []


def test_wrong_usage(unspool, tmp_path):
    assert "add -d" in unspool.run("cluster", status=2).stderr
    assert "mean slow_rank" in unspool.run("cluster", ".", "-m", "slow_rnk", status=2).stderr
    assert "holds no sessions" in unspool.run("cluster", "-d", tmp_path, status=1).stderr


def test_real_ranks_under_msprof_analyzes_name(unspool, tmp_path):
    (tmp_path / "unspool-analyze").symlink_to(UNSPOOL)
    job = needs.shared_data("pytorch-ranks")
    run = unspool.spawn(tmp_path / "unspool-analyze", "-d", job, "-o", "result")
    assert run.wait() == 0 and "ranks 2 to 127 are missing" in run.stderr
    assert "ProfilerStep#552,,1,630639000" in (tmp_path / OUTPUT / "mstx_sum.csv").read_text()


def test_the_clock_error_of_other_hosts_is_stated(unspool, tmp_path):
    session = unspool.collect(program("stages"), 1)
    (tmp_path / "job").mkdir()
    for rank, error_ns in enumerate([2 * MS, 3 * MS, None]):
        keys = {"rank": rank, "boot_id": rank, "hostname": f"n{rank}", "clock_error_ns": error_ns}
        with sqlite3.connect(shutil.copy(session.database, tmp_path / f"job/{rank}.db")) as db:
            db.executemany("REPLACE INTO session VALUES (?, ?)", keys.items())
    result = cluster(unspool, "job", "-m", "slow_rank")
    assert result.column("SELECT clock_error_ns FROM ranks") == [0, 5 * MS, None]
    assert "3 ranks on 3 hosts. Nothing bounds the clock error of 1 rank" in result.stdout

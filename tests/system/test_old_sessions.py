"""Sessions from earlier releases must open for ever. Never record these again.

format-1 is `unspool collect --host-sys=cpu,mem,osrt ./two_locks 40 4000 1`.
format-1-arm64 is `unspool collect ./two_locks 10 20000 1`, on Linux 6.1 in QEMU.
"""

import shutil
import sqlite3
from contextlib import closing

import pytest

from support.paths import ROOT


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "old")


def test_format_1_gives_the_figures_it_always_gave(unspool, old):
    def rows(sql):
        return [tuple(row.values()) for row in unspool.json("query", old, sql)]

    assert rows("SELECT * FROM losses") == []
    assert rows("SELECT name, running_ns, runnable_ns, waiting_ns FROM threads ORDER BY tid") == [
        ("two_locks", 1124729, 3935229, 3214759833),
        ("holder", 826435881, 2312808832, 75661610),
        ("waiter", 11098411, 384598411, 2819186978),
    ]
    assert rows("SELECT name, waits, wait_ns FROM locks ORDER BY name") == [
        ("heavy_lock", 160, 1964749643),
        ("light_lock", 40, 538077656),
    ]
    counts = [rows(f"SELECT count(*) FROM {view}") for view in ("samples", "waits", "counters")]
    assert counts == [[(79,)], [(281,)], [(103,)]]
    assert rows("SELECT count FROM syscall_totals WHERE name = 'clone3'") == [(2,)]
    assert rows(
        "SELECT count(DISTINCT start_ns) FROM waits JOIN stack_frames USING (stack_id)"
        " WHERE kind = 'lock' AND function = 'want_light' AND file LIKE '%two_locks.c'"
    ) == [(40,)]


def test_a_session_from_arm64_is_reported_on_any_machine(unspool, tmp_path):
    old = shutil.copytree(ROOT / "tests/data/format-1-arm64", tmp_path / "old")
    assert unspool.json("query", old, "SELECT name, waits, wait_ns FROM locks ORDER BY name") == [
        {"name": "heavy_lock", "waits": 40, "wait_ns": 837305776},
        {"name": "light_lock", "waits": 10, "wait_ns": 203034448},
    ]
    assert unspool.json("query", old, "SELECT DISTINCT name FROM syscalls WHERE name = 'futex'")
    assert "hold_heavy" in unspool.run("report", old, "--view", "locks").stdout


def test_format_1_is_reported_and_exported(unspool, old):
    assert "heavy_lock" in unspool.run("report", old).stdout
    assert "hold_heavy" in unspool.run("export", old, "--format", "folded", "-o", "-").stdout


def test_a_database_with_another_schema_is_read_by_its_column_names(unspool, old, tmp_path):
    unspool.run("export", old, "--format", "db", "-o", "other.db")
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.executescript(
            "PRAGMA user_version = 1; DROP VIEW counters; ALTER TABLE mark DROP COLUMN shape;"
            "ALTER TABLE thread ADD COLUMN novelty"
        )
    assert unspool.json("query", "other.db", "SELECT count(*) AS n FROM counters") == [{"n": 103}]

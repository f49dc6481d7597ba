"""The command line, and `report` and `query` in each format."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from support.paths import UNSPOOL
from support.product import Unspool
from support.programs import program
from support.session import Session
from support.traces import span, write_trace

VIEWS = """summary threads functions waits syscalls locks wakers deadlocks critical-path concurrency
placement io""".split()


@pytest.fixture(scope="module")
def session(module_unspool: Unspool) -> Session:
    return module_unspool.collect(program("odd_names"), options=["--timer-interval", "1"])


@pytest.fixture(scope="module")
def trace(module_unspool: Unspool) -> Path:
    path = module_unspool.directory / "trace.json"
    event = {"ph": "X", "name": "step", "pid": 1, "tid": 1, "ts": 5, "dur": 1000}
    path.write_text(json.dumps([event]))
    return path


def test_version_and_help(unspool: Unspool) -> None:
    assert re.fullmatch(r"unspool \d+\.\d+\.\d+\n", unspool.run("-V").stdout)
    assert {"collect", "report", "--output"} <= set(unspool.run("--help").stdout.split())
    assert "critical-path" in unspool.run("report", "--help").stdout
    assert "Usage" in unspool.run(status=2).stderr


@pytest.mark.parametrize(
    "words, status, remedy",
    [
        ("reprot", 2, "did you mean report?"),
        ("no-such-program-here", 127, "no-such-program-here"),
        ("--outptu x true", 125, "did you mean --output?"),
        ("report --veiw locks", 2, "did you mean --view?"),
        ("report --view lock", 2, "did you mean locks?"),
        ("report --view lines", 2, "needs a FUNCTION"),
        ("report --section nothing", 2, "use one of"),
        ("report --from 2 --to 1", 2, "--to is not after --from"),
        ("report a b", 2, "unexpected 'b'"),
        ("report", 1, "no session"),
        ("query", 2, "no SQL"),
    ],
)
def test_a_mistake_gets_one_line(unspool: Unspool, words: str, status: int, remedy: str) -> None:
    result = unspool.run(*words.split(), status=status)
    assert remedy in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""


def test_unspool_analyze_means_cluster(unspool: Unspool) -> None:
    link = UNSPOOL.with_name("unspool-analyze")
    bare, with_options = unspool.spawn(link), unspool.spawn(link, "-d", "missing")
    assert bare.wait() == 0 and bare.stdout == unspool.run("cluster", "--help").stdout
    assert with_options.wait() == 1
    assert with_options.stderr == unspool.run("cluster", "-d", "missing", status=1).stderr


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_in_each_format(
    unspool: Unspool, session: Session, trace: Path, view: str
) -> None:
    for source in [session], [session, "--thread", "half*", "--from", "1ms"], [trace]:
        text = unspool.run("report", *source, "--view", view).stdout
        assert text.strip() and "\033" not in text and "\\xc3" not in text.replace("half\\xc3", "")
        result = unspool.json("report", *source, "--view", view)
        assert result["view"] == view and result["apportioned"] == ("--from" in source)
        output = unspool.run("report", *source, "--view", view, "--format", "csv").stdout
        if view != "summary":
            first_section = next(iter(result["sections"].values()))
            assert len(list(csv.DictReader(io.StringIO(output)))) == len(first_section)


def test_names_stay_text(unspool: Unspool, session: Session) -> None:
    threads = unspool.json("report", session, "--view", "threads")["sections"]["threads"]
    assert {"=1+1", "\033[31mred", 'a"b,c;\nd', "half\ufffd"} < {row["name"] for row in threads}
    output = unspool.run("report", session, "--view", "threads", "--format", "csv").stdout
    names = {row["name"] for row in csv.DictReader(io.StringIO(output))}
    assert {"'=1+1", "\\x1b[31mred", 'a"b,c;\nd'} < names


def test_the_summary_agrees_with_the_database(unspool: Unspool, session: Session) -> None:
    summary = unspool.json("report", session)["sections"]
    lifetimes = session.value("SELECT sum(end_ns - start_ns) FROM threads")
    assert sum(row["total_ns"] for row in summary["time"]) == pytest.approx(lifetimes, rel=0.001)
    assert summary["functions"][0]["function"] == "named"
    assert unspool.run("report", session).stdout in session.stderr
    assert re.search(r"\d% of the stacks are complete", session.stderr)


def test_the_summary_of_many_processes_names_the_busiest_program(unspool: Unspool) -> None:
    session = unspool.collect("sh", "-c", '"$0" 100 0; "$0" 100 0; true', program("spin_sleep"))
    busiest = unspool.json("report", session)["sections"]["programs"][0]
    assert (busiest["name"], busiest["processes"]) == ("spin_sleep", 2)
    assert busiest["running_ns"] >= 195e6


def test_the_summary_says_that_stacks_need_g(unspool: Unspool) -> None:
    assert "stacks need -g" in unspool.collect("true", options=["--config", "threading"]).stderr


def test_what_was_not_measured_is_not_zero(unspool: Unspool, trace: Path) -> None:
    thread = unspool.json("report", trace, "--view", "threads")["sections"]["threads"][0]
    assert thread["running_ns"] is None and thread["waiting_ns"] is None
    assert "unknown" in unspool.run("report", trace).stdout


def test_query_gives_exact_values(unspool: Unspool, session: Session) -> None:
    sql = "SELECT tid, start_ns FROM threads ORDER BY tid"
    expected = session.query(sql)
    assert unspool.json("query", session, sql) == expected
    assert unspool.json("query", "-i", session.database, sql + "; -- done") == expected
    assert str(expected[0].start_ns) in unspool.run("query", sql, cwd=session.path.parent).stdout
    assert unspool.json("query", session, "SELECT count(*) AS n FROM stack_frames")[0]["n"] > 0
    assert (
        "did you mean threads?"
        in unspool.run("query", session, "SELECT * FROM treads", status=1).stderr
    )


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM mark",
        "CREATE TEMP TABLE t (x)",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
        "PRAGMA writable_schema = 1",
        "UPDATE sqlite_master SET sql = ''",
        "SELECT load_extension('made')",
        "SELECT 1; DELETE FROM mark",
        "",
    ],
)
def test_query_only_reads(unspool: Unspool, trace: Path, sql: str) -> None:
    result = unspool.run("query", trace, sql, status=1)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    assert not (unspool.directory / "made.db").exists()


def test_query_prints_a_blob_as_hex(unspool, tmp_path):
    trace = write_trace(tmp_path / "t.json", [span("a", 0, 1)])
    sql = "SELECT x'00ff410a' AS file, x'' AS empty UNION ALL SELECT x'41', 'A'"
    rows = [{"file": "00FF410A", "empty": ""}, {"file": "41", "empty": "A"}]
    assert unspool.json("query", trace, sql) == rows
    assert unspool.run("query", trace, sql).stdout.split()[2:] == ["00FF410A", "41", "A"]
    assert unspool.run("query", trace, sql, "--format=csv").stdout.endswith("00FF410A,\n41,A\n")

"""There is one engine of findings, and what users wrote for it from the docs runs."""

import json
import shutil

import pytest

from support.docs import code_blocks
from support.exports import export, page_data
from support.paths import ROOT
from support.programs import program
from support.session import MS
from support.traces import advise, cluster, span, training, write_trace


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "old")


def all_findings(unspool, source, *options):
    unspool.run("advisor", "all", "-d", source, "-o", "advice", *options)
    return json.loads((unspool.directory / "advice/advisor.json").read_text())["findings"]


@pytest.mark.parametrize("case", ["session", "span", "trace"])
def test_the_summary_the_advisor_and_the_page_agree(unspool, old, tmp_path, case):
    trace = write_trace(tmp_path / "t.json", training(load_us=6000, gap_us=9000))
    source = trace if case == "trace" else old
    options = ["--from", "1", "--to", "2.5"] if case == "span" else []
    first = all_findings(unspool, source, *options)[:3]
    assert len(first) > 1

    summary = unspool.json("report", source, *options)["sections"]["findings"]
    assert [(row["topic"], row["text"], row["cost_ns"]) for row in summary[:3]] == [
        (finding["rule"], finding["summary"], finding["cost_ns"]) for finding in first
    ]
    page = page_data(export(unspool, source, "page.html", *options))
    assert page["findings"] == [[finding["summary"], finding["advice"]] for finding in first]


def test_a_lock_has_one_holder_and_one_figure_everywhere(unspool, old):
    finding = advise(unspool, old)["lock-contention"]
    view = unspool.json("report", old, "--view", "locks")["sections"]
    holder = view["holders"][0]
    assert "hold_heavy (two_locks.c:44)" in holder["place"]
    assert holder["place"] in finding["summary"]
    assert (holder["place"], holder["wait_ns"]) in [
        (row["place"], row["cost_ns"]) for row in finding["evidence"]
    ]
    assert finding["cost_ns"] == view["locks"][0]["wait_ns"]
    assert holder["place"] in json.dumps(page_data(export(unspool, old, "page.html"))["reports"])


def test_threads_that_queue_behind_strangers_are_told_so(unspool, old):
    """This session was recorded on a busy machine."""
    (finding,) = [row for row in all_findings(unspool, old) if row["rule"] == "cpu-competition"]
    queued = unspool.json("query", old, "SELECT sum(runnable_ns) AS ns FROM threads")
    assert finding["cost_ns"] == queued[0]["ns"]


def test_a_wait_that_the_end_depends_on_is_a_finding(unspool):
    finding = advise(unspool, unspool.collect(program("own_runtime")))["critical-wait"]
    assert "sleeping in" in finding["summary"] and finding["cost_ns"] >= 150 * MS
    assert finding["evidence"][0]["function"] == "main"


def test_the_rule_in_the_docs_runs(unspool, old, tmp_path):
    (tmp_path / "rules").mkdir()
    (rule,) = code_blocks("rules.md", "sql")
    (tmp_path / "rules/logging.sql").write_text(rule.replace("'log_*'", "'mean*'"))
    finding = advise(unspool, old, "--rules", "rules")["logging"]
    assert 700 * MS < finding["cost_ns"] <= 826435881
    assert finding["evidence"][0]["function"] == "meanwhile"


def test_the_recipe_in_the_docs_runs(unspool, tmp_path):
    (tmp_path / "long_ranges").mkdir()
    for name, sql in zip(["rank.sql", "job.sql"], code_blocks("recipes.md", "sql"), strict=True):
        (tmp_path / "long_ranges" / name).write_text(sql)
    (tmp_path / "job").mkdir()
    for rank, length_us in enumerate([10000, 30000]):
        events = [span("halo", 0, length_us), span("halo", 50000, 100), span("solve", 60000, 20000)]
        write_trace(tmp_path / f"job/{rank}.json", events, distributedInfo={"rank": rank})
    result = cluster(unspool, "job", "-m", "./long_ranges", "--pattern", "halo*", "--min_ms", 5)
    assert result.column("SELECT share_pct FROM long_ranges ORDER BY rank") == [25, 75]

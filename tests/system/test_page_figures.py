"""The page's figures under narrowing, against themselves and against `unspool report`."""

import random
from collections import Counter

import pytest

from support.exports import export, page_data
from support.paths import PROGRAMS
from support.session import MS
from support.synthetic import synthetic
from support.traces import training, write_trace

pytestmark = pytest.mark.slow

TABS = ["Functions", "Threads", "Processes", "Waits", "Locks", "Syscalls", "Causes"]

# The page works in floating point, and the model rounds each row.
ROUNDING_NS = 2000


@pytest.fixture(scope="module", params=["convoy", "short waits", "python"])
def recorded(request, module_unspool, program):
    app = {
        "convoy": [program("causes"), "convoy", 8],
        "short waits": [program("causes"), "short_sections"],
        "python": ["/usr/bin/python3", PROGRAMS / "gil_holders.py"],
    }[request.param]
    session = module_unspool.collect(*app)
    session.page = export(module_unspool, session, f"{request.param}.html")
    session.duration = page_data(session.page)["duration"]
    return session


def seconds(ns):
    return f"{ns / 1e9:.9f}"


def span(start, end):
    return f"span={seconds(start)}-{seconds(end)}"


def summed(rows, key, value):
    sums = Counter()
    for row in rows:
        sums[key(row)] += row[value] or 0
    return sums


def assert_close(shown, expected, error, part=0.0):
    """What one side lacks counts as 0."""
    keys = {*shown, *expected}
    assert {key: shown[key] for key in keys} == {
        key: pytest.approx(expected[key], abs=error + part * expected[key]) for key in keys
    }


def function_of(row):
    return row["Function"], row["Module"]


def assert_rows_make_sense(rows, count):
    for row in rows:
        assert row[count] >= 1 and row["Mean"] <= row["Longest"] + 1 <= row["Total"] + 2, row


@pytest.mark.parametrize("frames", ["", "runtime=on&"])
def test_a_span_of_the_whole_run_equals_no_selection(any_browser, recorded, frames):
    browser = any_browser
    browser.open(recorded.page, frames)
    division, tables = browser.division(), [browser.tab(title) for title in TABS]
    assert len(tables[0]) > 2

    browser.find("#timeline-canvas").send_keys("s")
    assert browser.find("#selection").is_displayed()
    assert browser.division() == division
    assert [browser.tab(title) for title in TABS] == tables

    # Short of its last nanosecond, the main thread's time is derived afresh from its events.
    first, last = recorded.one(
        "SELECT min(start_ns) - value AS first, max(end_ns) - value AS last"
        " FROM threads, session WHERE key = 'start_ns'"
    ).values()
    browser.go(frames + span(first + 1, last - 1))
    functions = browser.tab("Functions")
    for column in "Own CPU", "CPU", "Waiting", "Wall":
        shown, whole = (summed(rows, function_of, column) for rows in (functions, tables[0]))
        assert_close(shown, whole, ROUNDING_NS)


def check_against_report(browser, unspool, recorded, options, tids):
    def report(view):
        return unspool.json("report", recorded, "--view", view, *options)["sections"]

    functions, shown = report("functions"), browser.tab("Functions")
    own = summed(
        functions.get("functions", []),
        lambda row: (row["function"].replace("(not sampled)", "[no stack]"), row["module"] or ""),
        "self_ns",
    )
    assert_close(summed(shown, function_of, "Own CPU"), own, ROUNDING_NS)
    for column, key in ("CPU", "running_ns"), ("Waiting", "waiting_ns"):
        below = summed(functions.get("inclusive", []), lambda r: (r["function"], r["module"]), key)
        same = [row for row in shown if function_of(row) in below]
        assert_close(summed(same, function_of, column), below, ROUNDING_NS)

    threads = report("threads").get("threads", [])
    shown = [row for row in browser.tab("Threads") if int(row["TID"]) in tids]
    for column, key in (
        ("Running", "running_ns"),
        ("Ready", "runnable_ns"),
        ("Blocked", "blocked_ns"),
    ):
        expected = summed(threads, lambda row: row["tid"], key)
        assert_close(summed(shown, lambda row: int(row["TID"]), column), expected, ROUNDING_NS)

    # A short wait across the end of an interval is in one side's earlier total, and the other's
    # later one. Counts are rounded for each interval in the report, and once on the page.
    edges = 2 * len(tids)
    kinds, shown = report("waits").get("kinds", []), browser.tab("Waits")
    for column, key, error in ("Total", "total_ns", edges * MS), ("Waits", "waits", 3 * edges):
        expected = summed(kinds, lambda row: (row["call"] or row["kind"], row["kind"]), key)
        assert_close(summed(shown, lambda r: (r["Call"], r["Kind"]), column), expected, error, 0.02)
    assert_rows_make_sense(shown, "Waits")

    locks = summed(report("locks").get("locks", []), lambda row: row["name"], "wait_ns")
    shown = browser.tab("Locks")
    shown = [row for row in shown if "Where" in row]
    assert_close(summed(shown, lambda row: row["Lock"], "Total"), locks, edges * MS, 0.02)
    assert_rows_make_sense(shown, "Waits")

    blamed = unspool.json(
        "query", "-i", recorded, *options, "SELECT total(total_ns) AS ns FROM causes"
    )
    shown = sum(row["Blocked"] for row in browser.tab("Causes"))
    assert shown == pytest.approx(blamed[0]["ns"], abs=ROUNDING_NS, rel=0.002)


def test_random_spans_and_threads_agree_with_the_report(any_browser, unspool, recorded):
    chance = random.Random(f"{recorded.page.name} {any_browser.has_logs}")
    everyone = recorded.column("SELECT tid FROM threads")
    any_browser.open(recorded.page)
    for one_thread in False, True, False:
        start, end = sorted(chance.sample(range(1, recorded.duration), 2))
        tids = [chance.choice(everyone)] if one_thread else everyone
        options = ["--from", seconds(start), "--to", seconds(end)]
        options += ["--thread", tids[0]] * one_thread
        any_browser.go(f"runtime=on&{span(start, end)}" + f"&threads={tids[0]}" * one_thread)
        check_against_report(any_browser, unspool, recorded, options, tids)


def test_no_lock_is_waited_for_before_there_is_a_second_thread(browser, recorded):
    second = recorded.value(
        "SELECT start_ns - value FROM threads, session WHERE key = 'start_ns'"
        " ORDER BY start_ns LIMIT 1 OFFSET 1"
    )
    browser.open(recorded.page, span(0, second) + "&tab=Locks")
    assert browser.rows() == [] and "lock" not in browser.division()


def test_the_longest_wait_is_the_one_in_its_table(browser, unspool, tmp_path):
    browser.open(export(unspool, synthetic(tmp_path / "a.db"), "a.html"), "tab=Waits")
    longest = max(browser.rows(), key=lambda row: row["Longest"])["Longest"]
    assert browser.texts("#leads .number")[-1] == f"{longest / MS:.2f} ms"


def test_a_summarised_run_holds_its_figures_too(browser, unspool, tmp_path):
    large = synthetic(tmp_path / "large.db", threads=20, cycles=2600)
    page = export(unspool, large, "large.html")
    assert not page_data(page)["hasAllEvents"]
    browser.open(page)
    whole = summed(browser.tab("Functions"), function_of, "Wall")
    browser.go(span(1, 26_000 * MS - 1))
    assert_close(summed(browser.tab("Functions"), function_of, "Wall"), whole, MS, 0.005)

    browser.go(span(7_123 * MS, 9_456 * MS))
    options = ["--view", "waits", "--from", "7.123", "--to", "9.456"]
    kinds = unspool.json("report", large, *options)["sections"]["kinds"]
    shown = browser.tab("Waits")
    for column, key in ("Total", "total_ns"), ("Waits", "waits"):
        expected = summed(kinds, lambda row: row["kind"], key)
        assert_close(summed(shown, lambda row: row["Kind"], column), expected, 1, 0.01)
    assert_rows_make_sense(shown, "Waits")


def test_a_traces_ranges_are_cut_to_the_span(browser, unspool, tmp_path):
    """A step is 8.1 ms, and its kernel is the last 8 ms of it."""
    browser.open(export(unspool, write_trace(tmp_path / "a.json", training()), "a.html"))
    browser.go(span(4 * MS, 20 * MS))
    [gemm] = browser.tab("Kernels")
    assert (gemm["Count"], gemm["Total"], gemm["Longest"]) == (3, 15.8 * MS, 8 * MS)

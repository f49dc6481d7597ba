"""Holders, chains of wakers, idleness, places and stalls, on programs whose truth is known."""

import re
import time

import pytest

from support.exports import export, page_data
from support.paths import PROGRAMS
from support.programs import program
from support.session import MS
from support.traces import advise, own_findings


def sections(unspool, session, view, *options):
    return unspool.json("report", session, "--view", view, *options)["sections"]


def under(function, column="stack_id"):
    return f"{column} IN (SELECT stack_id FROM stack_frames WHERE function = '{function}')"


def held_share(session, function):
    """Of the waiting whose holder is known."""
    total = f"SELECT total(wait_ns * ({under(function)})) / total(wait_ns) FROM lock_stacks"
    return session.value(f"{total} WHERE role = 'holder'")


def check_all_blocked_time_has_one_cause(session):
    by_stack = "SELECT thread_id, state, stack_id, sum(total_ns) FROM {} GROUP BY 1, 2, 3"
    blocked = "stack_times WHERE NOT idle AND state NOT IN ('running', 'runnable')"
    assert session.query(by_stack.format("causes")) == session.query(by_stack.format(blocked))


@pytest.fixture(scope="module")
def convoy(module_unspool):
    return module_unspool.collect(program("causes"), "convoy", 8)


@pytest.mark.kernels
def test_a_convoy_is_blamed_on_the_thread_that_started_it(convoy):
    assert held_share(convoy, "rotate_logs") > 0.8
    top = convoy.one("SELECT * FROM causes WHERE state = 'lock' ORDER BY total_ns DESC LIMIT 1")
    assert (top.cause_tid, top.cause_state) == (convoy.truth["pid"], "sleep")
    assert "rotate_logs" in convoy.functions(top.cause_stack_id)
    check_all_blocked_time_has_one_cause(convoy)


def test_a_chain_reads_as_a_few_lines(unspool, convoy):
    lines = unspool.run("report", convoy, "--view", "causes").stdout.splitlines()
    assert re.search(r"8 threads of worker: .* waiting for lock, .* of their busy time", lines[1])
    assert re.search(r"← .*%: causes \(\d+\) was sleeping in .*rotate_logs", lines[2])


def test_narrowing_to_the_victim_keeps_the_culprit(unspool, convoy):
    unspool.run("export", convoy, "--thread", "worker", "-o", "workers.db")
    for source in [[convoy, "--thread", "worker"], ["workers.db"]]:
        (top, *_) = sections(unspool, source[0], "causes", *source[1:])["causes"]
        assert f"causes ({convoy.truth['pid']}) was sleeping" in top["cause"]


def test_narrowing_by_time_cuts_the_causes(unspool, convoy):
    start = convoy.truth["taken_ns"] - int(convoy.value("SELECT min(start_ns) FROM threads"))
    span = ["--from", f"{start + 200 * MS}ns", "--to", f"{start + 300 * MS}ns"]
    sql = "SELECT (SELECT sum(total_ns) FROM causes WHERE state = 'lock') AS blamed,"
    sql += " (SELECT sum(total_ns) FROM stack_times WHERE state = 'lock') AS waited"
    (row,) = unspool.json("query", convoy, sql, *span)
    assert row["blamed"] == pytest.approx(row["waited"], rel=0.01) and row["waited"] > 400 * MS


def test_a_stall_has_its_time_its_usual_length_and_its_cause(unspool, convoy):
    stalls = convoy.query("SELECT * FROM stalls WHERE state = 'lock' AND end_ns - start_ns > 2e8")
    assert len({stall.tid for stall in stalls}) == len(stalls) == 8
    for stall in stalls:
        assert abs(stall.start_ns - convoy.truth["taken_ns"]) < 150 * MS
        assert stall.usual_ns < 10 * MS and "serve" in convoy.functions(stall.stack_id)
    view = sections(unspool, convoy, "stalls")
    when = time.strftime("%H:%M:%S", time.localtime(view["stalls"][0]["start_ns"] // 10**9))
    assert re.match(
        rf"{when}.*waiting for lock.*sleeping in .*rotate_logs", view["causes"][0]["text"]
    )
    assert "rotate_logs" in own_findings(unspool, convoy)[0]["summary"]


def test_idle_threads_lead_no_list(unspool, convoy):
    assert convoy.column(f"SELECT DISTINCT idle FROM waits WHERE {under('tick')}") == [1]
    assert convoy.column(f"SELECT DISTINCT idle FROM waits WHERE {under('rotate_logs')}") == [0]
    summary, waits = sections(unspool, convoy, "summary"), sections(unspool, convoy, "waits")
    first_rows = [summary["waits"], waits["kinds"], waits["places"]]
    assert [rows[0]["kind"] for rows in first_rows] == ["lock"] * 3
    assert not sections(unspool, convoy, "wakers")["threads"][0]["idle"]
    assert not waits["longest"][0]["idle"] and summary["time"][-1]["state"] == "idle"
    assert "listed idle" in page_data(export(unspool, convoy, "page.html"))["strings"]
    assert not {"sleep-polling", "critical-wait"} & set(advise(unspool, convoy))


def test_the_holders_place_is_where_its_time_went(unspool):
    session = unspool.collect(program("causes"), "short_sections")
    running = "SELECT total(total_ns * ({})) / total(total_ns) FROM causes"
    running += " WHERE state = 'lock' AND cause_state = 'running'"
    assert session.value(running.format(under("compress", "cause_stack_id"))) > 0.7
    check_all_blocked_time_has_one_cause(session)


def test_a_signal_or_an_exit_is_no_release(unspool):
    session = unspool.collect(program("causes"), "never_released")
    assert session.value("SELECT wait_ns FROM locks") > 200 * MS
    assert held_share(session, "keep_lock") == 1


def test_the_gil_is_blamed_on_the_python_function_that_held_it(unspool):
    session = unspool.collect("/usr/bin/python3", PROGRAMS / "gil_holders.py")
    assert held_share(session, "crunch") > 0.6
    assert (
        "held by crunch (gil_holders.py:" in advise(unspool, session)["lock-contention"]["summary"]
    )
    assert sections(unspool, session, "summary")["functions"][0]["function"] == "crunch"


def test_waits_through_one_helper_are_kept_apart(unspool):
    session = unspool.collect(program("causes"), "shared_helper")
    places = [row for row in sections(unspool, session, "waits")["places"] if row["kind"] == "poll"]
    blocked, idle = [row for row in places if row["wait_ns"] > 100 * MS]
    assert (blocked["threads"], blocked["waits"], blocked["idle"]) == (4, 64, None)
    assert blocked["place"].endswith("< wait_for_latch < wait_for_row")
    assert "wait_for_row" in blocked["stack"]
    assert idle["idle"] and idle["place"].endswith("< wait_for_latch < daemon_main")


def test_each_place_has_its_own_count_and_length(unspool):
    session = unspool.collect(program("price_cache"), options=["--timer-interval", "1"])
    places = sections(unspool, session, "waits")["places"]
    asking, pacing = [row for row in places if row["kind"] == "sleep" and row["stack_id"]]
    assert asking["place"].startswith("ask_server") and asking["mean_ns"] >= 5 * MS
    assert pacing["place"].startswith("take_orders") and pacing["mean_ns"] < 2 * MS
    assert [asking["waits"], pacing["waits"]] == pytest.approx([400, 400], rel=0.05)
    assert "sleep-polling" not in advise(unspool, session)


def test_no_findings_comes_with_what_did_wait(unspool):
    session = unspool.collect(program("causes"), "ping_pong")
    assert advise(unspool, session) == {}
    quiet = ["--set", "cpu-competition.min_ms=1e9"]
    wait = r"(largest blocking|longest wait) is [\d.]+ \w+ \w+"
    assert re.search(f"No findings.*{wait}", unspool.run("advisor", session, *quiet).stdout)
    locks = unspool.run("report", session, "--view", "locks", "--pid", session.truth["pid"])
    assert re.search(f"No thread waited for a lock.*{wait}", locks.stdout)


def test_the_path_leaves_a_launchers_polling(unspool):
    session = unspool.collect(program("causes"), "polling_launcher")
    on_path = "SELECT total(end_ns - start_ns) FROM critical_path WHERE"
    assert session.value(f"{on_path} {under('solve')}") > 300 * MS
    assert session.value(f"{on_path} state = 'sleep'") < 100 * MS
    assert "critical-wait" not in advise(unspool, session)


def test_a_long_chain_leads_to_its_start_in_rows_that_grow_with_its_length(unspool):
    session = unspool.collect(program("causes"), "chain", 600)
    blamed = f"SELECT DISTINCT tid FROM causes WHERE {under('load_index', 'cause_stack_id')}"
    assert len(session.column(f"{blamed} AND state = 'semaphore'")) > 550
    assert session.value("SELECT count(*) FROM cause") < 600 * 100
    check_all_blocked_time_has_one_cause(session)


@pytest.mark.parametrize("pause_ms", [0, 20])
def test_a_thread_that_never_rests_is_the_limit_of_those_it_feeds(unspool, pause_ms):
    server = unspool.spawn(program("causes"), "dispatcher", pause_ms).wait_ready()
    session = unspool.attach(server.pid, ["--duration", 1]).finish()
    found = advise(unspool, session)
    assert ("saturated-thread" in found) == (pause_ms == 0)
    if pause_ms:
        text = unspool.run("report", session, "--view", "critical-path").stdout
        assert "no critical path" in text and not session.query("SELECT * FROM critical_path")
    else:
        assert "decode_request" in found["saturated-thread"]["summary"]


@pytest.mark.parametrize("rivals", [0, 7])
def test_a_wait_that_comes_down_to_a_run_queue_gets_advice_on_cpus(unspool, rivals):
    session = unspool.collect(program("causes"), "queued_helper", rivals)
    found = own_findings(unspool, session)
    (asking,) = (row for row in found if "in ask_helper" in row["summary"])
    assert ("had work, and no CPU" in asking["advice"]) == bool(rivals)


def test_a_loop_that_never_blocks_can_stall(unspool):
    session = unspool.collect(program("causes"), "saturated_loop", options=["--timer-interval", 2])
    (stall,) = session.query(f"SELECT * FROM stalls WHERE {under('rebuild_table')}")
    assert stall.end_ns - stall.start_ns > 150 * MS and stall.state == "running"


def test_what_ran_in_a_stall_is_not_a_hot_function_too(unspool):
    session = unspool.collect(program("causes"), "idle_loop")
    found = advise(unspool, session)
    assert "running in burn" in found["stall"]["summary"] and "hot-function" not in found


@pytest.mark.parametrize("policy", ["passive", "active"])
def test_the_uneven_loop_is_named(unspool, policy):
    app = program("omp_triangle", flags=["-fopenmp"])
    options = ["--timer-interval", 2, "--environment", f"OMP_WAIT_POLICY={policy}"]
    finding = advise(unspool, unspool.collect(app, options=options))["load-imbalance"]
    source = (PROGRAMS / "omp_triangle.c").read_text().splitlines()
    line = finding["evidence"][0]["line"]
    assert "row * row" in "".join(source[line - 2 : line + 1])
    assert "at barriers" in finding["summary"] and 0 < finding["share_pct"] <= 100
    assert "load-imbalance" not in advise(unspool, unspool.collect(app, "even", options=options))

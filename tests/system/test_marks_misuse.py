"""Whatever an app does with marks, it runs on, and what went wrong is counted."""

import signal

import pytest

from support.marks import MARKS, client, counts, faults
from support.process import descendants, wait_until

both_ways = pytest.mark.parametrize("how", ["collect", "collect_attached"])


def record(unspool, how, scenario):
    return getattr(unspool, how)(client("mismarked"), scenario, options=MARKS)


@both_ways
def test_bad_texts(unspool, how):
    session = record(unspool, how, "texts")
    longest = "l" * (4096 if how == "collect" else 1920)
    names = ["(null)", "(null)", "uuuuu", longest, "bad \ufffd byte", "", '\x1b[2J<b>=1+1\n"']
    assert session.column("SELECT name FROM marks ORDER BY start_ns") == names
    assert faults(session) == {"null_text": 2, "cut_text": 2, "invalid_text": 1}
    assert "\x1b" not in session.stderr + unspool.run("report", "--view", "marks").stdout


@both_ways
def test_bad_ids_and_handles(unspool, how):
    session = record(unspool, how, "handles")
    assert counts(session) == {
        ("range", "default", "ended twice"): 1,
        ("instant", "brief", "in time"): 1,
        ("instant", "(unknown)", "in no domain"): 1,
        ("range", "default", "left open"): 1,
    }
    assert session.column("SELECT name FROM marks WHERE end_ns IS NULL") == ["left open"]
    assert faults(session) == {
        "unmatched_end": 2,
        "destroyed_domain": 2,
        "unknown_handle": 1,
        "bad_memory_call": 4,
        "left_open": 1,
    }
    never_ended = unspool.json("report", "--view", "marks")["sections"]["open"]
    assert [(row["name"], row["count"]) for row in never_ended] == [("left open", 1)]


@both_ways
def test_fork_and_exec_inside_a_range(unspool, how):
    session = record(unspool, how, "fork_and_exec")
    pid, child = session.truth["pid"], session.truth["child"]
    rows = session.query("SELECT name, pid, end_tid FROM marks ORDER BY start_ns")
    assert [tuple(row.values()) for row in rows] == [
        ("across fork", pid, pid),
        ("in child", child, None),
        ("across exec", pid, None),
        ("after exec", pid, pid),
    ]
    assert faults(session) == {"unmatched_end": 1, "left_open": 1}


@both_ways
def test_marks_from_a_signal_handler(unspool, how):
    session = record(unspool, how, "in_handler")
    assert counts(session) == {
        ("range", "default", "interrupted"): session.truth["ranges"],
        ("range", "default", "in handler"): session.truth["signals"],
    }
    assert faults(session) == {}


def test_marks_made_before_a_sigkill_are_kept(unspool):
    session = unspool.collect(client("mismarked"), "killed", options=MARKS, status=137)
    assert counts(session) == {
        ("instant", "default", "last words"): 1000,
        ("range", "default", "fatal"): 1,
    }


def test_a_full_buffer_drops_and_counts(unspool):
    options = [*MARKS, "--marks-buffer-size", 2]
    collector = unspool.start(client("marked"), "mark_loop", 200_000, 0, options=options)
    collector.wait_ready().pause()
    collector.go().wait_for("loop_ns").signal(signal.SIGCONT)
    session = collector.finish()
    kept = session.value("SELECT count(*) FROM marks")
    assert 70_000 < kept < 90_000 and faults(session) == {"dropped": 200_000 - kept}


def test_the_app_runs_on_when_the_collector_dies(unspool):
    options = [*MARKS, "--marks-buffer-size", 2]
    collector = unspool.start(client("marked"), "mark_loop", 1_000_000, 0, options=options)
    assert collector.wait_ready().truth["pid"] in descendants(collector.pid)
    collector.signal(signal.SIGKILL)
    collector.popen.wait()
    collector.go()
    wait_until(lambda: "loop_ns" in collector.truth, "the app to finish its marks")


@pytest.mark.parametrize("seed", [1, 2])
def test_the_collector_survives_noise_in_the_shared_memory(unspool, seed):
    session = unspool.collect(client("mismarked"), "scribble", seed, options=MARKS)
    assert faults(session)["corrupt"] > 0
    assert set(session.column("SELECT pid FROM marks")) <= {session.truth["pid"]}
    session.check_times_add_up()


def test_an_app_that_cannot_reach_the_memory_is_counted(unspool):
    app = ["env", "-u", "UNSPOOL_MARKS", client("marked"), "steps", 1]
    session = unspool.collect(*app, options=MARKS)
    assert counts(session) == {} and faults(session) == {"unreached": 1}

"""The libraries that are loaded into an app take little of its memory, and only as they need it."""

import re
import signal
from pathlib import Path

from support import needs
from support.marks import MARKS, client, faults
from support.programs import program

MB = 1024


def record_backlog(unspool, *app, options=()):
    """The collector reads nothing until the app has written all. Also returns the KB shared."""

    def shared_kb():
        maps = Path(f"/proc/{collector.truth['pid']}/maps").read_text()
        spans = re.findall(r"^(\w+)-(\w+) .* /SYSV", maps, re.M)
        return sum(int(end, 16) - int(start, 16) for start, end in spans) // 1024

    collector = unspool.start(*app, options=options).wait_ready().pause()
    before = shared_kb()
    collector.go().wait_for("allocated=" if "allocate" in app else "locked_kb=")
    after = shared_kb()
    collector.signal(signal.SIGCONT)
    return collector.finish(), before, after


def count(session, table):
    return session.value(f"SELECT count(*) FROM {table}")


def openmp_app():
    return program("short_of_memory", cc=needs.command("clang"), flags=["-fopenmp"])


def test_memory_for_marks_grows_with_the_backlog(unspool):
    """A mark takes 24 bytes here."""
    app = [client("short_of_memory"), "allocate", 120_000, 0, 1]
    session, before, after = record_backlog(unspool, *app, options=MARKS)
    assert (before, after) == (MB, 4 * MB)
    assert count(session, "marks") == 120_000 and not faults(session)


def test_marks_are_dropped_before_the_app_goes_short(unspool):
    app = [client("short_of_memory"), "allocate", 300_000, 50, 46]
    session, _, after = record_backlog(unspool, *app, options=MARKS)
    kept = count(session, "marks")
    assert session.truth["allocated"] and after == 2 * MB
    assert kept > 70_000 and faults(session) == {"dropped": 300_000 - kept}


def test_a_limit_that_unspool_inherits_leaves_the_app_its_memory(unspool):
    app = [client("short_of_memory"), "allocate", 10, 0, 400]
    session = unspool.collect(*app, options=MARKS, prefix=["prlimit", f"--as={450 << 20}"])
    assert session.truth["allocated"] and count(session, "marks") == 10


def test_memory_for_marks_is_not_locked(unspool):
    app = [client("short_of_memory"), "lock", 120_000]
    session, _, after = record_backlog(unspool, *app, options=MARKS)
    assert session.truth["locked_first_kb"] < 16 * MB and after == 4 * MB
    assert session.truth["locked_kb"] - session.truth["locked_first_kb"] < MB
    assert count(session, "marks") == 120_000


def test_memory_for_ompt_grows_with_the_backlog(unspool):
    session, before, after = record_backlog(unspool, openmp_app(), "allocate", 400, 0, 1)
    assert (before, after) == (MB, 4 * MB)
    assert count(session, "parallel_regions") == 400
    assert not session.query("SELECT * FROM losses WHERE what GLOB 'openmp*'")


def test_regions_are_dropped_before_the_app_goes_short(unspool):
    session, _, after = record_backlog(unspool, openmp_app(), "allocate", 400, 20, 14)
    assert session.truth["allocated"] and after == MB
    assert session.value("SELECT count FROM losses WHERE what = 'openmp_dropped'") > 200

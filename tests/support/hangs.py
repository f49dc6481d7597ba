"""Records programs that never end, and says what unspool makes of them."""

import platform
import re
from contextlib import suppress

from support.process import Process, descendants, proc_files, wait_until
from support.product import Unspool
from support.session import Session

WARNING = "in a deadlock"
# futex, flock and fcntl. Not every kernel says in `wchan` where a thread sleeps.
LOCKING_CALLS = ("98", "32", "25") if platform.machine() == "aarch64" else ("202", "73", "72")


def count_blocked(app: Process) -> int:
    """Its threads and its children's that sleep on a futex or on a file's lock."""
    blocked = 0
    for pid in [app.pid, *descendants(app.pid)]:
        for thread in proc_files(f"{pid}/task/*"):
            with suppress(OSError):
                blocked += (thread / "syscall").read_text().split()[0] in LOCKING_CALLS
    return blocked


def record_hung(unspool: Unspool, *app: object, blocked: int = 2) -> Session:
    """Attaches for a moment, once that many threads are blocked."""
    hung = unspool.spawn(*app)
    wait_until(lambda: count_blocked(hung) >= blocked, "the program to hang")
    pids = ",".join(map(str, [hung.pid, *descendants(hung.pid)]))
    return unspool.attach(pids, options=["--duration", "1"]).finish()


def check_deadlock(session: Session) -> set[str]:
    """Two threads wait for each other. Returns the names of their locks."""
    one, other = session.query("SELECT * FROM deadlocks")
    assert (one.owner_tid, other.owner_tid) == (other.tid, one.tid)
    assert "Deadlock: 2 threads" in session.stderr
    return {one.name, other.name}


def check_cannot_tell(unspool: Unspool, session: Session, is_finding: bool = True) -> None:
    assert not session.query("SELECT * FROM deadlocks") and WARNING not in session.stderr
    assert bool(re.search("2 threads waited .* cannot tell", session.stderr)) == is_finding
    assert len(unspool.json("report", session, "--view", "deadlocks")["sections"]["unowned"]) == 2
    view = unspool.run("report", session, "--view", "deadlocks").stdout
    assert "Cannot tell" in view and "No deadlock" not in view

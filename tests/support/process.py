"""A child process that can be watched while it runs, and never outlives its test."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import IO, Any

from support.paths import TIMEOUT


def wait_until(condition: Callable[[], object], what: str, timeout: float = TIMEOUT) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.005)


def parse_truth(output: str) -> dict[str, int]:
    """The values that a workload printed with truth()."""
    return {name: int(n) for name, n in re.findall(r"^([\w.-]+)=(-?\d+)\r?$", output, re.M)}


def task_state(tid: int) -> str:
    """The kernel's letter for a thread's state, such as R, S or T; empty if it is gone."""
    try:
        return Path(f"/proc/{tid}/stat").read_bytes().rpartition(b")")[2].split()[0].decode()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def written_to(file: IO[bytes]) -> str:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="backslashreplace")


class Process:
    """Runs in a session of its own. `env` adds to the environment; the rest goes to Popen."""

    def __init__(self, *command: object, env: Mapping[str, object] | None = None, **popen: Any):
        self.command = [str(word) for word in command]
        self._stdout = tempfile.TemporaryFile("a+b")
        self._stderr = tempfile.TemporaryFile("a+b")
        defaults: dict[str, Any] = dict(
            stdin=subprocess.PIPE, stdout=self._stdout, stderr=self._stderr, start_new_session=True
        )
        environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
        self.popen = subprocess.Popen(self.command, env=environment, **(defaults | popen))
        self.pid = self.popen.pid

    def __repr__(self) -> str:
        said = f"{self.stdout[:2000]}\n{self.stderr[-4000:]}"
        return f"<{' '.join(self.command)}: status {self.status}\n{said}>"

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def stdout(self) -> str:
        return written_to(self._stdout)

    @property
    def stderr(self) -> str:
        return written_to(self._stderr)

    @property
    def status(self) -> int | None:
        """None while it runs; -N if signal N killed it."""
        return self.popen.poll()

    @property
    def truth(self) -> dict[str, int]:
        return parse_truth(self.stdout)

    def wait_for(self, text: str) -> "Process":
        """Waits until either output holds `text`."""

        def printed() -> bool:
            return text in self.stdout or text in self.stderr

        wait_until(lambda: printed() or self.status is not None, f"{text!r} from {self.command}")
        if not printed():
            raise AssertionError(f"ended without printing {text!r}: {self}")
        return self

    def wait_ready(self) -> "Process":
        return self.wait_for("ready\n")

    def go(self) -> "Process":
        """Releases one wait_for_go() of the workload."""
        assert self.popen.stdin
        os.write(self.popen.stdin.fileno(), b"\n")
        return self

    def signal(self, number: int) -> None:
        self.popen.send_signal(number)

    def pause(self) -> "Process":
        """Returns once it is stopped. SIGCONT lets it go on."""
        self.signal(signal.SIGSTOP)
        wait_until(lambda: task_state(self.pid) == "T", f"{self.command} to stop")
        return self

    def wait(self, timeout: float = TIMEOUT) -> int:
        """Closes its input, and waits for its end."""
        if self.popen.stdin:
            self.popen.stdin.close()
        wait_until(lambda: self.status is not None, f"the end of {self.command}", timeout)
        return int(self.popen.returncode)

    def kill(self) -> None:
        """Ends it and all that it left in its process group."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.popen.kill()
        self.wait()


def proc_files(pattern: str) -> list[Path]:
    """Unlike Path.glob, it bears a process that ends meanwhile."""
    return [Path(name) for name in glob(f"/proc/{pattern}")]


def open_files(pid: int) -> list[str]:
    """What its descriptors lead to."""
    found = []
    for descriptor in proc_files(f"{pid}/fd/*"):
        with suppress(OSError):
            found.append(os.readlink(descriptor))
    return found


def descendants(pid: int) -> list[int]:
    """The processes below `pid`, however deep."""
    parents = {}
    for stat in proc_files("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b")")[2].split()[1])
    found = [pid]
    for ancestor in found:
        found.extend(child for child, parent in parents.items() if parent == ancestor)
    return found[1:]


def descendants_named(pid: int, name: str) -> list[int]:
    found = []
    for each in descendants(pid):
        with suppress(OSError):
            if Path(f"/proc/{each}/comm").read_bytes() == f"{name}\n".encode():
                found.append(each)
    return found


def parse_status(text: str) -> dict[str, str]:
    """The fields of a /proc/PID/status."""
    return {name: value.strip() for name, value in re.findall(r"^(\w+):(.*)$", text, re.M)}


def output_of(*command: Any, **keywords: Any) -> str:
    """Of a command that must succeed, without the blanks around it."""
    return str(subprocess.check_output(command, text=True, **keywords)).strip()

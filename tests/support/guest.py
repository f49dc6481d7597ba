"""A pytest plugin that runs tests in a QEMU guest, all in one boot, and reports them as its own."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import pytest

from support import programs
from support.paths import IN_GUEST, ROOT

WANTED = "UNSPOOL_GUEST_TESTS"
REPORT = "@report "
# What an old QEMU does to a kernel that patches its own code; see scripts/guest.
EMULATOR_FAULT = re.compile(r"int3: 0000|Kernel panic|the guest froze")
TRIES = 3


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--kernel",
        choices=["5.10", "6.1", "6.12", "arm64-5.10", "arm64", "arm64-16k"],
        help="run every selected test in this guest, and not only those marked `guest`",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Inside(config) if IN_GUEST else Outside(config))


class Inside:
    """In the guest: runs the tests that the host asked for, and sends it their reports."""

    def __init__(self, config: pytest.Config):
        self.config = config
        self.wanted = json.loads(os.environ.pop(WANTED, "[]"))

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.wanted:
            items[:] = [item for item in items if item.nodeid in self.wanted]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.wanted:
            data = self.config.hook.pytest_report_to_serializable(config=self.config, report=report)
            print(REPORT + json.dumps(data), file=sys.__stderr__, flush=True)


class Outside:
    """On the host: holds back the guest's tests until the others are done."""

    def __init__(self, config: pytest.Config):
        self.config = config
        self.kernel = config.getoption("--kernel")

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        sent = [item for item in session.items if self.kernel or item.get_closest_marker("guest")]
        if not sent or self.config.option.collectonly or session.testsfailed:
            return None
        local = [item for item in session.items if item not in sent]
        for item, following in zip(local, [*local[1:], None]):
            self.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.shouldfail:
                raise session.Failed(session.shouldfail)
        self.run_in_guest({item.nodeid: item for item in sent})
        return True

    def run_in_guest(self, pending: dict[str, pytest.Item]) -> None:
        """A test that takes the guest down every time is not the emulator's fault."""
        suspects: list[str] = []
        while True:
            output = self.run_until_the_guest_ends(pending)
            running = next(iter(pending), None)
            if not running or not EMULATOR_FAULT.search(output):
                break
            suspects.append(running)
            if suspects.count(running) == TRIES:
                break
            print(f"\nThe guest went down in {running}; booting it again")
        why = f"the guest ended before this test did:\n{output[-6000:]}"
        for name, item in pending.items():
            self.replay(pytest.TestReport(name, item.location, {}, "failed", why, "call"))

    def run_until_the_guest_ends(self, pending: dict[str, pytest.Item]) -> str:
        """Takes the finished tests out of `pending`, and returns all other output."""
        other_output = ""
        for line in self.boot(list(pending)):
            if line.startswith(programs.REQUEST):
                programs.answer_guest(line)
            elif line.startswith(REPORT):
                report = self.parse(line.removeprefix(REPORT))
                self.replay(report)
                if report.when == "teardown":
                    del pending[report.nodeid]
            else:
                other_output += line
        return other_output

    def boot(self, names: list[str]) -> Iterator[str]:
        files = sorted({name.partition("::")[0] for name in names})
        command = [
            *[f"{ROOT}/scripts/guest", "--kernel", self.kernel or "6.1"],
            *["--timeout", str(600 + 30 * len(names))],
            *["env", f"{WANTED}={json.dumps(names)}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"],
            *["/usr/bin/python3", "-m", "pytest", "-q", f"--tb={self.config.option.tbstyle}"],
            *files,
        ]
        options: dict[str, Any] = dict(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        with subprocess.Popen(command, cwd=ROOT, text=True, errors="replace", **options) as guest:
            try:
                yield from guest.stderr or []
            finally:
                guest.terminate()

    def parse(self, text: str) -> Any:
        data = json.loads(text)
        data["location"] = tuple(data["location"])
        if isinstance(data["longrepr"], list):  # the reason for a skip
            data["longrepr"] = tuple(data["longrepr"])
        return self.config.hook.pytest_report_from_serializable(config=self.config, data=data)

    def replay(self, report: pytest.TestReport) -> None:
        hook = self.config.hook
        if report.when == "setup":
            hook.pytest_runtest_logstart(nodeid=report.nodeid, location=report.location)
        hook.pytest_runtest_logreport(report=report)
        if report.when == "teardown":
            hook.pytest_runtest_logfinish(nodeid=report.nodeid, location=report.location)

"""Runs unspool as a user would."""

import json
import re
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import needs
from support.paths import UNSPOOL
from support.process import Process
from support.session import Session

STARTED = "Profiling started"
GENERATED = re.compile(r"^Generated data files path: (.*?)\r?$", re.M)


class Collector(Process):
    """A running `unspool collect`."""

    def wait_started(self) -> "Collector":
        self.wait_for(STARTED)
        return self

    def finish(self, status: int | None = 0) -> Session:
        """Waits for its end, which must come with this status unless that is None."""
        actual = self.wait()
        paths = GENERATED.findall(self.stderr)
        assert paths and status in (None, actual), self
        path = Path(paths[-1])
        if any(path.glob("msprof_*.db")):
            # On a connection of its own, as a test may replace the database before it asks.
            checked = Session(path)
            checked.check_event_order()
            checked.connection.close()
        return Session(path, self.stdout, self.stderr, actual)

    def stop(self, number: int = signal.SIGINT, status: int | None = 0) -> Session:
        self.signal(number)
        return self.finish(status)


class Unspool:
    """Starts commands in `directory`, and ends those that are left when it is closed.

    Keyword arguments that are not named here go to Process. `prefix` is a command to run
    unspool under, such as ["unshare", "-pf"].
    """

    def __init__(self, directory: Path):
        self.directory = directory
        self._started: list[Process] = []

    def __enter__(self) -> "Unspool":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._started:
            process.kill()

    def spawn(self, *command: object, **keywords: Any) -> Collector:
        """Starts any program, such as a workload to attach to."""
        keywords.setdefault("cwd", self.directory)
        process = Collector(*command, **keywords)
        self._started.append(process)
        return process

    def launch(self, *words: object, prefix: Sequence[object] = (), **keywords: Any) -> Collector:
        """Starts `unspool WORDS`, with nothing added."""
        return self.spawn(*prefix, UNSPOOL, *words, **keywords)

    def run(self, *words: object, status: int | None = 0, **keywords: Any) -> Collector:
        """Runs `unspool WORDS` to its end, and checks the status unless that is None."""
        process = self.launch(*words, **keywords)
        actual = process.wait()
        assert status in (None, actual), process
        return process

    def json(self, *words: object) -> Any:
        """The parsed output of `unspool WORDS --format json`."""
        return json.loads(self.run(*words, "--format", "json").stdout)

    def start(self, *app: object, options: Sequence[object] = (), **keywords: Any) -> Collector:
        """Starts a collection, with `--type db` unless told, and waits until it records."""
        needs.root()
        if not any(str(option).startswith("--type") for option in options):
            options = ["--type", "db", *options]
        words = [*options, "--", *app] if app else options
        return self.launch("collect", *words, **keywords).wait_started()

    def collect(self, *app: object, status: int | None = 0, **keywords: Any) -> Session:
        """Records an app from start to end. Its input is empty."""
        return self.start(*app, **keywords).finish(status)

    def attach(self, pid: object, options: Sequence[object] = (), **keywords: Any) -> Collector:
        return self.start(options=["-p", pid, *options], **keywords)

    def collect_attached(self, *app: object, **keywords: Any) -> Session:
        """Records a workload from its ready() and wait_for_go() to its end."""
        workload = self.spawn(*app).wait_ready()
        collector = self.attach(workload.pid, **keywords)
        assert workload.wait() == 0, workload
        return Session(collector.finish().path, workload.stdout, collector.stderr)

"""Completion in the real shells, typed at a terminal, and the man pages."""

import os
import pty
import re
import select
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import needs
from support.paths import TIMEOUT, UNSPOOL
from support.product import Unspool

# Each sets up completion, and makes `unspool` print the words that it was given.
SET_UP = {
    "bash": 'source ./script; unspool() { echo "words<$*>"; }',
    "zsh": 'autoload compinit; compinit -D -u; source ./script; unspool() { echo "words<$*>"; }',
    "fish": 'source ./script; function unspool; echo "words<$argv>"; end',
}
FLAGS = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config", "--private"]}


class Shell:
    def __init__(self, name: str, directory: Path):
        self.terminal, other_end = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", needs.command(name), *FLAGS[name], "-i"],
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            cwd=directory,
            env={
                "PATH": f"{UNSPOOL.parent}:{os.environ['PATH']}",
                "HOME": str(directory),
                "TERM": "dumb",
            },
        )
        os.close(other_end)
        self.enter(SET_UP[name] + "; unspool ready")

    def enter(self, keys: str) -> str:
        os.write(self.terminal, keys.encode() + b"\n")
        shown = b""
        while not (words := re.search(rb"words<([^$>]*)>", shown)):
            assert select.select([self.terminal], [], [], TIMEOUT)[0], shown
            shown += os.read(self.terminal, 65536)
        return words[1].decode()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture(scope="module", params=list(SET_UP))
def shell(request: pytest.FixtureRequest, module_unspool: Unspool) -> Iterator[Shell]:
    directory = module_unspool.directory
    (directory / "script").write_text(module_unspool.run("auto-completion", request.param).stdout)
    (directory / "recording.db").touch()
    running = Shell(request.param, directory)
    yield running
    running.close()


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("repo\t", "report"),
        ("report --view crit\t", "report --view critical-path"),
        ("report --view=dead\t", "report --view=deadlocks"),
        ("report --full\t", "report --full-stacks"),
        ("report --top 5 recor\t", "report --top 5 recording.db"),
        ("query -i recor\t", "query -i recording.db"),
        ("auto-completion fi\t", "auto-completion fish"),
        ("collect --config thr\t", "collect --config threading"),
        ("--config thr\t", "--config threading"),
    ],
)
def test_tab_completes(shell: Shell, typed: str, completed: str) -> None:
    assert shell.enter("unspool " + typed) == completed


def test_the_login_shell_is_the_default(unspool: Unspool) -> None:
    assert unspool.run("auto-completion", env={"SHELL": "/bin/zsh"}).stdout.startswith("#compdef")
    assert "complete -F" in unspool.run("auto-completion", env={"SHELL": "/bin/dash"}).stdout
    assert "did you mean fish" in unspool.run("auto-completion", "fihs", status=2).stderr


def test_each_man_page_formats_cleanly_and_has_every_option(unspool: Unspool) -> None:
    unspool.run("help", "--man", "pages")
    pages = sorted((unspool.directory / "pages").iterdir())
    assert {"unspool.1", "unspool-report.1"} <= {page.name for page in pages}
    for page in pages:
        groff = [needs.command("groff"), "-man", "-Tascii", "-ww", "-P-cbou", "-k", str(page)]
        formatted = subprocess.run(groff, capture_output=True, text=True, check=True)
        assert formatted.stderr == ""
        if command := page.stem.removeprefix("unspool")[1:]:
            # A recipe's options are read from its file when the command runs.
            help_text = unspool.run(command, "--help").stdout.partition("Options of recipes")[0]
            options = re.findall(r"^  (-[-\w]+)", help_text, re.M)
            assert [option for option in options if option not in formatted.stdout] == []

"""A real terminal: a tmux server of one's own, with a shell in it."""

import re
import shlex
import subprocess
from pathlib import Path

from support import needs
from support.process import wait_until


class Tmux:
    def __init__(self, directory: Path, columns: int = 80, lines: int = 24):
        self.command = [needs.command("tmux"), "-u", "-f", "/dev/null", "-S", f"{directory}/tmux"]
        shell = "env PS1='$ ' LC_ALL=C.UTF-8 sh"
        self.run("new-session", "-d", "-x", columns, "-y", lines, "-c", directory, shell)

    def __enter__(self) -> "Tmux":
        return self

    def __exit__(self, *_: object) -> None:
        self.run("kill-server")

    def run(self, *words: object) -> str:
        return subprocess.check_output([*self.command, *map(str, words)], text=True)

    def enter(self, *words: object) -> None:
        """Types a command into the shell."""
        self.press(shlex.join(map(str, words)), "Enter")

    def press(self, *keys: str) -> None:
        self.run("send-keys", *keys)

    def ask(self, variable: str) -> str:
        return self.run("display-message", "-p", f"#{{{variable}}}").strip()

    @property
    def text(self) -> str:
        return self.run("capture-pane", "-p", "-J")

    def wait_for(self, pattern: str) -> str:
        """Returns the first screen that has it."""
        seen = [""]

        def shows() -> object:
            seen[0] = self.text
            return re.search(pattern, seen[0], re.M)

        try:
            wait_until(shows, pattern, timeout=30)
        except TimeoutError:
            raise AssertionError(f"no {pattern!r} in:\n{seen[0]}") from None
        return seen[0]

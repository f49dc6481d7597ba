"""What a test may lack. Each function skips the test, saying why; in CI that is a failure."""

import os
import shutil
from pathlib import Path

import pytest

from support.paths import SHARED_DATA

NO_SHARED_DATA = "needs other people's trace files"


def root() -> None:
    if os.geteuid() != 0:
        pytest.skip("needs root, to load BPF programs")


def command(name: str) -> str:
    """The path of an installed program."""
    path = shutil.which(name)
    if not path:
        pytest.skip(f"needs {name}; run scripts/install-packages all")
    return str(path)


def shared_data(name: str) -> Path:
    """A file that is kept outside the project. This is the one skip that CI allows."""
    path = SHARED_DATA / name
    if not path.exists():
        pytest.skip(f"{NO_SHARED_DATA}: {path}")
    return path

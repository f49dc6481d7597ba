"""Programs from conda-forge, in versions that Debian lacks."""

import subprocess
from pathlib import Path

from support import needs
from support.paths import BUILD


def installed(package: str) -> Path:
    """The directory of its programs."""
    prefix = BUILD / "conda" / package.replace("=", "-")
    if not prefix.exists():
        create = [needs.command("micromamba"), "create", "-q", "-y", "-p", str(prefix)]
        subprocess.run([*create, "-c", "conda-forge", package], check=True)
    return prefix / "bin"


def python(version: str) -> Path:
    """A version that ends in t is the free-threaded build."""
    name = "python-freethreading" if version.endswith("t") else "python"
    return installed(f"{name}={version.removesuffix('t')}") / "python"

"""Where things are, and what kind of machine this is."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = ROOT / os.environ.get("BUILD", "build")
UNSPOOL = Path(os.environ.get("UNSPOOL", BUILD / "unspool")).absolute()
SHARED_DATA = Path(os.environ.get("UNSPOOL_SHARED_DATA", ROOT.parent / "shared" / "data"))

IN_GUEST = "UNSPOOL_GUEST" in os.environ

# Seconds after which a command is taken to hang. Emulation is some ten times slower.
TIMEOUT = 300 if IN_GUEST else 120

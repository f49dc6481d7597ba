"""The README's first command, in a fresh clone."""

import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import needs
from support.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.builds]

NOBODY = pwd.getpwnam("nobody")
AS_NOBODY = dict(user=NOBODY.pw_uid, group=NOBODY.pw_gid, extra_groups=[])
UNDER_SUDO = dict(env={"SUDO_UID": NOBODY.pw_uid, "SUDO_GID": NOBODY.pw_gid})


@pytest.fixture(scope="module")
def clone():
    """It belongs to an ordinary user, who has the packages. -O0 halves the build's time."""
    needs.root()
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([needs.command("git"), "clone", "-q", ROOT.as_uri(), name], check=True)
        subprocess.run([ROOT / "scripts/install-packages", "build", "quickstart"], check=True)
        for path in [Path(name), *Path(name).rglob("*")]:
            shutil.chown(path, NOBODY.pw_uid)
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.mark.parametrize("who", ["ordinary user", "sudo", "root"])
def test_it_builds_and_explains_pigz(unspool, clone, who):
    how = {"ordinary user": AS_NOBODY, "sudo": UNDER_SUDO, "root": {}}[who]
    plain = ["env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "CFLAGS=-O0"]
    run = unspool.spawn(*plain, clone / "scripts/quickstart", **how)
    assert run.wait(timeout=600) == 0, run
    assert "Hottest functions" in run.stdout and "deflate" in run.stdout
    assert ("reduced mode" in run.stdout) == (who == "ordinary user")
    page = Path(run.stdout.partition("files path: ")[2].splitlines()[0], "report.html")
    assert page.stat().st_uid == (0 if who == "root" else NOBODY.pw_uid)

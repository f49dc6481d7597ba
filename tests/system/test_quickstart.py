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


@pytest.fixture
def debian_13():
    """A minimal Debian 13 with a clone in /src, kept out of /tmp, which may allow no devices."""
    needs.root()
    needs.command("mmdebstrap")
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    fetch = [ROOT / "scripts/guest.d/fetch", "debian", "trixie", architecture]
    pristine = Path(subprocess.check_output(fetch, text=True).strip())
    with tempfile.TemporaryDirectory(prefix="partial.", dir=pristine.parent) as name:
        root = Path(name, "root")
        subprocess.run(["cp", "-a", pristine, root], check=True)
        for file in ["etc/hosts", "etc/resolv.conf"]:
            shutil.copy(f"/{file}", root / file)
        subprocess.run(["git", "clone", "-q", ROOT.as_uri(), root / "src"], check=True)
        yield root


def test_debian_13_has_all_that_it_takes(unspool, debian_13):
    """It installs and builds in a chroot that cannot mount, for speed, and traces in a guest."""
    chroot = ["setpriv", "--bounding-set", "-sys_admin", "chroot", debian_13]
    plain = ["env", "-i", "-C", "/src", "PATH=/usr/sbin:/usr/bin"]
    steps = 'scripts/install-packages build quickstart && make -s -j"$(nproc)" WERROR=1'
    build = unspool.spawn(*chroot, *plain, "sh", "-c", steps)
    assert build.wait(timeout=900) == 0, build

    guest = [ROOT / "scripts/guest", "--kernel", "6.12", "--root", debian_13]
    run = unspool.spawn(*guest, *plain, "scripts/quickstart")
    assert run.wait(timeout=900) == 0, run
    assert "Hottest functions" in run.stdout and "deflate" in run.stdout
    assert "reduced mode" not in run.stdout

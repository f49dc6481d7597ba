"""Building from a source archive, installing, and the Debian package."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT
from support.process import output_of

pytestmark = [pytest.mark.slow, pytest.mark.builds]

# The tests are of what is installed and not of its speed, and this halves the build's time.
UNOPTIMISED = "CFLAGS=-O0"


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The project with no history and nothing built."""
    copy = tmp_path_factory.mktemp("archive") / "unspool"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", "build", "node_modules"))
    return copy


@pytest.fixture(scope="module")
def package(source):
    return Path(output_of(source / "scripts" / "package", UNOPTIMISED))


def test_installed_it_finds_its_parts_and_uninstall_removes_them(
    unspool, source, package, tmp_path
):
    stage = tmp_path / "stage dir"
    make = ["make", "-s", "-C", source, f"DESTDIR={stage}", "PREFIX=/opt/tools", UNOPTIMISED]
    subprocess.run([*make, "install"], check=True)
    prefix = stage / "opt" / "tools"
    assert files_under(prefix) >= {
        "bin/unspool-analyze",
        "include/mstx/ms_tools_ext.h",
        "lib/systemd/system/unspool-recorder.service",
        "share/bash-completion/completions/unspool",
        "share/man/man1/unspool-collect.1",
    }
    collect = [prefix / "bin" / "unspool", "collect", "--marks", "cat", "/proc/self/environ"]
    assert f"{prefix}/lib/unspool/" in unspool.spawn(*collect).finish().stdout

    (prefix / "bin" / "neighbour").touch()
    subprocess.run([*make, "uninstall"], check=True)
    assert files_under(prefix) == {"bin/neighbour"}


def test_the_package_traces_pigz_in_a_root_with_only_its_dependencies(package, tmp_path):
    depends = re.sub(
        r"\(.*?\)|,", " ", output_of("dpkg-deb", "--field", package, "Depends")
    ).split()
    architecture = output_of("dpkg", "--print-architecture")
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    root = output_of(
        ROOT / "scripts/guest.d/fetch", "bare", release, "pigz", *depends, architecture
    )
    assert not list(Path(root).glob("usr/bin/*cc"))

    script = """
        dpkg --fsys-tarfile "$1" | tar -x --keep-directory-symlink -C "$0" && cd "$0"
        for kernel in proc sys dev; do mkdir -p $kernel; mount --rbind /$kernel $kernel; done
        mkdir -p tmp && seq 500000 >tmp/numbers
        chroot . unspool collect -o /tmp pigz -p2 /tmp/numbers
        test -s tmp/numbers.gz && test -s tmp/unspool-pigz-*/report.html
    """
    report = output_of(
        ROOT / "scripts/guest", "sh", "-ec", script, root, package, stderr=subprocess.STDOUT
    )
    assert "deflate" in report or "libz.so" in report

"""The portable archives, and the libraries that an app loads, on hosts older than this one."""

import json
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import conda
from support.marks import counts, faults
from support.paths import BUILD, ROOT
from support.process import output_of
from support.programs import program

LIBRARIES = ["libms_tools_ext.so", *(f"libunspool-{name}.so" for name in ["marks", "mpi", "ompt"])]
GUESTS = {"x86_64": ("5.10", "amd64"), "aarch64": ("arm64-5.10", "arm64")}
BARE_PACKAGES = ["bash", "coreutils", "gzip", "pigz", "tar"]

IN_BARE_ROOT = """
    cd /tmp && tar -xf "$0" && mv unspool-* 'any place' && PATH=$PATH:'/tmp/any place/bin'
    seq 1000000 >numbers
    unspool collect -o pigz --timer-interval 5 --marks pigz -p2 numbers
    test -s numbers.gz && test -s pigz/*/report.html
    unspool query pigz/* --format json "
        SELECT count(*) AS samples, avg(status = 'complete') AS complete
        FROM samples JOIN stacks USING (stack_id)"
    if [ -n "$1" ]; then
        unspool collect -o marks --type db --marks "$1" counts 10 >/dev/null
        unspool query marks/* --format json \\
            "SELECT count(*) AS ticks FROM marks WHERE name = 'tick'"
    fi
"""


def newest_glibc_needed(path):
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", output_of("readelf", "--version-info", path))
    return max((int(major), int(minor)) for major, minor in versions)


@pytest.fixture(scope="module")
def archives():
    paths = output_of(ROOT / "scripts/package", "--portable").splitlines()[-2:]
    return {re.search(r"linux-(\w+)\.tar", path)[1]: Path(path) for path in paths}


@pytest.fixture(scope="module")
def old_glibc():
    [root] = conda.installed("sysroot_linux-64=2.17").parent.glob("*/sysroot")
    return root


def old_client(old_glibc):
    """It calls mstx through our header, and needs no more than glibc 2.17."""
    libraries = [f"-{kind}{old_glibc}/{path}" for kind in "BL" for path in ["lib64", "usr/lib64"]]
    gettid = "-Dgettid()=syscall(186)"
    return program(
        "marked", flags=[f"--sysroot={old_glibc}", *libraries, "-no-pie", "-ldl", gettid]
    )


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_for_apps_asks_for_no_more_than_glibc_2_17(library):
    assert newest_glibc_needed(BUILD / library) <= (2, 17)


@pytest.mark.slow
def test_an_app_on_glibc_2_17_loads_them_all_and_has_its_marks(unspool, old_glibc):
    loader = [old_glibc / "lib64/ld-linux-x86-64.so.2", "--library-path", old_glibc / "lib64"]
    preload = "LD_PRELOAD=" + ":".join(str(BUILD / library) for library in LIBRARIES)
    app = [*loader, old_client(old_glibc), "counts", 10]
    session = unspool.collect(*app, options=["--marks", "--environment", preload])
    assert "ld.so" not in session.stderr and not faults(session)
    assert counts(session)["instant", "beta", "tick"] == 90


def test_a_library_that_the_app_cannot_load_is_reported_in_its_loaders_words(unspool):
    session = unspool.collect(
        program("spin_sleep", cc="musl-gcc"), 1, 1, options=["--openmp-impl=ompt"]
    )
    [warning] = [line for line in session.stderr.splitlines() if "the app cannot load" in line]
    assert "libunspool-ompt.so" in warning and re.search("Error (loading|relocating)", warning)
    assert session.value("SELECT count FROM losses WHERE what = 'injected_libraries'") == 1


@pytest.mark.slow
@pytest.mark.builds
@pytest.mark.parametrize("machine", GUESTS)
def test_an_archive_has_the_terms_and_source_of_all_that_it_carries(archives, machine, tmp_path):
    with tarfile.open(archives[machine]) as archive:
        archive.extractall(tmp_path)
    [tree] = tmp_path.iterdir()
    notices = tree / "share/doc/unspool/third-party"
    packages = re.findall(r"^(\S+)\thttps://", (notices / "README").read_text(), re.M)
    assert {"libc6", "libiberty-dev"} < set(packages)
    assert len(packages) > len(list(tree.glob("lib/unspool/runtime/*"))) - 3 > 10
    assert all((notices / f"{package}.copyright").stat().st_size for package in packages)
    assert (notices / "common-licenses/LGPL-2.1").exists()
    for library in [*tree.glob("lib/*.so"), *tree.glob("lib/unspool/*.so")]:
        assert newest_glibc_needed(library) <= (2, 17)


@pytest.mark.slow
@pytest.mark.builds
@pytest.mark.parametrize("machine", GUESTS)
def test_an_archive_works_in_a_bare_debian_11_on_linux_5_10(archives, old_glibc, machine):
    kernel, architecture = GUESTS[machine]
    fetch = [ROOT / "scripts/guest.d/fetch", "bare", "bullseye", *BARE_PACKAGES, architecture]
    guest = [ROOT / "scripts/guest", "--kernel", kernel, "--root", output_of(*fetch)]
    client = old_client(old_glibc) if machine == "x86_64" else ""
    command = [*guest, "bash", "-ec", IN_BARE_ROOT, archives[machine], client]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "the app cannot load" not in result.stderr, result

    [pigz], *marks = map(json.loads, re.findall(r"\[.*?\]", result.stdout, re.S))
    assert pigz["samples"] >= 100 and pigz["complete"] >= 0.99
    assert marks == ([[{"ticks": 90}]] if client else [])

"""What `make` says when something is missing, and what it does about warnings."""

import os
import re
import shutil
import subprocess

import pytest

from support.paths import ROOT

# So that no setting of the make or the script that runs these tests reaches theirs.
CLEAN = {"PATH": os.environ["PATH"]}


def make(tree, *words):
    command = ["make", "-s", "-C", tree, *words]
    return subprocess.run(command, env=CLEAN, capture_output=True, text=True)


@pytest.fixture
def tree(tmp_path):
    """The build's own files, around a product of one file."""
    tree = tmp_path / "tree"
    for folder in ["mk", "scripts"]:
        shutil.copytree(ROOT / folder, tree / folder)
    shutil.copy(ROOT / "Makefile", tree)
    (tree / "user").mkdir()
    (tree / "user/clean.c").write_text("int clean;\n")
    return tree


def refusal(tree, *words):
    result = make(tree, *words)
    assert result.returncode and not result.stdout and not (tree / "build").exists()
    [line] = result.stderr.splitlines()
    return line


def with_module(tmp_path, name, fields):
    """The word that makes pkg-config see this description of a library."""
    (tmp_path / f"{name}.pc").write_text(f"Name: {name}\nDescription: made up\n{fields}\n")
    return f"PKG_CONFIG=env PKG_CONFIG_PATH={tmp_path} pkg-config"


def with_header(tmp_path, name, text):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(text + "\n")
    return f"CPPFLAGS=-I{tmp_path}"


def test_an_old_library_is_named_and_the_oldest_good_one_is_taken(tree, tmp_path):
    line = refusal(tree, with_module(tmp_path, "sqlite3", "Version: 3.9.2"))
    assert "SQLite 3.39 or later is needed, and this is 3.9.2" in line and "libsqlite3-dev" in line
    oldest = with_module(tmp_path, "sqlite3", "Version: 3.39.0")
    assert make(tree, oldest, "build/user/clean.o").returncode == 0


def test_a_missing_library_is_named(tree, tmp_path):
    line = refusal(tree, f"PKG_CONFIG=env PKG_CONFIG_LIBDIR={tmp_path} pkg-config")
    assert "GLib 2.70 or later is needed, and is missing: run scripts/install-packages" in line


def test_what_a_library_lacks_is_named(tree, tmp_path):
    needy = with_module(tmp_path, "xlsxwriter", "Version: 1.2\nRequires.private: no-minizip")
    assert "libxlsxwriter needs no-minizip, which is missing" in refusal(tree, needy)


def test_a_header_that_cannot_be_read_is_named(tree, tmp_path):
    broken = with_header(tmp_path, "libiberty/demangle.h", "#include <nothing.h>")
    assert "libiberty-dev" in refusal(tree, broken)


def test_an_old_zydis_is_named_where_it_is_used(tree, tmp_path):
    version = "#define ZYDIS_VERSION (ZyanU64)0x0003000200010000"
    old = with_header(tmp_path, "Zydis/Zydis.h", version)
    assert "Zydis 4.0 or later is needed, and this is 3.2" in refusal(tree, old, "ARCH=x86")
    assert make(tree, old, "ARCH=arm64", "build/user/clean.o").returncode == 0


@pytest.mark.parametrize(
    "variable, package",
    [("CC", "gcc"), ("PKG_CONFIG", "pkgconf"), ("CLANG", "clang"), ("BPFTOOL", "bpftool")],
)
def test_a_missing_tool_is_named_but_not_needed_to_clean(tree, variable, package):
    line = refusal(tree, f"{variable}=/no/such/tool")
    assert "is missing" in line and f"package is {package})" in line
    assert make(tree, f"{variable}=/no/such/tool", "clean").returncode == 0


def test_an_old_tool_is_named(tree):
    line = refusal(tree, "CLANG=echo Debian clang version 11.0.1-2")
    assert "clang 12 or later is needed, and this is 11.0.1" in line


def test_the_docs_give_the_versions_that_are_checked():
    script = (ROOT / "scripts/requirements").read_text()
    checked = re.findall(r"^\s*(?:tool|header|library|require) (\w+) ([\d.]+) ", script, re.M)
    section = (ROOT / "docs/kernels.md").read_text().partition("## Requirements")[2]
    table = "".join(re.findall(r"\|.*\|", section))
    assert len(checked) > 10 and set(re.findall(r"(\w+) (\d[\d.]*\d)", table)) == set(checked)


def test_a_warning_stops_only_a_strict_build_even_after_a_lax_one(tree):
    objects = ["build/user/clean.o", "build/user/warns.o"]
    (tree / "user/warns.c").write_text("static int unused;\n")
    lax = make(tree, *objects)
    assert lax.returncode == 0 and lax.stderr.count("warning:") == 1

    for _ in range(2):
        strict = make(tree, "WERROR=1", *objects)
        assert strict.returncode and "error:" in strict.stderr
        assert strict.stdout.split() == ["CC", "user/warns.c"]

    (tree / "user/warns.c").write_text("int used;\n")
    assert make(tree, "WERROR=1", *objects).returncode == 0
    assert make(tree, *objects).stdout == make(tree, "WERROR=1", *objects).stdout == ""


def test_an_error_stops_any_build(tree):
    (tree / "user/clean.c").write_text("int clean = ;\n")
    result = make(tree, "build/user/clean.o")
    assert result.returncode and result.stderr.count("error:") == 1


def test_two_makes_at_once_list_the_embedded_files(tree):
    # Neither make finishes its list before both have begun theirs.
    (tree / "scripts/embed").write_text(
        "#!/bin/sh\necho begun >>arrivals\n"
        'while [ "$(wc -l <arrivals)" -lt 2 ]; do sleep 0.01; done\necho list\n'
    )
    command = ["timeout", "60", "make", "-s", "-C", tree, "build/embedded.s"]
    both = [subprocess.Popen(command, env=CLEAN) for _ in range(2)]
    assert [each.wait() for each in both] == [0, 0]
    assert {path.name: path.read_text() for path in (tree / "build").iterdir()} == {
        "embedded.s": "list\n"
    }

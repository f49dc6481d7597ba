"""scripts/lint.d/layers, on small trees with faults planted in them."""

import subprocess

import pytest

from support.paths import ROOT

MAKEFILE = "$(BUILD)/%.o: %.c\n\tmkdir -p $(@D) && $(CC) -Iuser -c -o $@ $<\n"


def calls(name, other):
    return f"void {other}(void);\nvoid {name}(void) {{ {other}(); }}\n"


def check(tree, files):
    (tree / "Makefile").write_text(MAKEFILE)
    for name, text in {"base/log.c": "void say(void) {}\n", "base/log.h": "", **files}.items():
        (tree / "user" / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / "user" / name).write_text(text)
    command = [ROOT / "scripts/lint.d/layers", "user/base/log.c"]
    return subprocess.run(
        command, cwd=tree, env={"PATH": "/usr/bin"}, capture_output=True, text=True
    )


def test_one_way_dependencies_pass(tmp_path):
    files = {
        "cli/main.c": calls("run", "record"),
        "record/core/a.c": '#include "record/core/a.h"\n' + calls("record", "say"),
        "record/core/a.h": '#include "base/log.h"\n',
    }
    result = check(tmp_path, files)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "files, members",
    [
        pytest.param(
            {f"record/core/{a}.c": calls(a, b) for a, b in ["ab", "bc", "ca"]},
            {"record/core/a.[ch]", "record/core/b.[ch]", "record/core/c.[ch]"},
            id="three files that call each other",
        ),
        pytest.param(
            {"model/a.h": "", "model/a.c": calls("a", "b"), "model/b.h": '#include "model/a.h"\n'}
            | {"model/b.c": calls("b", "say")},
            {"model/a.[ch]", "model/b.[ch]"},
            id="a call one way and an include the other",
        ),
        pytest.param(
            {"record/x/a.c": calls("a", "b"), "record/y/b.c": calls("b", "say")}
            | {"record/y/c.c": calls("c", "d"), "record/x/d.c": calls("d", "say")},
            {"record/x", "record/y"},
            id="two subfolders whose files have no cycle",
        ),
    ],
)
def test_a_cycle_fails_and_is_named(tmp_path, files, members):
    result = check(tmp_path, files)
    [cycle] = [line for line in result.stderr.splitlines() if line.startswith("cycle: ")]
    assert result.returncode == 1 and set(cycle.removeprefix("cycle: ").split(" -> ")) == members


@pytest.mark.parametrize(
    "user, used",
    [("record", "model"), ("model", "analyze"), ("analyze", "record"), ("base", "session")],
)
def test_a_part_may_not_use_one_above_or_across(tmp_path, user, used):
    result = check(tmp_path, {f"{user}/a.c": calls("a", "b"), f"{used}/b.c": "void b(void) {}\n"})
    assert result.returncode == 1
    assert f"{user} must not know {used}: user/{user}/a.c uses b" in result.stderr


@pytest.mark.parametrize("text", ["#include <sqlite3.h>\n", calls("a", "sqlite3_shutdown")])
def test_recording_may_not_use_sqlite(tmp_path, text):
    result = check(tmp_path, {"record/a.c": text})
    assert result.returncode == 1 and "record must not know sqlite3" in result.stderr

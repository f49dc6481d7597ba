"""A limit of the process, or the user that root acts as, is named as the cause that it is."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import needs
from support.programs import program

# Files have no part in this, as a limit on their size would hit them too.
PIPES = dict(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def run_limited(unspool, limit, *words):
    """The status, and what it wrote to standard error."""
    needs.root()
    process = unspool.launch(*words, prefix=["prlimit", limit], **PIPES)
    return process.wait(), process.popen.stderr.read().decode()


@pytest.fixture(scope="module")
def recorded(module_unspool):
    return module_unspool.collect(program("spin_sleep"), 20, 5)


@pytest.mark.parametrize("backend, limit", [("bpf", 8), ("bpf", 40), ("perf", 13)])
def test_too_few_descriptors_to_start(unspool, backend, limit):
    status, text = run_limited(unspool, f"--nofile={limit}", "--backend", backend, "true")
    [line] = text.splitlines()
    assert status == 125 and line.endswith(f"`ulimit -n`, which allows only {limit} descriptors")


@pytest.mark.slow
def test_too_few_descriptors_for_the_probes(unspool, tmp_path):
    """Each of these functions takes one, and the rest of a recording a few for each CPU."""
    limit = 150 + 4 * len(list(Path("/sys/devices/system/cpu").glob("cpu[0-9]*")))
    source = tmp_path / "many.c"
    source.write_text("".join(f"void f{i}(void) {{}}\n" for i in range(limit)) + "int main() {}")
    subprocess.run(["gcc", "-O2", "-fno-ipa-icf", "-o", tmp_path / "many", source], check=True)
    words = ["-q", "--type=none", "--probe", "many:f[0-9]*", "./many"]
    status, text = run_limited(unspool, f"--nofile={limit}", *words)
    assert status == 0 and len(text.splitlines()) < 8
    assert "ran out of descriptors" in text and "probes_refused" in text and "ulimit -n" in text


def test_too_few_descriptors_to_report(unspool, recorded, tmp_path):
    shutil.copytree(recorded.path / "raw", tmp_path / "unspool-copy" / "raw")
    status, text = run_limited(unspool, "--nofile=4", "report")
    assert status == 1 and "`ulimit -n`" in text


@pytest.mark.parametrize("limit, status", [(0, 125), (3000, 0), (50_000, 0)])
def test_a_file_size_limit_while_collecting(unspool, limit, status):
    """It stops the session's start, the recording, or the database."""
    actual, text = run_limited(unspool, f"--fsize={limit}", "-q", program("spin_sleep"), 50, 5)
    assert actual == status and f"`ulimit -f`, which limits a file to {limit} bytes" in text
    assert "another place" not in text and "storage limit" not in text


@pytest.mark.parametrize("command", ["export --format html -o x -i", "advisor all -o x -d"])
def test_a_file_size_limit_while_exporting(unspool, recorded, command):
    status, text = run_limited(unspool, "--fsize=1000", *command.split(), recorded.path)
    assert status == 1 and "`ulimit -f`" in text.splitlines()[-1]


@pytest.fixture
def theirs(recorded, public_path):
    path = shutil.copytree(recorded.path, public_path / recorded.path.name)
    subprocess.run(["chown", "-R", "nobody:nogroup", path], check=True)
    return path


def test_root_says_whom_it_acts_as(unspool, recorded, theirs, public_path):
    for words in [
        ["export", theirs, "--format", "csv", "-o", public_path / "out.csv"],
        ["advisor", "all", "-d", theirs, "-o", public_path / "advice"],
        ["compare", "-d", theirs, "-bp", recorded.path],
    ]:
        line = unspool.run(*words, status=1).stderr.splitlines()[-1]
        assert f"Permission denied, as root acts as nobody, the owner of {theirs}; " in line


def test_root_is_told_to_name_a_session_of_another_user(unspool, theirs, public_path):
    for words in [[], [public_path]]:
        [line] = unspool.run("report", *words, cwd=public_path, status=1).stderr.splitlines()
        assert theirs.name in line and "name the session itself" in line

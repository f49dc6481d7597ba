"""The product under AddressSanitizer and UndefinedBehaviorSanitizer, and its fuzzers."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support.paths import BUILD, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.builds]

FUZZ = ROOT / "tests" / "fuzz"
TARGETS = sorted(path.name.removesuffix("_fuzz.c") for path in FUZZ.glob("*_fuzz.c"))
RUNS = {"model": 150, "trace": 3000, "session": 5000, "cfi": 3000, "marks": 2000}
LEAST_EDGES = {"model": 600, "perf_map": 25}

# The commands that read a session or a trace, and the main ways to record one.
TOPICS = ["report", "export", "advisor", "compare", "cluster", "import", "trace", "old_sessions"]
TOPICS += ["locks", "critical_path", "lifecycle", "syscalls", "user_files"]


@pytest.fixture(scope="module")
def build():
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "sanitize"], cwd=ROOT, check=True)
    return BUILD / "sanitize"


def run_checked(command, logs, **environment):
    """Findings go to files, since a test may expect a failure or ignore the status."""
    options = f"log_path={logs}/finding"
    environment |= dict(ASAN_OPTIONS=options, UBSAN_OPTIONS=f"{options}:print_stacktrace=1")
    result = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment | {"G_SLICE": "always-malloc"}
    )
    assert "".join(path.read_text() for path in logs.glob("finding*"))[:8000] == ""
    assert result.returncode == 0


def test_unit_tests_are_clean(build, tmp_path):
    run_checked([build / "unit-tests"], tmp_path)


def test_commands_are_clean(build, public_path):
    public_path.chmod(0o1777)
    files = [path for topic in TOPICS for path in ROOT.glob(f"tests/system/test_{topic}*.py")]
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "not slow and not guest"]
    run_checked([*command, *files], public_path, UNSPOOL=str(build / "unspool"))


def seeds(target, program):
    if target in ["session", "model"]:
        return list(ROOT.glob("tests/data/*/raw/*"))
    if target == "cfi":
        flags = [["-g0", "-s", "-Wl,-z,noseparate-code"], ["-fno-asynchronous-unwind-tables"]]
        return [program("spin_sleep", flags=each) for each in flags]
    return list(FUZZ.glob(f"seeds/{target}/*"))


@pytest.mark.fuzzer
@pytest.mark.parametrize("target", TARGETS)
def test_fuzzer_finds_nothing(build, program, tmp_path, target):
    """With FUZZ_SECONDS set, it searches for that long from a random seed."""
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds(target, program)):
        shutil.copy(seed, corpus / str(number))

    effort = ["-seed=1", f"-runs={RUNS.get(target, 20000)}"]
    if seconds := os.environ.get("FUZZ_SECONDS"):
        effort = [f"-max_total_time={seconds}"]
    command = [build / "fuzz" / target, *effort, "-timeout=300", "-close_fd_mask=3", corpus]
    environment = os.environ | {"G_SLICE": "always-malloc"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    log = result.stderr.decode(errors="replace")
    print(f"in {tmp_path}:", log[-6000:])
    assert result.returncode == 0 and "Done " in log
    reached = int(re.findall(r"cov: (\d+)", log)[-1])
    assert reached >= LEAST_EDGES.get(target, 150), "the inputs do not get past the first checks"

"""What stands in for the features that an older kernel lacks, and what is said of it."""

import gzip
import lzma
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from support import hangs
from support.paths import ROOT
from support.process import task_state, wait_until
from support.programs import program
from support.stacks import callers, stacks_through

OWN_TYPES = Path("/sys/kernel/btf/vmlinux")
FEATURES = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/kernels.md").read_text(), re.M)
BLOCKED_SCRIPT = "def await_input(): print('ready', flush=True); input()\nawait_input()"
HIDE_TYPES = "mount -t tmpfs none /sys/kernel/btf"


def without(*features):
    return {"UNSPOOL_WITHOUT": ",".join(features)}


def after(setup):
    """A prefix that first changes the mounts, for this command alone."""
    return ["unshare", "-m", "sh", "-c", f'{setup} && exec "$@"', "sh"]


def lacking(session):
    return session.value("SELECT value FROM session WHERE key = 'kernel_lacks'").split(", ")


def check_threads_that_were_already_blocked(unspool, options=(), **keywords):
    ring = unspool.spawn(program("lock_ring"), 2, 1).wait_ready()
    deep = unspool.spawn(program("stacks/recursion"), 1000).wait_ready()
    script = unspool.spawn("/usr/bin/python3", "-c", BLOCKED_SCRIPT).wait_ready()
    wait_until(lambda: hangs.count_blocked(ring) >= 2, "the deadlock")
    wait_until(lambda: task_state(deep.pid) == task_state(script.pid) == "S", "both to block")
    pids = f"{ring.pid},{deep.pid},{script.pid}"
    session = unspool.attach(pids, ["--duration", 0.2, *options], **keywords).finish()

    hangs.check_deadlock(session)
    [stack] = stacks_through(session, "bottom", "waits")
    assert stack.status == "complete"
    assert callers(stack, "bottom")[:1001] == ["descend"] * 1000 + ["main"]
    wait = session.one("SELECT * FROM waits WHERE pid = ?", script.pid)
    assert {"await_input", "<module>"} < set(session.functions(wait.stack_id))
    session.check_times_add_up()
    return session


@pytest.mark.kernels
def test_threads_that_were_already_blocked_have_stacks_and_owners(unspool):
    check_threads_that_were_already_blocked(unspool)


def test_the_manual_lists_every_feature(unspool):
    refusal = unspool.run("collect", "true", env=without("wings"), status=125).stderr
    assert sorted(refusal.partition("any of ")[2].strip().split(", ")) == sorted(FEATURES)


@pytest.mark.slow
@pytest.mark.parametrize("feature", FEATURES)
def test_each_fallback_gives_the_same_answers(unspool, feature):
    forced = without(feature)
    assert feature in lacking(check_threads_that_were_already_blocked(unspool, env=forced))

    library = program("probed", flags=["-shared", "-fPIC"], output="liblater.so")
    options = ["--probe", "liblater:tiny", "-e", "page-faults:1", "--osrt-event", "io"]
    app = program("probed", flags=["-DWITH_DLOPEN"])
    session = unspool.collect(app, library, options=options, env=forced)
    assert session.value("SELECT sum(count) FROM call_totals") == 100
    assert "page-faults" in session.column("SELECT event FROM samples")
    assert session.query("SELECT * FROM losses WHERE what GLOB '*probes*'") == []

    session = unspool.collect(program("causes"), "convoy", 8, env=forced)
    top = session.one("SELECT * FROM causes WHERE state = 'lock' ORDER BY total_ns DESC LIMIT 1")
    assert "rotate_logs" in session.functions(top.cause_stack_id)
    session.check_times_add_up()


def test_a_hold_by_ptrace_is_announced_and_is_no_debugger(unspool):
    library = program("probed", flags=["-shared", "-fPIC"], output="liblater.so")
    app = program("probed", flags=["-DWITH_DLOPEN"])
    options = ["--probe", "liblater:tiny"]
    session = unspool.collect(app, library, options=options, env=without("sleepable-uprobes"))
    assert "is stopped for a moment" in session.stderr.partition("Profiling started")[0]
    assert session.value("SELECT total(count) FROM wait_totals WHERE kind = 'stopped'") >= 1
    assert session.value("SELECT sum(count) FROM call_totals") == 100
    assert "has a debugger" not in session.stderr


def test_a_kernel_with_every_feature_needs_no_word_of_fallbacks(unspool):
    assert "on this kernel" not in unspool.collect("true").stderr
    assert "no fallback is needed" in unspool.run("doctor").stdout
    assert "stand in for atomics;" in unspool.run("doctor", env=without("atomics")).stdout


@pytest.mark.slow
def test_threads_beyond_the_table_are_counted(unspool):
    session = unspool.collect(program("crowd"), 17_000, env=without("task-storage"))
    limit = int(re.search(r"at most (\d+) threads", session.stderr)[1])
    lost = session.value("SELECT total(count) FROM losses WHERE what = 'thread_table'")
    assert session.value("SELECT count(*) FROM threads") == min(limit, 17_001)
    assert lost == max(17_001 - limit, 0)


@pytest.mark.guest
@pytest.mark.kernels
def test_a_kernel_without_btf_takes_a_file(unspool, tmp_path):
    (tmp_path / "types.btf").write_bytes(OWN_TYPES.read_bytes())
    options = ["--btf", "types.btf"]
    session = check_threads_that_were_already_blocked(unspool, options, prefix=after(HIDE_TYPES))
    assert "btf" in lacking(session) and "no kernel frames" in session.stderr


@pytest.mark.guest
def test_another_kernels_btf_is_refused(unspool, tmp_path):
    """Two fields change places, as if the kernel had been configured otherwise."""
    other = {b"f": b"g", b"g": b"f"}
    types = re.sub(rb"(?<=\0)[fg](?=sbase\0)", lambda m: other[m[0]], OWN_TYPES.read_bytes())
    (tmp_path / "other.btf").write_bytes(types)
    words = ["collect", "--btf", "other.btf", "touch", "ran"]
    refusal = unspool.run(*words, prefix=after(HIDE_TYPES), status=125).stderr
    assert "describes another kernel" in refusal and len(refusal.splitlines()) == 1
    assert not (tmp_path / "ran").exists()


def as_archive(path, types):
    path.with_name("inner.btf").write_bytes(types)
    with tarfile.open(path, "w") as archive:
        archive.add(path.with_name("inner.btf"), "inner.btf")


@pytest.mark.parametrize(
    "save, cause",
    [
        (lambda path, types: None, "No such file"),
        (lambda path, types: path.mkdir(), "is not a file"),
        (lambda path, types: path.touch(), "is not BTF"),
        (lambda path, types: path.write_bytes(types[:100_000]), "cut short"),
        (lambda path, types: path.write_bytes(gzip.compress(types[:9999])), "unpack it"),
        (lambda path, types: path.write_bytes(lzma.compress(types[:9999])), "unpack it"),
        (as_archive, "unpack it"),
        (lambda path, types: path.symlink_to("/bin/true"), "pahole"),
    ],
    ids=["missing", "folder", "empty", "cut", "gzip", "xz", "tar", "program"],
)
def test_a_file_that_is_not_btf_is_named_for_what_it_is(unspool, tmp_path, save, cause):
    save(tmp_path / "given", OWN_TYPES.read_bytes())
    [line] = unspool.run("collect", "--btf", "given", "true", status=125).stderr.splitlines()
    assert cause in line and "; " in line


@pytest.mark.guest
def test_root_on_a_kernel_that_is_too_old_is_told_so_and_gets_the_waits(unspool, tmp_path):
    (tmp_path / "symbols").write_text("0000000000000000 T sys_bpf\n")
    old = after(f"{HIDE_TYPES} && mount --bind symbols /proc/kallsyms")
    session = unspool.collect(program("spin_sleep"), 10, 500, prefix=old)
    wait = session.one("SELECT * FROM waits ORDER BY end_ns - start_ns DESC LIMIT 1")
    assert wait.kind == "sleep" and "rest" in session.functions(wait.stack_id)

    refusals = [["collect", "-a"], ["collect", "--kupl=statistic", "true"], ["doctor"]]
    said = [unspool.run(*words, prefix=old, status=None) for words in refusals]
    for text in [session.stderr, *(each.stdout + each.stderr for each in said)]:
        assert "Linux 5.10 or later" in text and "sudo" not in text, text


def test_root_without_capabilities_is_not_told_to_use_sudo(unspool):
    bare = ["setpriv", "--bounding-set", "-all", "--inh-caps", "-all"]
    refusal = unspool.run("collect", "--name", "no-such-program", prefix=bare, status=125).stderr
    diagnosis = unspool.run("doctor", prefix=bare).stdout
    assert "container or service" in refusal and "docker run" in diagnosis
    assert "sudo" not in refusal + diagnosis


def test_roots_reduced_mode_has_each_long_waits_kind_and_stack(unspool):
    session = unspool.collect(program("spin_sleep"), 10, 300, options=["--backend", "perf"])
    wait = session.one("SELECT * FROM waits ORDER BY end_ns - start_ns DESC LIMIT 1")
    assert wait.kind == "sleep" and "rest" in session.functions(wait.stack_id)
    assert "--backend perf" in session.stderr and "sudo" not in session.stderr


def test_a_hold_that_is_denied_is_counted(unspool, public_path):
    """Root without CAP_SYS_PTRACE may not stop another user's thread."""
    denied = ["setpriv", "--bounding-set", "-sys_ptrace"]
    app = shutil.copy(program("omp_regions", flags=["-fopenmp"]), public_path)
    options = ["--user", "nobody"]
    forced = without("sleepable-uprobes")
    session = unspool.collect(app, "uneven", options=options, prefix=denied, env=forced)
    assert session.value("SELECT total(count) FROM losses WHERE what = 'openmp_unheld'") >= 1

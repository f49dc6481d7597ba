"""Machines that are set up oddly, or that change during a recording."""

import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.session import MS, SECOND

pytestmark = [pytest.mark.guest, pytest.mark.slow]

SECOND_CPU = "/sys/devices/system/cpu/cpu1/online"


@contextmanager
def changed(setting, value):
    path = Path(setting)
    before = path.read_text()
    path.write_text(str(value))
    try:
        yield
    finally:
        path.write_text(before)


def test_with_a_cpu_offline_the_online_one_is_sampled(unspool, program):
    assert Path("/sys/devices/system/cpu/possible").read_text() == "0-3\n"
    with changed(SECOND_CPU, 0):
        session = unspool.collect(program("spin_sleep"), 200, 10)
    assert {sample.cpu for sample in session.samples_in("work")} == {0}


def test_a_cpu_that_returns_is_timed_but_not_sampled_and_the_loss_is_shown(unspool, program):
    collector = unspool.start(
        "sh", "-c", f"read go; exec taskset -c 1 {program('spin_sleep')} 2500"
    )
    with changed(SECOND_CPU, 0):
        time.sleep(0.2)
    session = collector.finish()
    assert session.value("SELECT count FROM losses WHERE what = 'cpu_hotplug'") == 1
    assert not session.samples_in("work")
    assert session.thread("spin_sleep").running_ns >= 2400 * MS


def test_a_step_of_the_wall_clock_changes_no_duration(unspool, program):
    def step(ns):
        time.clock_settime_ns(time.CLOCK_REALTIME, time.time_ns() + ns)

    collector = unspool.start(program("blocking"), "timed_sleep", 1500).wait_for("before_ns")
    step(3600 * SECOND)
    try:
        session = collector.finish()
    finally:
        step(-3600 * SECOND)
    assert session.truth["after_ns"] - session.truth["before_ns"] > 3600 * SECOND
    slept = session.value("SELECT end_ns - start_ns FROM waits WHERE kind = 'sleep'")
    assert 1490 * MS <= slept <= 60 * SECOND
    assert session.value("SELECT max(end_ns - start_ns) FROM threads") <= 60 * SECOND


def test_hidden_kernel_addresses_give_no_wrong_names(unspool):
    def kernel_names(session):
        return set(session.column("SELECT function FROM stack_frames WHERE kernel"))

    app = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=300"]
    symbols = {line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines()}
    assert "vfs_read" in kernel_names(unspool.collect(*app))
    with changed("/proc/sys/kernel/kptr_restrict", 2):
        session = unspool.collect(*app)
    assert not kernel_names(session) & symbols
    assert "complete" in {sample.status for sample in session.samples_in("__libc_start_main")}


def test_a_kernel_whose_tasks_lack_a_field_is_refused(unspool, tmp_path):
    types = Path("/sys/kernel/btf/vmlinux").read_bytes()
    (tmp_path / "btf").mkdir()
    (tmp_path / "btf" / "vmlinux").write_bytes(types.replace(b"\0tgid\0", b"\0tgiX\0"))
    other = ["unshare", "-m", "sh", "-c", 'mount --bind btf /sys/kernel/btf && exec "$@"', "sh"]
    result = unspool.run("--backend=bpf", "touch", "ran", prefix=other, status=125)
    assert "refused the BPF programs" in result.stderr and len(result.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["btf"]

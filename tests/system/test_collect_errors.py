"""Bad input gets one line with the cause and the remedy, its status, and no session."""

import shutil
import subprocess

import pytest

from support import needs
from support.paths import UNSPOOL

NOBODY = dict(user="nobody", group="nogroup", extra_groups=[])
APP = ["--", "touch", "app-ran"]


def check_refusal(process, directory, status, *mentions):
    assert process.wait() == status, process
    [line] = process.stderr.splitlines()
    assert "; " in line and all(mention in line for mention in mentions), line
    assert process.stdout == ""
    assert not [*directory.rglob("unspool-*"), *directory.rglob("app-ran")]


@pytest.mark.parametrize(
    "options, mention",
    [
        ("--call-graph-depth 0", "1024"),
        ("--call-graph-depth 1025", "1024"),
        ("--call-graph-depth deep", "deep"),
        ("--timer-interval 0.01", "0.1"),
        ("--timer-interval nan", "--timer-interval"),
        ("--duration -1", "--duration"),
        ("--delay soon", "--delay"),
        ("--storage-limit 199MB", "200"),
        ("--storage-limit 4294967296MB", "4294967295"),
        ("--profiling-signal 9", "--profiling-signal"),
        ("--host-sys-usage=cpu --host-sys-usage-freq=51", "50"),
        ("--config fast", "threading"),
        ("--type html", "db"),
        ("--trace all", "sched"),
        ("--openmp-impl gomp", "gomp"),
        ("--osrt-event sleep,slep", "slep"),
        ("--osrt-threshold sleep", "--osrt-threshold"),
        ("--osrt-threshold nap:1ms", "nap"),
        ("--osrt-threshold sleep:1parsec", "parsec"),
        ("--environment NOVALUE", "NOVALUE"),
        ("--user no-such-user", "no-such-user"),
        ("-e no-such-event", "no-such-event"),
        ("--cgroup /no/such/cgroup", "/no/such/cgroup"),
        ("--application=true", "--application"),
        ("--durration 1", "--duration"),
        ("-o /proc/no/such/place", "/proc/no"),
        ("-o /dev/null", "/dev/null"),
    ],
)
def test_a_bad_option_is_refused_before_the_app_runs(unspool, tmp_path, options, mention):
    needs.root()
    check_refusal(unspool.launch("collect", *options.split(), *APP), tmp_path, 125, mention)


@pytest.mark.parametrize("character", "\n\f\r\b\t\v\x7f\"'\\%><|&$;`", ids=ord)
def test_the_output_path_may_not_hold(unspool, tmp_path, character):
    check_refusal(unspool.launch(f"--output=a{character}b", *APP), tmp_path, 125)
    assert list(tmp_path.iterdir()) == []


def test_there_must_be_something_to_record(unspool, tmp_path):
    check_refusal(unspool.launch("collect"), tmp_path, 125)


@pytest.mark.parametrize("name", ["no-such-program", "./no/such/program"])
def test_a_missing_app_gives_127(unspool, tmp_path, name):
    needs.root()
    check_refusal(unspool.launch("collect", name), tmp_path, 127, name)


def test_an_app_that_cannot_be_run_gives_126(unspool, tmp_path):
    needs.root()
    (tmp_path / "notes.txt").write_text("not a program\n")
    for name in ["./notes.txt", "/usr"]:
        check_refusal(unspool.launch("collect", name), tmp_path, 126, name)


def test_a_dead_or_malformed_pid_is_refused(unspool, tmp_path):
    needs.root()
    with subprocess.Popen(["true"]) as ended:
        pass
    for pid in [str(ended.pid), "12x", "-5"]:
        check_refusal(unspool.launch("collect", f"--pid={pid}"), tmp_path, 125, pid)


def test_too_few_privileges_are_named_with_the_cure(unspool, public_path):
    needs.root()
    shutil.chown(public_path, "nobody")
    command = [shutil.copy(UNSPOOL, public_path), "collect", "--backend=bpf", *APP]
    process = unspool.spawn(*command, cwd=public_path, **NOBODY)
    check_refusal(process, public_path, 125, "CAP_BPF", "sudo")


def test_a_directory_that_the_user_cannot_write_is_refused(unspool, public_path):
    needs.root()
    process = unspool.spawn(shutil.copy(UNSPOOL, public_path), *APP, cwd=public_path, **NOBODY)
    assert process.wait() == 125 and "Profiling started" not in process.stderr, process
    assert "; " in process.stderr.splitlines()[-1]


@pytest.mark.guest
def test_a_kernel_without_btf_is_named_with_the_cure(unspool, tmp_path):
    hide = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"]
    process = unspool.launch("collect", "--backend=bpf", *APP, prefix=hide)
    check_refusal(process, tmp_path, 125, "BTF")
    assert "BTF" in unspool.run("doctor", prefix=hide, status=None).stdout


@pytest.mark.guest
def test_a_root_without_proc_is_named_with_the_cure(unspool, tmp_path):
    hide = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]
    check_refusal(unspool.launch("collect", *APP, prefix=hide), tmp_path, 125, "mount -t proc")


def test_doctor_tells_root_from_a_user_without_privileges(unspool, public_path):
    needs.root()
    as_root = unspool.run("doctor").stdout
    as_nobody = unspool.spawn(shutil.copy(UNSPOOL, public_path), "doctor", cwd="/", **NOBODY)
    assert as_nobody.wait() == 0
    assert "BTF" in as_root and "sudo" not in as_root
    assert "sudo" in as_nobody.stdout

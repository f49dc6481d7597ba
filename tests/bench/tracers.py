"""Unspool and its peers, each set up as an expert would, and confined to the workload."""

from dataclasses import dataclass
from pathlib import Path

from support.paths import UNSPOOL
from support.programs import program

PID = "{pid}"


@dataclass(frozen=True)
class Tracer:
    """`command` wraps the workload, unless it `attaches`: then PID in it stands for the target."""

    command: tuple[object, ...] = ()
    gives: str = ""
    attaches: bool = False


NONE = Tracer()


def unspool(*options: object) -> Tracer:
    command = (UNSPOOL, "collect", "-q", "--type=none", *options, "--")
    return Tracer(command, "all waits totalled; wakers; whole stacks")


def unspool_with_fallbacks() -> Tracer:
    """As on a kernel that lacks every feature in docs/kernels.md's table of fallbacks."""
    return Tracer(("env", "UNSPOOL_WITHOUT=all", *unspool().command), unspool().gives)


def unspool_elsewhere() -> Tracer:
    """Records a process that only sleeps, so that the workload is a bystander."""
    return Tracer((*unspool().command, "sleep", "3600"), attaches=True)


def floor() -> Tracer:
    return Tracer((program("floor", flags=["-lbpf"]),), "nothing: empty programs", attaches=True)


def perf(*options: object, gives: str = "") -> Tracer:
    return Tracer(
        ("perf", "record", "--no-bpf-event", "-N", "-o", "perf.data", *options, "--"), gives
    )


def perf_dwarf(hertz: int) -> Tracer:
    options = ["-z", "-e", "cpu-clock", "-F", hertz, "--call-graph", "dwarf"]
    return perf(*options, gives="samples; 8 KiB of each stack")


PERF_SWITCHES = perf("-g", "-e", "cs", "-c", 1, gives="every switch; frame-pointer stacks")
PERF_SWITCH_EVENTS = perf("--switch-events", "-e", "dummy", gives="every switch; no stacks")
OFFCPUTIME = Tracer(("offcputime", "-p", PID), "wait totals; frame-pointer stacks", attaches=True)
BPFTRACE = Tracer(
    ("bpftrace", "-e", f"software:cs:1 /pid == {PID}/ {{ @[kstack, ustack] = count(); }}"),
    "switch counts; frame-pointer stacks",
    attaches=True,
)
UFTRACE = Tracer(("uftrace", "record", "--force"), "library calls and switches; no callers")
STRACE = Tracer(("strace", "-c", "-f", "--seccomp-bpf", "-o", "summary"), "syscall totals")
PERF_TRACE = Tracer(("perf", "trace", "-s", "-o", "summary", "--"), "syscall totals")
SYSCOUNT = Tracer(("syscount", "-L", "-p", PID), "syscall totals", attaches=True)

# The peers that give waits with stacks.
WAIT_PEERS = {"perf record -g -e cs": PERF_SWITCHES, "offcputime": OFFCPUTIME}


def has_tracefs() -> bool:
    return any(Path(f"/sys/kernel/{at}/events").is_dir() for at in ["tracing", "debug/tracing"])

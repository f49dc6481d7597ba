"""Runs one workload under one tracer, and takes every figure of that run."""

import os
import re
import resource
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Barrier

from bench.estimate import Figures, Rounds
from bench.framework import Bench, need
from bench.tracers import PID, Tracer
from support.paths import TIMEOUT
from support.process import Process, descendants, parse_status, parse_truth, wait_until
from support.programs import program


@dataclass(frozen=True)
class Workload:
    """A command. For a server, `client` loads it, ends it, and returns figures of its own."""

    command: Sequence[object]
    client: Callable[[], Figures] | None = None


def cpu_ns(pids: list[int]) -> int:
    """Of these processes, with their threads that have ended."""
    process_clocks = [~pid << 3 | 2 for pid in pids]  # as clock_getcpuclockid() makes them
    total = 0
    for clock in process_clocks:
        with suppress(OSError):
            total += time.clock_gettime_ns(clock)
    return total


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def peak_resident_bytes(pids: list[int]) -> int:
    total = 0
    for pid in pids:
        with suppress(OSError, KeyError):
            status = parse_status(Path(f"/proc/{pid}/status").read_text())
            total += int(status["VmHWM"].split()[0]) * 1024
    return total


def descriptor_info(pids: list[int]) -> list[dict[str, str]]:
    found = []
    for pid in pids:
        with suppress(OSError):
            found += [parse_status(f.read_text()) for f in Path(f"/proc/{pid}/fdinfo").iterdir()]
    return found


def bpf_map_bytes(pids: list[int]) -> int:
    maps = {i["map_id"]: int(i["memlock"]) for i in descriptor_info(pids) if "map_type" in i}
    return sum(maps.values())


def bytes_under(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def read_until(process: Process, last: str) -> Figures:
    """Blocks rather than polls, so as to leave the CPUs to the workload."""
    assert process.popen.stdout
    output, text = process.popen.stdout.fileno(), ""
    while not re.search(f"^{last}=.*\n", text, re.M):
        more = select.select([output], [], [], TIMEOUT)[0] and os.read(output, 65536)
        if not more:
            raise RuntimeError(f"ended or hung before printing {last}: {process}")
        text += more.decode(errors="replace")
    return dict(parse_truth(text))


def attach(tracer: Tracer, pid: int, directory: Path) -> Process:
    words = [str(word).replace(PID, str(pid)) for word in tracer.command]
    process = Process(need(words[0]), *words[1:], cwd=directory)

    def is_idle_with_programs_loaded() -> bool:
        if process.status is not None:
            raise RuntimeError(f"ended early: {process}")
        pids = [process.pid, *descendants(process.pid)]
        before = cpu_ns(pids)
        time.sleep(0.1)
        return cpu_ns(pids) - before < 10**7 and any(
            "prog_id" in i for i in descriptor_info(pids)
        )

    wait_until(is_idle_with_programs_loaded, f"{words[0]} to attach")
    return process


def measure(
    workload: Workload, tracer: Tracer, directory: Path, start: Barrier | None = None
) -> Figures:
    """The tracer works in `directory`, which is emptied first. Beside the workload's own figures:

    wall_ns, cpu_ns   of the workload alone
    tracer_ns         the tracer's CPU time while the workload ran; busy_ns adds cpu_ns to it
    total_ns          all CPU time, with the tracer's start and finish
    finish_ns         from the workload's end to the tracer's
    resident, maps    the tracer's peak memory, and the kernel's for its BPF maps
    bytes             what it wrote
    """
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    wrapper = list(tracer.command) if not tracer.attaches else []
    if wrapper:
        need(str(wrapper[0]))
    command = [*wrapper, program("stopwatch"), *workload.command]
    total_before = children_cpu_ns()

    with ExitStack() as cleanup:
        watch = cleanup.enter_context(Process(*command, stdout=subprocess.PIPE, cwd=directory))
        figures = read_until(watch, "workload_pid")
        pid = int(figures["workload_pid"])
        owner = cleanup.enter_context(attach(tracer, pid, directory)) if tracer.attaches else watch
        pids = list({owner.pid, *descendants(owner.pid)} - {pid, int(figures["stopwatch_pid"])})

        if start:
            start.wait(TIMEOUT)
        tracer_before = cpu_ns(pids)
        watch.go()
        figures |= workload.client() if workload.client else {}
        figures |= read_until(watch, "wall_ns")
        figures["tracer_ns"] = cpu_ns(pids) - tracer_before
        figures |= {"resident": peak_resident_bytes(pids), "maps": bpf_map_bytes(pids)}

        ended = time.monotonic_ns()
        if watch.wait() != 0:
            raise RuntimeError(f"failed: {watch}")
        if tracer.attaches:
            owner.signal(signal.SIGTERM)
            owner.wait()
        figures["finish_ns"] = time.monotonic_ns() - ended

    return figures | {
        "busy_ns": figures["cpu_ns"] + figures["tracer_ns"],
        "total_ns": children_cpu_ns() - total_before,
        "bytes": bytes_under(directory),
    }


def time_command(*command: object, directory: Path) -> Figures:
    """wall_ns and cpu_ns of a command that must succeed."""
    cpu_before, start = children_cpu_ns(), time.monotonic_ns()
    words = [need(str(command[0])), *map(str, command[1:])]
    subprocess.run(words, cwd=directory, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return {"wall_ns": time.monotonic_ns() - start, "cpu_ns": children_cpu_ns() - cpu_before}


def compare(
    bench: Bench,
    workload: Workload,
    tracers: Mapping[str, Tracer],
    seconds: float,
    at_least: int = 3,
) -> Rounds:
    """Paired rounds of the workload under each tracer, and alone as the variant "none"."""
    variants = {
        name: partial(measure, workload, tracer, bench.directory / "run")
        for name, tracer in {"none": Tracer(), **tracers}.items()
    }
    return bench.rounds(variants, seconds, at_least)


def side_by_side(bench: Bench, make: Callable[[], Workload], tracer: Tracer, count: int) -> Rounds:
    """Rounds of the variants "none" and "traced", which run at once and take turns on one CPU.

    Whatever slows that CPU then slows both, so their CPU times differ by little but the tracer.
    """
    cpus = os.sched_getaffinity(0)
    cpu = min(cpus)

    def elsewhere(client: Callable[[], Figures]) -> Figures:
        os.sched_setaffinity(0, cpus - {cpu} or cpus)
        try:
            return client()
        finally:
            os.sched_setaffinity(0, cpus)

    def run(name: str, start: Barrier) -> Figures:
        workload = make()
        client = partial(elsewhere, workload.client) if workload.client else None
        pinned = Workload(["taskset", "-c", cpu, *workload.command], client)
        return measure(
            pinned, tracer if name == "traced" else Tracer(), bench.directory / name, start
        )

    names = ["none", "traced"]
    results = []
    with ThreadPoolExecutor(len(names)) as pool:
        for _ in range(1 if bench.quick else count):
            figures = pool.map(partial(run, start=Barrier(len(names))), names)
            results.append(dict(zip(names, figures)))
            names.reverse()
    return Rounds(results)

"""What the tracers are measured on."""

import csv
import io
import random
import socket
import subprocess
from pathlib import Path

from bench.estimate import Figures
from bench.framework import need
from bench.measure import Workload
from support.paths import ROOT
from support.process import wait_until
from support.programs import program


def loop(*arguments: object) -> Workload:
    """A scenario of tests/programs/loops.c."""
    return Workload([program("loops"), *arguments])


def text_file(directory: Path) -> Path:
    """10 MB of words, the same each time."""
    path = directory / "words.txt"
    if not path.exists():
        chance = random.Random(0)
        words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(5000)]
        path.write_text(" ".join(chance.choices(words, k=1_500_000))[:10_000_000])
    return path


def pigz(directory: Path, megabytes: int) -> Workload:
    inputs = [text_file(directory)] * max(megabytes // 10, 1)
    return Workload(["sh", "-c", 'exec "$@" >/dev/null', "sh", need("pigz"), "-p2", "-c", *inputs])


def sysbench(test: str, *options: str) -> Workload:
    return Workload([need("sysbench"), test, "--verbosity=0", "--time=0", *options, "run"])


def build(files: int) -> Workload:
    """`make -j2` on some of this project's sources."""
    sources = [*(ROOT / "user/output").glob("*.c"), *(ROOT / "user/export").glob("*.c")]
    sources = sorted({source.name: source for source in sources}.values())[:files]
    script = 'exec env -u MAKEFLAGS make -s -j2 VPATH="$0" CC=/usr/bin/gcc CFLAGS="$@"'
    glib = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).strip()
    flags = f"-O2 -D_GNU_SOURCE -DUNSPOOL_VERSION='\"0\"' -I{ROOT}/user -I{ROOT}/include {glib}"
    objects = [source.with_suffix(".o").name for source in sources]
    return Workload(["sh", "-c", script, f"{ROOT}/user/output:{ROOT}/user/export", flags, *objects])


def redis(requests: int) -> Workload:
    """Only the server is traced. Its client gives request_ns and p99_ns."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = str(placeholder.getsockname()[1])

    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(port))) == 0

    def client() -> Figures:
        wait_until(listening, "redis")
        load = [need("redis-benchmark"), "-p", port, "-t", "get", "-n", str(requests), "--csv"]
        [result] = csv.DictReader(io.StringIO(subprocess.check_output(load, text=True)))
        subprocess.run([need("redis-cli"), "-p", port, "shutdown", "nosave"], check=True)
        p99_ns = float(result["p99_latency_ms"]) * 1e6
        return {"request_ns": 1e9 / float(result["rps"]), "p99_ns": p99_ns}

    return Workload([need("redis-server"), "--bind", "127.0.0.1", "--port", port], client)

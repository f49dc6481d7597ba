"""What --trace mpi costs an app, how true its times are, and the analysis of a large job."""

import re
import sqlite3
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.analysis_bench import MB, run
from bench.estimate import Figures
from bench.framework import Bench, benchmark, need
from support.mpi import MELT, TRACE, library
from support.paths import ROOT, UNSPOOL
from support.process import parse_truth

HOST_RANKS = 128


def launch(bench: Bench, ranks: int, options: tuple[str, ...] | None, *app: object) -> str:
    """With no options, unspool is left out."""
    collect = [] if options is None else [UNSPOOL, "collect", "-q", "--type=none", *options]
    words = map(str, [*collect, *library("openmpi").mpirun(ranks), *app])
    return subprocess.check_output(
        list(words), cwd=bench.directory, text=True, stderr=subprocess.DEVNULL
    )


@benchmark("mpi")
def call_cost(bench: Bench) -> None:
    """CPU time of MPI_Irecv, MPI_Send, MPI_Wait and MPI_Allreduce with nobody to wait for."""
    need("mpirun.openmpi")
    app = [library("openmpi").build("cost"), bench.size(1_000_000)]

    def once(options: tuple[str, ...] | None) -> Figures:
        return dict(parse_truth(launch(bench, 1, options, *app)))

    rounds = bench.rounds({"none": partial(once, None), "traced": partial(once, TRACE)}, 20)
    bench.row("a call, untraced", rounds.value("none", "call_ps", 1000), "ns")
    bench.row("added by --trace mpi", rounds.added("traced", "call_ps", unit=1000), "ns", 150)


def melt(bench: Bench, options: tuple[str, ...] | None, cut: float) -> Figures:
    """LAMMPS's own timers, in seconds. Those of a section are the rank's that took longest."""
    (bench.directory / "melt").write_text(MELT.format(cut=cut, steps=bench.size(500)))
    log = launch(bench, 2, options, need("lmp"), "-in", "melt", "-log", "none")
    sections = re.findall(r"^(?:Comm|Sync|Output) +\|.*?\|.*?\| *([\d.]+)", log, re.M)
    return {
        "loop": float(re.findall(r"Loop time of ([\d.]+)", log)[0]),
        "waiting": sum(map(float, sections)),
    }


@benchmark("lammps")
def lammps(bench: Bench) -> None:
    """A Lennard-Jones melt of 18,432 atoms on two ranks."""
    variants = {"none": None, "traced": TRACE}
    rounds = bench.rounds({n: partial(melt, bench, o, 0.5) for n, o in variants.items()}, 200)
    bench.row("its loop, untraced", rounds.value("none", "loop"), "s")
    bench.row("slowed by unspool --trace mpi", rounds.percent_added("traced", "loop"), "%", 2)

    timer = melt(bench, (*TRACE, "-o", "uneven"), 0.2)["waiting"]
    query = "SELECT 'ns=' || sum(total_ns) FROM mpi_calls WHERE rank = 0"
    query += " AND name NOT IN ('MPI_Init', 'MPI_Finalize')"
    words = [str(UNSPOOL), "query", "uneven", "--format=csv", query]
    traced = parse_truth(subprocess.check_output(words, cwd=bench.directory, text=True))["ns"]
    bench.row("time in MPI against its timers, if uneven", abs(traced / timer / 1e7 - 100), "%", 5)


def write_host(path: Path, first_rank: int, ranks: int, size: int, collectives: int) -> None:
    """Each step of 1 ms ends in a collective, to which another rank comes 0.5 ms late each time."""
    draft = path.with_suffix(".draft")
    shape = dict(first=first_rank, ranks=ranks, size=size, steps=collectives, epoch=10**18)
    with closing(sqlite3.connect(draft)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for schema in sorted((ROOT / "user/model/schema").glob("*.sql")):
            db.executescript(schema.read_text())
        db.executescript(Path(__file__).with_name("mpi_host.sql").read_text().format(**shape))
        db.executescript((ROOT / "user/model/derive/indexes.sql").read_text())
    subprocess.run([UNSPOOL, "export", draft, "-o", path], check=True, capture_output=True)
    draft.unlink()


@benchmark("mpi-ranks", by_default=False)
def many_ranks(bench: Bench) -> None:
    """Every recipe of `cluster`, on made-up hosts of 128 ranks with 10,000 collectives each."""
    per_rank = []
    for count in [256, 1024]:
        job = bench.directory / str(count)
        job.mkdir()
        for first in range(0, count, HOST_RANKS):
            write_host(job / f"{first}.db", first, HOST_RANKS, count, bench.size(10_000))
        figures = run(UNSPOOL, "cluster", "-d", job, "--timeline", "off")
        with closing(sqlite3.connect(job / "cluster_analysis_output/cluster_analysis.db")) as db:
            (late_ns,) = db.execute("SELECT sum(late_ns) FROM mpi_calls").fetchone()
        if late_ns != bench.size(10_000) * (count - 1) * 500_000:
            raise RuntimeError(f"{late_ns} ns of waiting were found")
        per_rank.append(figures["wall_ns"] / count)
        bench.row(f"{count:,} ranks", figures["wall_ns"] / 1e9, "s")
        bench.row(f"{count:,} ranks, peak memory", figures["resident"] / MB, "MB", 1000)
    bench.row("time for a rank, at four times as many", per_rank[1] / per_rank[0], "x", 1.25)

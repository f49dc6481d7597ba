"""Builds and launches MPI jobs, under each library."""

from dataclasses import dataclass
from pathlib import Path

from support import conda, needs
from support.paths import UNSPOOL
from support.product import Unspool
from support.programs import program
from support.session import Session

TRACE = ("--trace", "mpi")

# An input for LAMMPS, in which rank 0 has the share `cut` of the atoms.
MELT = """
units lj
processors 2 1 1
lattice fcc 0.8442
region box block 0 32 0 12 0 12
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
balance 1.0 x {cut}
run {steps}
"""


@dataclass(frozen=True)
class Library:
    compiler: tuple[str, ...]
    launcher: tuple[str, ...]

    def build(self, name: str) -> Path:
        """MPICH's MPI_STATUSES_IGNORE looks to gcc like an array with no room."""
        flags = ["-Wno-stringop-overflow", *self.compiler[1:]]
        return program(f"mpi/{name}", cc=self.compiler[0], flags=flags)

    def mpirun(self, ranks: int) -> list[object]:
        return [*self.launcher, "-n", ranks]


def library(name: str) -> Library:
    """`openmpi` and `mpich` are Debian's. Any other name is a package of conda-forge."""
    if name == "openmpi":
        local = "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader".split()
        return Library((needs.command("mpicc.openmpi"),), (needs.command("mpirun.openmpi"), *local))
    if name == "mpich":
        return Library((needs.command("mpicc.mpich"),), (needs.command("mpirun.mpich"),))
    prefix = conda.installed(name).parent
    flags = f"-I{prefix}/include -L{prefix}/lib -Wl,-rpath,{prefix}/lib -lmpi".split()
    return Library(("gcc", *flags), (f"{prefix}/bin/mpirun",))


def record(
    unspool: Unspool,
    mpi: Library,
    ranks: int,
    *app: object,
    options: tuple[str, ...] = TRACE,
    wraps_launcher: bool = False,
    fails: bool = False,
) -> Session:
    """The session in `job`, with all that the job printed."""
    needs.root()
    collect = [UNSPOOL, "collect", "-o", "job", "--type", "db", *options]
    first, second = (collect, mpi.mpirun(ranks)) if wraps_launcher else (mpi.mpirun(ranks), collect)
    job = unspool.spawn(*first, *second, *app)
    assert (job.wait() != 0) == fails, job
    return Session(max(unspool.directory.glob("job/unspool-*")), job.stdout, job.stderr)

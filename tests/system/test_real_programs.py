"""Nearly every stack is complete, on programs as people run them."""

import pytest

from support import needs
from support.real_programs import REAL_PROGRAMS
from support.stacks import complete_share

FAST = ["pigz", "xz", "sysbench"]


@pytest.mark.parametrize(
    "name", [n if n in FAST else pytest.param(n, marks=pytest.mark.slow) for n in REAL_PROGRAMS]
)
def test_stacks_are_complete(unspool, name):
    real = REAL_PROGRAMS[name]
    needs.command(real.tool)
    session = unspool.collect(*real.prepare(unspool.directory), options=["--timer-interval", "2"])
    share, uses = complete_share(session)
    # A run of a second has too few stacks to tell 99.9% from 99.8%; `make bench` has enough.
    assert uses >= 50 and share >= real.goal - 3 / uses
    if real.function:
        assert session.value(
            "SELECT count(*) FROM stack_frames WHERE function GLOB ?", real.function
        )

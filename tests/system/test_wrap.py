"""Wrapping a command: the first thing that a user tries."""

import pytest

from support.session import MS


@pytest.mark.kernels
def test_time_lands_on_the_functions_that_spent_it(unspool, program):
    session = unspool.collect(program("spin_sleep"), 200, 100)
    assert session.time_under("work", "running") >= 150 * MS
    assert session.time_under("rest", "sleep") >= 95 * MS

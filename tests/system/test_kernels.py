"""What differs between kernels and between architectures. docs/kernels.md has the table."""

import os
import platform

import pytest

pytestmark = pytest.mark.kernels


def test_a_leaf_and_signed_returns_lead_to_their_callers(unspool, program):
    """On arm64, a leaf's caller is only in the link register, and the others are signed."""
    signs = platform.machine() == "aarch64"
    flags = ["-mbranch-protection=standard" if signs else "-fcf-protection"]
    session = unspool.collect(program("signed_returns", flags=flags))
    if "UNSPOOL_GUEST" in os.environ:  # whose CPU is known to sign
        assert session.truth["signed"] == signs

    samples = session.samples_in("leaf")
    assert len(samples) >= 5
    for sample in samples:
        assert sample.status == "complete"
        assert session.functions(sample.stack_id)[:4] == ["leaf", "inner", "outer", "main"]
    sleep = session.one("SELECT * FROM waits WHERE kind = 'sleep'")
    assert sleep.call == "clock_nanosleep"
    assert {"inner", "outer", "main"} < set(session.functions(sleep.stack_id))


def test_the_session_has_the_machine_s_page_size(unspool):
    page_bytes = unspool.collect("true").value("SELECT value FROM session WHERE key = 'page_bytes'")
    assert int(page_bytes) == os.sysconf("SC_PAGESIZE")


def test_the_vdso_leads_to_its_caller(unspool, program):
    """On arm64 it has no unwind tables."""
    session = unspool.collect(program("clock_loop"))
    stacks = session.column("SELECT DISTINCT stack_id FROM stack_frames WHERE module = '[vdso]'")
    assert stacks and all("main" in session.functions(stack) for stack in stacks)

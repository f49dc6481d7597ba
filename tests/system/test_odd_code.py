"""Code that is not simply where its file says, or that is not one function's alone."""

import subprocess

import pytest

from support.programs import program
from support.stacks import OFTEN, callers, stacks_through

pytestmark = pytest.mark.slow

OFFSET = 0x30000
ways = pytest.mark.parametrize("way", ["collect", "collect_attached"])


def odd_code():
    return program("runtimes/odd_code")


def relay():
    return program("runtimes/relay", flags=["-shared", "-fPIC"], output="librelay.so")


def check_callers(session, *functions):
    for stack in stacks_through(session, "called_back"):
        assert stack.status == "complete"
        assert callers(stack, "called_back")[: len(functions)] == list(functions)


@ways
def test_a_library_that_was_moved_to_other_memory(unspool, way):
    session = getattr(unspool, way)(odd_code(), "moved_library", relay(), options=OFTEN)
    check_callers(session, "relay", "moved_library")


@ways
def test_a_part_of_the_program_that_was_moved(unspool, way):
    session = getattr(unspool, way)(odd_code(), "moved_part", options=OFTEN)
    check_callers(session, "own_relay", "moved_part")


def test_code_in_the_place_of_a_closed_library_is_not_that_librarys(unspool):
    check_callers(unspool.collect(odd_code(), "after_library", relay(), options=OFTEN), "[jit]")


@ways
@pytest.mark.parametrize("lead", [b"an archive", "another image"])
def test_an_image_within_another_file(unspool, way, lead):
    lead = lead if isinstance(lead, bytes) else relay().read_bytes()
    bundle = unspool.directory / "bundle"
    bundle.write_bytes(lead.ljust(OFFSET, b"\0") + relay().read_bytes() + b"the rest")
    symbols = subprocess.check_output(["nm", relay()], text=True).splitlines()
    (address,) = [line.split()[0] for line in symbols if line.endswith(" relay")]
    words = ["embedded", bundle, OFFSET, f"0x{address}"]
    session = getattr(unspool, way)(odd_code(), *words, options=OFTEN)
    check_callers(session, "relay", "embedded")
    frame = session.one("SELECT DISTINCT module, file FROM stack_frames WHERE function = 'relay'")
    assert frame.module == f"bundle@{OFFSET:#x}" and frame.file.endswith("relay.c")


def test_generated_code_has_the_name_that_it_had_at_the_time(unspool):
    session = unspool.collect(odd_code(), "regenerated", options=OFTEN)
    subprocess.run(["rm", f"/tmp/perf-{session.truth['pid']}.map"], check=True)
    jobs = [[row.time_ns for row in session.samples_in(f"job_{job}")] for job in range(3)]
    assert max(jobs[0]) < min(jobs[1]) and max(jobs[1]) < min(jobs[2])
    assert min(map(len, jobs)) > sum(map(len, jobs)) / 5


@pytest.fixture
def folded():
    flags = ["-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"]
    return program("runtimes/folded", flags=flags)


def test_a_probe_on_folded_functions_names_both(unspool, folded):
    session = unspool.collect(folded, options=["--probe", "close_account"])
    calls = session.one("SELECT name, count FROM call_totals")
    assert calls == {"name": "close_account [same code as count_visit]", "count": 1010}


def test_samples_in_folded_functions_name_both(unspool, folded):
    session = unspool.collect(folded, options=OFTEN)
    frame = session.one(
        "SELECT DISTINCT function, same_code_as FROM stack_frames"
        " WHERE function IN ('close_account', 'count_visit')"
    )
    assert set(frame.values()) == {"close_account", "count_visit"}
    assert f"{frame.function} has the same code as {frame.same_code_as}" in session.stderr


def test_a_librarys_second_names_are_not_other_functions(unspool):
    session = unspool.collect("cat", "/dev/null", options=["--probe", "libc:read", *OFTEN])
    assert session.column("SELECT name FROM call_totals") == ["read"]

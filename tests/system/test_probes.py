"""--probe: exact counts, and an app that behaves as it would without."""

import os
import resource
import subprocess

import pytest

from support import needs
from support.calls import BREAKPOINT, counts, totals
from support.paths import BUILD, PROGRAMS
from support.process import wait_until
from support.programs import program
from support.session import MS


def probing(*patterns):
    return [word for pattern in patterns for word in ("--probe", pattern)]


def lost(session, what):
    return session.value("SELECT total(count) FROM losses WHERE what = ?", what)


@pytest.fixture(scope="module")
def counted(module_unspool):
    patterns = probing("tiny*", "tiny", "*nap*", "nothing", "count_down", "recurse", "recruse")
    return module_unspool.collect(program("probed"), "count", options=patterns)


def test_counts_are_exact_from_the_first_call(counted):
    assert counts(counted) == {
        "tiny": 1000,
        "nap": 3,
        "hand_on_to_nap": 3,
        "nap_by_tail_call": 3,
        "nothing": 3,
        "count_down": 3,
        "recurse": 100,
    }
    assert counted.column("SELECT count FROM call_totals WHERE name = 'tiny'") == [250] * 4
    assert not lost(counted, "late_probes")


def test_times_include_tail_calls_and_deep_recursion(counted):
    calls = totals(counted)
    for name in ["nap", "hand_on_to_nap", "nap_by_tail_call"]:
        assert calls[name].min_ns >= 10 * MS
    both = calls["hand_on_to_nap"].total_ns + calls["nap_by_tail_call"].total_ns
    assert both <= counted.truth["naps_ns"]
    assert not lost(counted, "untimed_calls")


def test_wait_below_a_return_probe_has_the_real_caller(counted):
    stacks = [counted.functions(stack) for stack in counted.column("SELECT stack_id FROM waits")]
    below = [stack for stack in stacks if "usleep" in stack]
    assert len(below) == 3 and all("main" in stack for stack in below)


def test_instruction_that_cannot_be_probed_is_skipped(counted):
    assert "skipped tiny_locked" in counted.stderr
    assert lost(counted, "probes_refused") == 1


def test_cost_is_warned_of_for_short_functions_only(counted):
    (warning,) = [line for line in counted.stderr.splitlines() if "probes' own cost" in line]
    assert " nap" not in warning


def test_pattern_that_matches_nothing_gets_the_nearest_name(counted):
    assert "'recruse' matched nothing; try recurse" in counted.stderr


def test_calls_view(counted, unspool):
    text = unspool.run("report", counted, "--view", "calls").stdout
    assert any(line.split()[:2] == ["tiny", "1,000"] for line in text.splitlines()), text


def test_attach(unspool):
    session = unspool.collect_attached(program("probed"), "count", options=probing("tiny"))
    assert counts(session) == {"tiny": 1000}


def test_calls_after_a_longjmp_are_timed_right(unspool):
    patterns = probing("maybe_escape", "_start", "libc:*setjmp")
    session = unspool.collect(program("probed"), "jump", options=patterns)
    calls = totals(session)
    assert session.truth["done"] and calls["_start"].total_ns is None
    assert calls["maybe_escape"].count == 5
    assert 10 * MS <= calls["maybe_escape"].total_ns <= session.truth["returning_ns"]
    assert session.value("SELECT sum(count) FROM untimed_call WHERE name = 'maybe_escape'") == 3


def test_exception_through_a_probed_function_is_caught(unspool):
    session = unspool.collect(program("probed_throw"), options=probing("probed_throw:shop::*"))
    assert session.truth["caught"] == 5
    assert counts(session) == {"shop::check": 10, "shop::serve": 10}
    assert totals(session)["shop::serve"].min_ns >= 2 * MS
    assert lost(session, "untimed_calls") == 10


def test_coroutines_get_no_return_probe(unspool):
    app = program("probed", flags=["-DWITH_COROUTINES"])
    session = unspool.collect(app, options=probing("pass_turn*"))
    assert session.truth["done"]
    assert counts(session) == {"pass_turn": 20, "pass_turn_by_tail_call": 20}
    assert "only calls are counted, not timed, for pass_turn_by_tail_call" in session.stderr
    assert session.value("SELECT sum(count) FROM untimed_call WHERE name = 'pass_turn'") == 1


def test_go_function_is_counted_once_though_its_stack_grows(unspool):
    app = BUILD / "programs" / "probed_go"
    subprocess.run(
        [needs.command("go"), "build", "-o", app, PROGRAMS / "probed_go.go"],
        env={**os.environ, "GOCACHE": str(BUILD / "go-cache")},
        check=True,
    )
    session = unspool.collect(app, options=probing("main.descend"))
    assert session.truth["sum"] == 4 * 1275
    assert counts(session) == {"main.descend": 200}
    assert "only calls are counted" in session.stderr


def test_versions_of_a_symbol_count_once_and_resolvers_never(unspool):
    patterns = probing("pthread_cond_timedwait", "libc:pthread_create", "libc:strlen", "memcpy")
    session = unspool.collect(program("probed"), "pthread", options=patterns)
    assert counts(session) == {"pthread_cond_timedwait": 5, "pthread_create": 1}
    assert "IFUNC" in session.stderr


def test_forked_child_counts_and_a_stranger_does_not(unspool):
    app = program("probed", flags=["-DWITH_FORK"])
    collector = unspool.start(app, options=probing("tiny")).wait_ready()
    stranger = unspool.spawn(app, "count")
    assert stranger.wait() == 0
    session = collector.finish()
    assert session.query("SELECT pid, count FROM call_totals") == [
        {"pid": session.truth["child"], "count": 250}
    ]


@pytest.mark.kernels
def test_library_loaded_later_is_probed_before_it_runs(unspool):
    library = program("probed", flags=["-shared", "-fPIC"], output="liblater.so")
    app = program("probed", flags=["-DWITH_DLOPEN"])
    session = unspool.collect(app, library, options=probing("liblater:tiny", "dlsym"))
    assert session.truth["done"]
    assert counts(session) == {"tiny": 100, "dlsym": 2}
    assert not lost(session, "late_probes")


def test_program_started_by_a_script_is_exact_by_its_path(unspool):
    app = program("probed")
    session = unspool.collect("sh", "-c", f"{app} count; true", options=probing(f"{app}:tiny"))
    assert counts(session) == {"tiny": 1000}
    assert not lost(session, "late_probes")


def test_program_started_by_a_script_is_flagged_if_it_has_to_be_found(unspool):
    """It waits for its probe, so it loses no call, but unspool cannot know that."""

    def is_probed():
        with open(f"/proc/{collector.truth['pid']}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), 4, collector.truth["tiny"]).startswith(BREAKPOINT)

    script = f"{program('probed')} count; true"
    collector = unspool.start("sh", "-c", script, options=probing("tiny")).wait_ready()
    wait_until(is_probed, "the breakpoint")
    session = collector.finish()
    assert counts(session) == {"tiny": 1000}
    assert lost(session, "late_probes") == 1


def test_2000_matches_with_few_descriptors(unspool, tmp_path):
    source = tmp_path / "many.c"
    names = [f"many_{i}" for i in range(2000)]
    source.write_text(
        "#include <stdio.h>\n#include <sys/resource.h>\n"
        + "".join(f"void {name}(void) {{}}\n" for name in names)
        + "int main(void) { struct rlimit l; getrlimit(RLIMIT_NOFILE, &l);"
        + "".join(f"{name}();" for name in names)
        + 'printf("limit=%ld\\n", l.rlim_cur); }'
    )
    subprocess.run(["gcc", "-o", tmp_path / "many", source], check=True)
    limit = f"--nofile=1024:{resource.getrlimit(resource.RLIMIT_NOFILE)[1]}"
    session = unspool.collect(
        tmp_path / "many", options=probing("many_*"), prefix=["prlimit", limit]
    )
    assert counts(session) == dict.fromkeys(names, 1)
    assert session.truth["limit"] == 1024


@pytest.mark.parametrize("pattern", [":malloc", "libc:"])
def test_incomplete_pattern_is_refused(unspool, pattern):
    needs.root()
    assert "FILE:GLOB" in unspool.run("collect", "--probe", pattern, "true", status=125).stderr

"""OpenMP: workers' stacks under their opener's, and each region's time and imbalance."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from support import needs
from support.paths import BUILD, UNSPOOL
from support.programs import program
from support.session import MS

FINE = ["--timer-interval", "1"]
# Spinning would take the CPU that a member needs, on a small machine.
PASSIVE = ["--environment", "OMP_WAIT_POLICY=passive"]
WAYS = {
    "libgomp": ("gcc", []),
    "ompt": ("clang", []),
    "libomp-probed": ("clang", ["--openmp-impl", "omplib"]),
}


def app(compiler):
    return program("omp_regions", cc=needs.command(compiler), flags=["-fopenmp"])


def record(unspool, way, *words, options=(*FINE, *PASSIVE)):
    compiler, choice = WAYS[way]
    return unspool.collect(app(compiler), *words, options=[*options, *choice])


def regions(session):
    return session.query("SELECT * FROM parallel_regions ORDER BY start_ns")


def in_order(stack, *names):
    found = iter(stack)
    return all(name in found for name in names)


def worker_stacks(session, function):
    samples = [row for row in session.samples_in(function) if row.tid != row.pid]
    return [session.functions(row.stack_id) for row in samples]


def check_stitched(session, share=0.95):
    for which in ["first", "second"]:
        stacks = worker_stacks(session, f"work_for_{which}")
        right = [in_order(stack, "solve", f"{which}_caller", "uneven", "main") for stack in stacks]
        assert len(right) >= 30 and sum(right) >= share * len(right), stacks[right.index(False)]


def check_imbalance(session):
    measured = sum(region.imbalance_ns for region in regions(session))
    assert measured == pytest.approx(session.truth["imbalance_ns"], rel=0.2)


def check_uneven(session):
    check_stitched(session)
    assert [region.threads for region in regions(session)] == [2] * 10
    check_imbalance(session)


@pytest.fixture(scope="module", params=WAYS)
def uneven(request, module_unspool):
    return record(module_unspool, request.param, "uneven", options=FINE)


def test_workers_are_under_the_right_caller_and_imbalance_is_measured(uneven):
    check_uneven(uneven)
    assert uneven.value("SELECT value + 0 FROM session WHERE key = 'openmp_guessed_stacks'") == 0
    assert not uneven.query("SELECT * FROM losses WHERE what GLOB 'openmp*'")


def test_region_has_its_place_length_and_caller(uneven):
    for region, caller in zip(regions(uneven), ["first_caller", "second_caller"] * 5):
        assert region.name.startswith("solve (omp_regions.c:")
        assert region.end_ns - region.start_ns >= 30 * MS
        assert in_order(uneven.functions(region.stack_id), "solve", caller, "main")


def test_workers_and_opener_merge_in_a_flame_graph(uneven):
    stacks = [uneven.functions(row.stack_id) for row in uneven.samples_in("work_for_first")]
    assert len({tuple(stack[stack.index("work_for_first") :]) for stack in stacks}) == 1


def test_view(uneven, unspool):
    text = unspool.run("report", uneven, "--view", "openmp").stdout
    assert "solve (omp_regions.c:" in text and "first_caller" in text, text
    (row,) = unspool.json("report", uneven, "--view", "openmp")["sections"]["regions"]
    assert (row["count"], row["threads"]) == (10, 2)
    assert row["imbalance_ns"] == pytest.approx(uneven.truth["imbalance_ns"], rel=0.2)


@pytest.mark.kernels
def test_regions_are_found_with_uprobes(unspool):
    session = unspool.collect(program("omp_regions", flags=["-fopenmp"]), "uneven", options=PASSIVE)
    assert [region.threads for region in regions(session)] == [2] * 10


@pytest.mark.parametrize("way", WAYS)
def test_nested_regions(unspool, way):
    session = record(unspool, way, "nested")
    assert sorted(session.column("SELECT level FROM parallel_region")) == [1] * 3 + [2] * 6
    stacks = worker_stacks(session, "work_for_first")
    right = [in_order(stack, "inner", "nested", "main") for stack in stacks]
    assert len(right) >= 30 and sum(right) >= 0.95 * len(right)
    for region in regions(session):
        assert "main" in session.functions(region.stack_id)


@pytest.mark.parametrize("way", WAYS)
def test_barriers_inside_a_region_count_as_imbalance(unspool, way):
    check_imbalance(record(unspool, way, "barriers"))


def test_running_tasks_at_a_barrier_is_not_waiting(unspool):
    (region,) = regions(record(unspool, "ompt", "tasks"))
    assert region.imbalance_ns < (region.end_ns - region.start_ns) / 4
    (region,) = regions(record(unspool, "libgomp", "tasks"))
    assert region.imbalance_ns is None


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_attach(unspool, compiler):
    session = unspool.collect_attached(app(compiler), "uneven", options=FINE)
    check_uneven(session)
    assert ("OMPT needs an app that unspool starts" in session.stderr) == (compiler == "clang")


def test_attach_inside_a_region_goes_by_the_openers_samples(unspool):
    running = unspool.spawn(app("gcc"), "endless").wait_ready()
    session = unspool.attach(running.pid, options=[*FINE, "--duration", "0.4"]).finish()
    stacks = worker_stacks(session, "work_for_first")
    assert stacks and all(in_order(stack, "endless", "main") for stack in stacks)
    assert "are estimated" in unspool.run("report", session, "--view", "openmp").stdout


@pytest.mark.parametrize("way", ["libgomp", "ompt"])
def test_region_of_a_killed_app_is_kept(unspool, way):
    collector = unspool.start(app(WAYS[way][0]), "endless").wait_ready()
    session = collector.stop(signal.SIGTERM, status=128 + signal.SIGTERM)
    region = session.one("SELECT * FROM parallel_region")
    assert (region.threads, region.unfinished, region.imbalance_ns) == (2, 1, None)


def test_ompt_counts_every_one_of_too_many_regions(unspool):
    session = record(unspool, "ompt", "tiny", 20000, options=PASSIVE)
    (row,) = unspool.json("report", session, "--view", "openmp")["sections"]["regions"]
    assert row["count"] == 20000 and 2000 <= len(regions(session)) < 20000
    assert row["total_ns"] <= session.truth["elapsed_ns"]


def test_uprobes_give_way_to_too_many_regions(unspool):
    session = record(unspool, "libgomp", "tiny", 20000, options=PASSIVE)
    assert 1000 <= len(regions(session)) < 20000
    assert session.value("SELECT count FROM losses WHERE what = 'openmp_paused'") >= 1


def test_old_form_of_gcc(unspool):
    found = regions(record(unspool, "libgomp", "old"))
    assert [region.threads for region in found] == [2] * 3
    assert all(region.end_ns - region.start_ns >= 40 * MS for region in found)


@pytest.mark.parametrize("way", WAYS)
def test_app_sees_its_own_stack_unchanged(unspool, way):
    alone = subprocess.check_output([app(WAYS[way][0]), "backtrace"], input="", text=True)
    assert record(unspool, way, "backtrace").stdout == alone


def test_forked_child_has_its_own_regions(unspool):
    parent, child = regions(record(unspool, "ompt", "forked"))
    assert parent.pid != child.pid and child.threads == 2


def test_another_tool_is_not_displaced(unspool):
    options = [*FINE, "--openmp-impl", "ompt", "--environment", "OMP_TOOL_LIBRARIES=/no/tool.so"]
    session = unspool.collect(app("clang"), "uneven", options=options)
    assert "OMPT is not used: OMP_TOOL_LIBRARIES" in session.stderr
    check_uneven(session)


def late_probes(session):
    return session.value("SELECT total(count) FROM losses WHERE what = 'openmp_late_probes'")


def test_a_runtime_that_is_in_use_when_it_is_probed_is_flagged(unspool):
    session = unspool.collect("env", app("gcc"), "uneven", options=PASSIVE)
    assert regions(session) and late_probes(session) == 1


def test_a_runtime_that_is_probed_long_before_its_use_loses_nothing(unspool):
    collector = unspool.start("env", app("gcc"), "uneven", options=PASSIVE).wait_ready()
    time.sleep(2.5)  # a first region within a second of the probes is flagged
    session = collector.finish()
    assert len(regions(session)) == 10 and late_probes(session) == 0


def test_off(unspool):
    session = unspool.collect(app("gcc"), "barriers", options=["--openmp-impl", "off"])
    assert not regions(session)


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_ordinary_user_without_bpf(unspool, public_path, compiler):
    needs.root()
    for path in [UNSPOOL, BUILD / "libunspool-ompt.so", app(compiler)]:
        shutil.copy(path, public_path)
    os.chmod(public_path, 0o777)
    session = unspool.spawn(
        *["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "./unspool", "collect"],
        *["--backend", "perf", "--type", "db", *FINE, *PASSIVE, "./omp_regions", "uneven"],
        cwd=public_path,
    ).finish()
    if compiler == "clang":
        check_uneven(session)
    else:
        check_stitched(session, share=0.8)

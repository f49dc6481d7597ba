"""mstx and NVTX calls reach the session exactly, however they are made and recorded."""

import shutil
import subprocess

import pytest

from support import needs
from support.marks import CLIENTS, MARKS, client, counts, faults, linked_with
from support.paths import BUILD, PROGRAMS, ROOT, UNSPOOL
from support.process import descendants, wait_until
from support.session import MS

ROUNDS = 200
NAMES = [f"worker-{n}" for n in range(8)] + ["child"]
EXPECTED = {
    ("range", "default", "outer"): 9 * ROUNDS,
    ("range", "alpha", "inner"): 9 * ROUNDS,
    ("instant", "beta", "tick"): 9 * ROUNDS,
} | {("instant", "default", f"from {name}"): ROUNDS for name in NAMES}
OWN_CLOCK = ["unshare", "-Tf", "--monotonic", "9999"]


def check_counts(session):
    assert counts(session) == EXPECTED and faults(session) == {}
    assert session.truth["tool"] == 0x1000
    owners = session.query(
        "SELECT DISTINCT m.name, t.name AS thread, m.pid FROM marks m JOIN threads t"
        " USING (thread_id) WHERE m.name GLOB 'from *'"
    )
    assert {(row.name, row.thread, row.pid) for row in owners} == {
        (f"from {name}", name, session.truth["child" if name == "child" else "pid"])
        for name in NAMES
    }
    assert not session.query("SELECT * FROM marks WHERE kind = 'range' AND end_tid IS NOT tid")


@pytest.mark.parametrize(
    "kind", [pytest.param(CLIENTS[0], marks=pytest.mark.kernels), *CLIENTS[1:]]
)
def test_wrapped_clients_give_exact_counts(unspool, kind):
    check_counts(unspool.collect(client("marked", kind), "counts", ROUNDS, options=MARKS))


@pytest.mark.parametrize("kind", [pytest.param(CLIENTS[0], marks=pytest.mark.kernels), CLIENTS[1]])
def test_an_attach_to_our_mstx_loses_nothing(unspool, kind):
    check_counts(unspool.collect_attached(client("marked", kind), "counts", ROUNDS, options=MARKS))


# The guests' kernels preempt a probe, as this machine's may not.
@pytest.mark.kernels
@pytest.mark.slow
def test_threads_that_are_born_beside_a_preempted_probe_are_followed(unspool):
    session = unspool.collect_attached(client("marked"), "brief_threads", 400, options=MARKS)
    assert not session.query("SELECT * FROM losses WHERE what = 'threads'")
    assert session.value("SELECT count(*) FROM thread WHERE creator_id IS NOT NULL") == 400
    assert counts(session) == {("instant", "default", "brief"): 4000}
    session.check_times_add_up()


def test_msprof_analyze_would_find_each_range(unspool):
    session = unspool.collect(client("marked"), "counts", ROUNDS, options=MARKS)
    ranges = "SELECT count(*) FROM MSTX_EVENTS WHERE eventType = 2 AND connectionId != 4294967295"
    assert session.value(ranges) == 18 * ROUNDS


def test_an_attach_finds_our_header_in_stripped_cpp(unspool, program):
    app = program("marked", cc="g++", flags=["-s", "-Wl,--gc-sections"])
    check_counts(unspool.collect_attached(app, "counts", ROUNDS, options=MARKS))


def test_an_ordinary_user_without_bpf_gets_exact_counts(unspool, public_path):
    needs.root()
    for file in [UNSPOOL, BUILD / "libunspool-marks.so", client("marked")]:
        shutil.copy(file, public_path)
    public_path.chmod(0o777)
    words = ["./unspool", "--backend=perf", "--type=db", *MARKS, "./marked", "counts", ROUNDS]
    nobody = dict(user="nobody", group="nogroup", extra_groups=[], cwd=public_path)
    check_counts(unspool.spawn(*words, **nobody).finish())


@pytest.mark.parametrize("how", ["collect", "collect_attached"])
def test_a_range_may_overlap_another_and_end_on_another_thread(unspool, how):
    session = getattr(unspool, how)(client("marked"), "overlap", options=MARKS)
    first, second = session.query("SELECT * FROM marks ORDER BY start_ns")
    assert (first.name, first.domain, first.end_tid) == ("first", "alpha", session.truth["ender"])
    assert first.tid == second.tid == second.end_tid == session.truth["pid"]
    assert first.start_ns <= second.start_ns < first.end_ns < second.end_ns


def test_their_library_is_paired_by_nesting_on_attach(unspool):
    app = client("marked", "their library")
    session = unspool.collect_attached(app, "counts", ROUNDS, options=MARKS)
    parent = "SELECT name, count(*) AS n FROM marks WHERE pid = ? AND end_ns > 0 GROUP BY 1"
    found = {row.name: row.n for row in session.query(parent, session.truth["pid"])}
    assert found == dict.fromkeys(["outer", "inner", "tick"], 8 * ROUNDS) | {
        f"from {name}": ROUNDS for name in NAMES[:8]
    }
    assert faults(session)["guessed"] >= 6 * 8 * ROUNDS


def test_an_attach_with_nothing_to_probe_says_what_to_do(unspool):
    session = unspool.collect_attached(client("marked", "their header"), "overlap", options=MARKS)
    assert "no mstx call to probe" in session.stderr and "under unspool" in session.stderr
    assert counts(session) == {}


def test_with_no_tool_the_calls_do_nothing(unspool, program):
    for app in [
        *(client("marked", kind) for kind in CLIENTS[:2]),
        program("marked", flags=["-DMSTX_DISABLE"]),
    ]:
        alone = unspool.spawn(app, "counts", 10)
        assert alone.wait() == 0 and alone.truth["tool"] == 0
    unasked = unspool.collect(client("marked"), "counts", 10)
    assert counts(unasked) == {} and unasked.truth["tool"] == 0


@pytest.mark.parametrize("standard", ["c99", "c17", "c++11", "c++20"])
def test_the_header_is_clean_in_strict_builds(tmp_path, standard):
    sources = [tmp_path / "main.c", tmp_path / "other.c"]
    for source, function in zip(sources, ["int main", "int other(void);\nint other"]):
        body = '(void) { mstxMarkA("m", NULL); return 0; }\n'
        source.write_text(f"#include <mstx/ms_tools_ext.h>\n{function}{body}")
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/include"]
    compiler = "g++" if "+" in standard else "gcc"
    subprocess.run([compiler, *flags, *sources, "-o", tmp_path / "app"], check=True)
    assert subprocess.run([tmp_path / "app"]).returncode == 0


@pytest.mark.parametrize(
    "option, kept, how",
    [
        ("--mstx-domain-include=alpha,beta", {"alpha", "beta"}, "collect"),
        ("--mstx-domain-exclude=beta, alpha", {"default"}, "collect"),
        ("--mstx-domain-exclude=default", {"alpha", "beta"}, "collect_attached"),
    ],
)
def test_domain_filters(unspool, option, kept, how):
    session = getattr(unspool, how)(client("marked"), "counts", ROUNDS, options=[*MARKS, option])
    assert counts(session) == {key: n for key, n in EXPECTED.items() if key[1] in kept}
    assert faults(session) == {}


@pytest.mark.parametrize(
    "words, hint",
    [
        ("--mstx-domain-include=a --mstx-domain-exclude=b true", "give one of them"),
        ("--msproftx=off --capture-range=a true", "leave that out"),
        ("--msproftx=maybe true", "on"),
    ],
)
def test_options_that_clash_are_refused(unspool, words, hint):
    assert hint in unspool.run("collect", *words.split(), status=125).stderr


def check_steps_line_up(session):
    steps = session.query("SELECT * FROM marks WHERE name = 'step' ORDER BY start_ns")
    insides = session.column("SELECT start_ns FROM marks WHERE name = 'inside' ORDER BY 1")
    sleeps = session.query(
        "SELECT * FROM waits WHERE tid = ? AND end_ns - start_ns > ? AND start_ns > ?"
        " ORDER BY start_ns",
        steps[0].tid,
        10 * MS,
        steps[0].start_ns,
    )
    assert len(steps) == len(insides) == 2 and len(sleeps) >= 2
    for step, inside in zip(steps, insides):
        assert step.start_ns + 19 * MS < inside
        assert any(inside < sleep.start_ns < sleep.end_ns <= step.end_ns for sleep in sleeps)


@pytest.mark.kernels
def test_marks_line_up_with_waits_in_the_apps_time_namespace(unspool):
    check_steps_line_up(unspool.collect(*OWN_CLOCK, client("marked"), "steps", 2, options=MARKS))


@pytest.mark.parametrize("backend", ["bpf", "perf"])
def test_marks_line_up_with_waits_in_unspools_time_namespace(unspool, backend):
    options = [*MARKS, "--backend", backend]
    app = [client("marked"), "steps", 2]
    check_steps_line_up(unspool.collect(*app, options=options, prefix=OWN_CLOCK))


def test_marks_from_pid_namespaces_have_the_ids_that_unspool_sees(unspool):
    one = f"unshare -pf {client('marked')} mark_loop"
    script = f"exec 3<&0; {one} 10 0 <&3 & {one} 20 0 <&3; wait"
    collector = unspool.start("sh", "-c", script, options=MARKS)
    wait_until(lambda: collector.stdout.count("ready") == 2, "both apps")
    ours = descendants(collector.pid)
    session = collector.finish()
    rows = session.query(
        "SELECT pid, cmdline, count(*) AS n FROM marks JOIN processes USING (pid) GROUP BY 1"
    )
    assert sorted(row.n for row in rows) == [10, 20]
    assert all(row.pid in ours and row.cmdline.endswith(f" {row.n} 0") for row in rows)


def nvtx_headers():
    prefix = BUILD / "nvtx"
    if not list(prefix.glob("targets/*/include/nvtx3")):
        create = [needs.command("micromamba"), "create", "-q", "-y", "--no-deps", "-p", prefix]
        subprocess.run([*create, "-c", "conda-forge", "cuda-nvtx-dev=13.0"], check=True)
    return next(prefix.glob("targets/*/include"))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["bpf", "perf"])
def test_a_client_of_the_real_nvtx_headers_gives_exact_counts(unspool, program, backend):
    app = program("nvtx_client", flags=[f"-I{nvtx_headers()}"])
    session = unspool.collect(app, options=[*MARKS, "--backend", backend])
    rows = session.query(
        "SELECT source, kind, domain, category, name, count(end_ns) AS n, count(DISTINCT tid) AS t"
        " FROM marks GROUP BY 1, 2, 3, 4, 5"
    )
    assert {tuple(row.values()) for row in rows} == {
        ("nvtx", "range", "default", None, "handed over", 1, 1),
        ("nvtx", "range", "default", None, "outer", 900, 9),
        ("nvtx", "range", "default", None, "inner \u00e9\u4e2d\U0001f600", 900, 9),
        ("nvtx", "range", "library", "first category", "registered", 900, 9),
        ("nvtx", "range", "library", "2", "plain", 900, 9),
        ("nvtx", "instant", "default", None, "mark", 900, 9),
        ("nvtx", "instant", "default", "2", "plain", 900, 9),
        ("nvtx", "instant", "library", "2", "plain", 900, 9),
    }
    ender = session.value("SELECT end_tid FROM marks WHERE name = 'handed over'")
    assert ender == session.truth["ender"]
    assert session.thread("the child").pid == session.truth["child"]
    assert session.value("SELECT count(*) FROM threads WHERE name GLOB 'a worker * name ?'") == 8
    assert faults(session) == {"unmatched_end": 1}


PYTHON_CLIENT = """
import mstx
print(f"tool={mstx.get_tool_id()}")
for _ in range(3):
    step = mstx.range_start("schritt \u00fc", None)
    mstx.mark(message="tick", stream=None)
    mstx.range_end(rangeId=step)
"""


def test_marks_from_python(unspool):
    python = ["env", f"PYTHONPATH={BUILD}", "/usr/bin/python3", "-B", "-c", PYTHON_CLIENT]
    session = unspool.collect(*python, options=MARKS)
    expected = {("range", "default", "schritt \u00fc"): 3, ("instant", "default", "tick"): 3}
    assert counts(session) == expected and faults(session) == {}
    assert session.truth["tool"] == 0x1000
    assert subprocess.check_output(python, text=True) == "tool=0\n"


@pytest.mark.slow
def test_marks_from_fortran(unspool):
    sources = [ROOT / "include/mstx/mstx.f90", PROGRAMS / "marked.f90"]
    build = [needs.command("gfortran"), "-std=f2008", "-Wall", "-Werror", *sources, "-o", "marked"]
    subprocess.run([*build, *linked_with(BUILD, "ms_tools_ext")], cwd=unspool.directory, check=True)
    session = unspool.collect("./marked", options=MARKS)
    assert faults(session) == {} and counts(session) == {
        ("range", "default", "step"): 3,
        ("instant", "default", "tick"): 3,
        ("range", "solver", "sweep"): 3,
        ("instant", "solver", "residual"): 3,
    }


PERMISSIONS_CLIENT = """
#include <mstx/ms_tools_ext_mem.h>
int main(void)
{
    mstxDomainRegistration_t *domain = mstxDomainCreateA("pool");
    mstxMemHeap_t *heap = NULL;
    mstxMemRegion_t *region = NULL;
    mstxMemPermissionsAssignRegionsDesc_t read_only = { MSTX_MEM_PERMISSIONS_REGION_FLAGS_READ };
    mstxMemPermissionsAssignBatch_t batch = { 1, &read_only };

    mstxMemPermissionsAssign(domain, &batch);
    mstxMarkA("after", NULL);
    return heap || region;
}
"""


@pytest.mark.parametrize("flags", [[], ["-DMSTX_DISABLE"], linked_with(BUILD, "ms_tools_ext")])
def test_a_program_that_assigns_permissions_builds_and_runs(unspool, flags):
    build = ["gcc", "-Werror", f"-I{ROOT}/include", "-xc", "-", *flags, "-o", "app"]
    subprocess.run(build, input=PERMISSIONS_CLIENT, text=True, cwd=unspool.directory, check=True)
    session = unspool.collect("./app", options=MARKS)
    assert len(counts(session)) == ("-DMSTX_DISABLE" not in flags) and faults(session) == {}

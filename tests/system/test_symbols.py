"""Functions, lines and variables, wherever a program's symbols are kept."""

import functools
import http.server
import re
import shlex
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from support import needs
from support.process import descendants, open_files, proc_files, wait_until
from support.programs import program
from support.session import Session
from support.stacks import OFTEN, SOURCES, callers, lines_marked, stacks_through

SOURCE = SOURCES / "named.c"


def run(*command, **keywords):
    needs.command(command[0])
    return subprocess.check_output([str(word) for word in command], text=True, **keywords)


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary))[1]


@pytest.fixture
def binary(unspool):
    """A copy of the workload, to change."""
    return shutil.copy(program("stacks/named"), unspool.directory / "app")


def split(binary, debug_file, link=False):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug_file)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] if link else []), binary)


def check_functions(session):
    for stack in stacks_through(session, "hidden_work"):
        assert callers(stack, "hidden_work")[0] == "main"


def check_lines(session):
    check_functions(session)
    frames = session.query(
        "SELECT DISTINCT function, file, line, inlined FROM stack_frames WHERE stack_id IN"
        " (SELECT stack_id FROM stack_frames WHERE function = 'inlined_step')"
        " AND function IN ('inlined_step', 'hidden_work', 'main') ORDER BY position"
    )
    assert {tuple(frame.values()) for frame in frames} == {
        ("inlined_step", str(SOURCE), *lines_marked(SOURCE, "of the spin"), 1),
        ("hidden_work", str(SOURCE), *lines_marked(SOURCE, "of the inlined call"), 0),
        ("main", str(SOURCE), *lines_marked(SOURCE, "of the call"), 0),
    }


def check_all(session):
    check_lines(session)
    assert "bank.locks[3]" in session.column("SELECT name FROM locks")


def check_nameless(session):
    """The hot function is one place in the module, and takes no neighbour's name."""
    names = session.column("SELECT DISTINCT function FROM stack_frames WHERE module = 'app'")
    assert names and all(re.fullmatch(r"app\+0x[0-9a-f]+|\w+@plt", name) for name in names)
    start = re.search(r"0*(\w+) t hidden_work", run("nm", program("stacks/named")))[1]
    assert len(session.samples_in(f"app+0x{start}")) >= 10


@pytest.mark.parametrize(
    "build",
    [
        dict(),
        dict(flags=["-gdwarf-4", "-gz", "-no-pie", "-fuse-ld=gold"]),
        dict(cc="clang", flags=["-fuse-ld=lld"]),
        dict(flags=["-gsplit-dwarf"]),
        dict(flags=["-flto"]),
    ],
    ids=["gcc", "dwarf4-compressed-gold", "clang-lld", "split-dwarf", "lto"],
)
def test_lines_inlined_frames_and_variables(unspool, build):
    check_all(unspool.collect(program("stacks/named", **build), options=OFTEN))


def test_cpp_is_demangled(unspool):
    session = unspool.collect(program("stacks/templates"), options=OFTEN)
    assert {s.status for s in stacks_through(session, "shop::Till<int>::ring_up")} == {"complete"}


def test_without_dwarf_a_variable_is_a_symbol_and_an_offset(unspool):
    session = unspool.collect(program("stacks/named", flags=["-g0"]), options=OFTEN)
    check_functions(session)
    assert any(name.startswith("bank+0x") for name in session.column("SELECT name FROM locks"))


def test_glibc_bodies_are_named_after_their_export(unspool):
    session = unspool.collect(program("stacks/templates"), options=OFTEN)
    assert stacks_through(session, "pthread_join", "waits")


def test_debug_link(unspool, binary):
    split(binary, unspool.directory / ".debug" / "app.dbg", link=True)
    check_all(unspool.collect(binary, options=OFTEN))


def test_stale_debug_link_is_ignored(unspool, binary):
    split(binary, unspool.directory / "app.dbg", link=True)
    shutil.copy(program("stacks/named", flags=["-O1"]), unspool.directory / "app.dbg")
    check_nameless(unspool.collect(binary, options=OFTEN))


def test_build_id_under_the_symbol_path(unspool, binary):
    identity, root = build_id(binary), unspool.directory / "symbols"
    split(binary, root / ".build-id" / identity[:2] / f"{identity[2:]}.debug")
    check_all(unspool.collect(binary, options=[*OFTEN, "--symbol-path", root]))


def test_symbol_path_names_a_session_later(unspool, binary):
    split(binary, unspool.directory / "symbols" / "any name")
    session = unspool.collect(binary, options=OFTEN)
    binary.unlink()
    check_nameless(session)
    revised = unspool.directory / "revised.db"
    unspool.run("export", session, "--symbol-path", "symbols", "--format", "db", "-o", revised)
    check_lines(Session(revised))
    refusal = unspool.run("report", session, "--symbol-path", "absent", status=1)
    assert "absent is not a directory" in refusal.stderr


def test_dwz(unspool, binary):
    twin = shutil.copy(binary, unspool.directory / "twin")
    run("dwz", "-m", unspool.directory / "common.debug", binary, twin)
    assert ".gnu_debugaltlink" in run("readelf", "-SW", binary)
    check_all(unspool.collect(binary, options=OFTEN))


def test_mini_debug_info(unspool, binary):
    mini = unspool.directory / "mini"
    split(binary, mini)
    run("strip", "--strip-debug", mini)
    run("xz", mini)
    run("objcopy", "--add-section", f".gnu_debugdata={mini}.xz", binary)
    check_functions(unspool.collect(binary, options=OFTEN))


def test_debuginfod(unspool, binary):
    served = unspool.directory / "served"
    split(binary, served / "buildid" / build_id(binary) / "debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        environment = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": unspool.directory / "cache",
            "no_proxy": "127.0.0.1",
        }
        try:
            check_all(unspool.collect(binary, options=OFTEN, env=environment))
        finally:
            server.shutdown()


@pytest.mark.parametrize("timeout", [2, pytest.param("", marks=pytest.mark.slow)])
def test_a_debuginfod_server_that_never_answers(unspool, binary, timeout):
    def count_requests():
        count = 0
        with suppress(BlockingIOError):
            while True:
                server.accept()[0].close()
                count += 1
        return count

    cache = unspool.directory / "cache"
    cached = cache / "debuginfod_client" / build_id(binary) / "debuginfo"
    cached.parent.mkdir(parents=True)
    split(binary, unspool.directory / "debuginfo")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        environment = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": timeout,
            "DEBUGINFOD_CACHE_PATH": cached.parents[1],
            "XDG_CACHE_HOME": cache,
            "no_proxy": "127.0.0.1",
        }
        stderr = unspool.collect(binary, options=OFTEN, env=environment).stderr
        assert "waiting for debuginfod to send the symbols of" in stderr
        assert stderr.count(f"debuginfod did not answer within {timeout or 10} s") == 1
        assert count_requests() > 0 and not cached.exists()

        cached.parent.mkdir(exist_ok=True)
        (unspool.directory / "debuginfo").rename(cached)
        again = unspool.collect(binary, options=OFTEN, env=environment)
        assert "recently did not answer" in again.stderr and count_requests() == 0
        check_all(again)


def test_binary_replaced_before_attach(unspool, binary):
    app = unspool.spawn(binary).wait_ready()
    binary.unlink()
    shutil.copy(program("stacks/recursion"), binary)
    collector = unspool.attach(app.pid, options=OFTEN)
    app.wait()
    check_all(collector.finish())


def test_binary_overwritten_in_place_between_runs(unspool, binary):
    script = f"./app; sleep 0.5; cat {program('stacks/templates')} > app; ./app"
    session = unspool.collect("sh", "-c", script, options=OFTEN)
    assert stacks_through(session, "shop::Till<int>::ring_up")
    assert all(s.status == "complete" for s in stacks_through(session, "contend"))


@pytest.mark.parametrize("how", ["space", "loader", "memfd"])
def test_odd_ways_to_run(unspool, binary, how):
    from_memory = (
        "import os; fd = os.memfd_create('app'); os.write(fd, open('app', 'rb').read());"
        "os.execve(fd, ['app'], {})"
    )
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", binary))[1]
    command = {
        "space": [shutil.copy(binary, unspool.directory / "an app")],
        "loader": [loader, "./app"],
        "memfd": ["/usr/bin/python3", "-S", "-c", from_memory],
    }[how]
    app = unspool.start(*command, options=OFTEN).wait_ready()
    check_all(app.finish())


def descriptors(pid):
    return [fd for p in [pid, *descendants(pid)] for fd in proc_files(f"{p}/fd/*")]


def wait_until_open(collector, path):
    def is_it(fd):
        with suppress(OSError):
            return fd.samefile(path)

    wait_until(lambda: any(map(is_it, descriptors(collector.pid))), f"the opening of {path}")


def in_own_mounts(source, target, script):
    return ["unshare", "-m", "sh", "-c", f"mount --bind {source} {target}; {script}"]


@pytest.mark.guest
@pytest.mark.slow
def test_one_path_in_two_mount_namespaces(unspool):
    (unspool.directory / "app").touch()
    apps = [program(f"stacks/{n}", flags=["-Wl,--build-id=none"]) for n in ["named", "templates"]]
    runs = [in_own_mounts(app, "app", "./app </dev/null; read go") for app in apps]
    collector = unspool.start("sh", "-c", ";".join(map(shlex.join, runs)), options=OFTEN)
    for app in apps:
        wait_until_open(collector, app)
        collector.go()
    session = collector.finish()
    check_lines(session)
    assert stacks_through(session, "shop::Till<int>::ring_up")


@pytest.mark.guest
@pytest.mark.slow
def test_a_process_in_a_container_that_ends_before_it_is_heard_of(unspool, binary):
    inside, mounted = unspool.directory / "inside", unspool.directory / "mounted"
    split(binary, inside / "app.dbg", link=True)
    shutil.move(binary, inside)
    mounted.mkdir()
    script = "echo mounted; read go; sh -c 'mounted/app; echo ended' </dev/null; read go"
    collector = unspool.start(*in_own_mounts(inside, mounted, script), options=OFTEN)
    collector.wait_for("mounted\n").pause()
    collector.go().wait_for("ended\n").signal(signal.SIGCONT)
    wait_until_open(collector, inside / "app.dbg")
    check_lines(collector.go().finish())


def has_perf_map_open(pid):
    return any("/perf-" in file for each in [pid, *descendants(pid)] for file in open_files(each))


def check_perf_map(unspool, *prefix):
    collector = unspool.start(*prefix, program("stacks/jit"), options=OFTEN).wait_ready()
    collector.go().wait_for("done\n")
    wait_until(lambda: has_perf_map_open(collector.pid), "the collector to find the map")
    session = collector.finish()
    for stack in stacks_through(session, "called_back"):
        assert stack.status == "complete"
        assert callers(stack, "called_back")[:2] == ["generated function", "main"]


def test_perf_map(unspool):
    check_perf_map(unspool)


@pytest.mark.guest
@pytest.mark.slow
def test_perf_map_in_a_container(unspool):
    with_own_tmp = 'exec 3<"$0"; mount -t tmpfs none /tmp; exec /proc/self/fd/3'
    check_perf_map(unspool, "unshare", "-pfm", "--mount-proc", "sh", "-c", with_own_tmp)

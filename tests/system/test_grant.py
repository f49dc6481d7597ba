"""The administrator's grant: what a member of the group gets, and what they are refused."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import BUILD, ROOT, UNSPOOL
from support.process import descendants, parse_status
from support.users import User

pytestmark = [pytest.mark.guest, pytest.mark.slow]

KEEPER = Path("/usr/local/libexec/unspool-keeper")
GROUP = "users"


@pytest.fixture(scope="module", autouse=True)
def grant():
    subprocess.run([UNSPOOL, "grant", GROUP], check=True)
    yield
    subprocess.run([UNSPOOL, "grant", "--revoke"], check=True)
    assert not KEEPER.exists()


@pytest.fixture
def member(unspool, public_path):
    return User(unspool, public_path, "nobody", [GROUP])


def check_refused(member, *words, because):
    process = member.launch("collect", *words)
    assert process.wait() == 125 and because in process.stderr, process
    assert list(member.home.glob("unspool-*")) == []


def test_a_member_traces_their_own_program_in_full_but_learns_no_kernel_address(member, program):
    app = member.own(program("two_locks"))
    session = member.collect("--verbose", "--probe=hold_heavy", app, 2, 20000, 1)
    assert session.value("SELECT value FROM session WHERE key = 'backend'") == "bpf"
    heaviest = session.query("SELECT * FROM locks WHERE kind = 'mutex' ORDER BY wait_ns DESC")[0]
    assert (heaviest.name, heaviest.waits) == ("heavy_lock", 8)
    wakers = session.column("SELECT waker_stack_id FROM waits WHERE object = 'heavy_lock'")
    assert any(stack and "hold_heavy" in session.functions(stack) for stack in wakers)
    assert session.value("SELECT sum(count) FROM call_totals") == 8
    assert {sample.status for sample in session.samples_in("meanwhile")} == {"complete"}

    assert session.value("SELECT count(*) FROM stack_frames WHERE kernel") == 0
    assert "ffff" not in session.stderr and "libbpf" not in session.stderr


def test_a_member_attaches_and_shares_a_collector_between_ranks(member, program):
    app = member.own(program("spin_sleep"))
    running = member.spawn(app, 100, 50).wait_ready()
    collector = member.launch("--type=db", "-p", running.pid).wait_started()
    running.wait()
    assert collector.finish().time_under("rest", "sleep") > 0

    ranks = [member.launch(app, 100, 5, env={"RANK": rank}).wait_ready() for rank in range(2)]
    session = [rank.finish() for rank in ranks][-1]
    assert len({sample.pid for sample in session.samples_in("work")}) == 2


def test_a_member_does_not_learn_who_else_took_the_cpu(unspool, member, program):
    app = member.own(program("rivals"))
    unspool.spawn("taskset", "-c", 1, app, "hog").wait_ready()
    session = member.collect("taskset", "-c", 1, app, "take_turns")
    traced = set(session.column("SELECT pid FROM processes"))
    assert set(session.column("SELECT by_pid FROM preemption")) == traced
    assert session.column("SELECT total_ns FROM preemptors WHERE reason = 'unknown'")


def test_others_get_nothing_from_it(unspool, member, public_path):
    outsider = User(unspool, public_path, "nobody")
    check_refused(outsider, "--backend=bpf", "true", because="CAP_BPF")
    for user in [member, outsider]:
        doctor = user.launch("doctor")
        assert doctor.wait() == 0 and ("grant applies" in doctor.stdout) == (user is member)
    assert member.launch("grant", "nogroup").wait() == 1


def test_the_machine_and_other_peoples_processes_are_refused(unspool, member):
    for words in [["-a"], ["--cgroup=/"], ["--name=sleep"]]:
        check_refused(member, *words, "--duration=1", because="only your own processes")
    stranger = unspool.spawn("sleep", "600")
    undumpable = member.spawn(
        "/usr/bin/python3",
        "-c",
        "import ctypes; ctypes.CDLL(None).prctl(4, 0); print('ready', flush=True); input()",
    ).wait_ready()
    for process in [stranger, undumpable]:
        check_refused(member, "-p", process.pid, "--duration=1", because="could debug")


@pytest.mark.parametrize("mode", [0o4755, 0o2755, 0o711], ids=["setuid", "setgid", "unreadable"])
def test_a_privileged_program_runs_but_is_not_followed(member, program, mode):
    app = member.own(program("spin_sleep"))
    app.chmod(mode)
    session = member.collect("sh", "-c", f"{app} 200 50; exit 0")
    assert "cpu_ns" in session.truth
    assert (
        session.column("SELECT DISTINCT module FROM stack_frames WHERE module GLOB '*spin*'") == []
    )
    assert session.value("SELECT count(*) FROM wait_totals WHERE kind = 'sleep'") == 0
    assert session.value("SELECT count FROM losses WHERE what = 'privileged_programs'") == 1


def test_no_file_is_read_or_written_with_the_keepers_rights(member, program, tmp_path):
    private = member.home / "private"
    private.mkdir(mode=0o700)
    secret = shutil.copy(program("two_locks"), private)
    (member.home / "link").symlink_to(private)
    for output in [private, "link", "link/below"]:
        check_refused(member, "-o", output, "true", because="Permission denied")
    assert os.listdir(private) == ["two_locks"]
    probing = member.launch("collect", f"--probe={secret}:hold_*", "true")
    probing.wait()
    assert "hold_heavy" not in probing.stderr


def test_the_keeper_takes_nothing_from_the_environment_or_the_app(member, program):
    library = member.home / "libms_tools_ext.so"
    environment = {"LD_PRELOAD": library, "LIBBPF_LOG_LEVEL": "debug", "CANARY": "chirp"}
    app = member.own(program("spin_sleep"))
    collector = member.launch("--type=db", "--marks", app, env=environment).wait_ready()
    [keeper] = [
        Path(f"/proc/{pid}")
        for pid in descendants(collector.pid)
        if Path(f"/proc/{pid}/exe").readlink() == KEEPER
    ]
    maps = (keeper / "maps").read_text()
    assert str(member.home) not in maps and "SYSV" not in maps
    assert (keeper / "environ").read_bytes() == b"" and (keeper / "cwd").readlink() == Path("/")
    # With no uprobes to attach, it has no use left for a capability.
    assert int(parse_status((keeper / "status").read_text())["CapPrm"], 16) & 1 << 39 == 0
    collector.finish()


def test_requests_made_straight_to_the_keeper_are_refused(unspool, member, program):
    objects = [each for each in BUILD.glob("user/record/keeper/*.o") if each.stem != "main"]
    objects += [BUILD / f"user/base/{name}.o" for name in ["error", "packing", "procfs", "text"]]
    build = hashlib.sha256(KEEPER.read_bytes()).hexdigest()
    flags = [f"-I{ROOT}/user", f"-DBUILD_{build}", *objects, "-lbpf", "-lcap", "-lglib-2.0"]
    stranger = unspool.spawn("sleep", "600")
    client = member.spawn(member.own(program("keeper_client", flags=flags)), stranger.pid)
    assert client.wait() == 0, client
    assert len(client.truth) == 20 and stranger.status is None
    granted = {name for name, result in client.truth.items() if result >= 0}
    assert granted == {"allowed_plan", "allowed_ring", "allowed_watch"}

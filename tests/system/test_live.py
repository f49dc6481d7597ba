"""--live, in a real terminal and off one."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import needs, servers
from support.paths import UNSPOOL
from support.process import descendants_named, wait_until
from support.product import GENERATED
from support.programs import program
from support.session import Session
from support.tmux import Tmux

CLOCK = r"^(?:PAUSED  )?(\d\d:\d\d:\d\d)  \d+ threads?:"


@pytest.fixture
def terminal(tmp_path):
    needs.root()
    with Tmux(tmp_path) as tmux:
        yield tmux


def watch(terminal, *pids):
    """The shell notes the status, and the terminal's modes before and after.

    After a SIGKILL the shell goes on at once, while the screen has yet to be taken down.
    """
    terminal.press("stty -g > before; ")
    terminal.press(f"{UNSPOOL} collect --live --type db -p {','.join(map(str, pids))}; ")
    terminal.press("echo status=$? | tee status; for i in $(seq 100); do ")
    terminal.press("stty -g | cmp -s before && break; sleep 0.1; done; stty -g > after", "Enter")
    return terminal.wait_for(CLOCK)


def check_restored(terminal, tmp_path):
    after = tmp_path / "after"
    wait_until(lambda: after.exists() and after.read_text(), "the command's end")
    assert after.read_text() == (tmp_path / "before").read_text()
    wait_until(lambda: terminal.ask("alternate_on") == "0", "the main screen")
    wait_until(lambda: terminal.ask("cursor_flag") == "1", "the cursor")
    assert "Profiling started" in terminal.text


def process_named(terminal, name):
    return descendants_named(int(terminal.ask("pane_pid")), name)[0]


def test_the_screen_names_a_stall_of_redis_within_three_refreshes(unspool, terminal, tmp_path):
    server = servers.redis(unspool, tmp_path / "redis")
    client = ["redis-cli", "-s", tmp_path / "redis"]
    unspool.spawn(*client, "-r", -1, "-i", 0.01, "ping", stdout=subprocess.DEVNULL)
    assert "debugCommand" not in watch(terminal, server.pid)
    subprocess.run([*client, "debug", "sleep", "0.6"], check=True)

    clocks = set()
    while "sleeping in debugCommand" not in " ".join((text := terminal.text).split()):
        clocks.update(re.findall(CLOCK, text))
        # One of them was there when the stall ended.
        assert len(clocks) <= 1 + 3, text
        time.sleep(0.05)
    # Opening the row would analyse again, maybe too late for the stall.
    terminal.press("p")
    assert re.search(rf"^ +{server.pid} +\d+ .* redis-server", text, re.M)

    terminal.run("resize-window", "-x", 200, "-y", 40)
    terminal.wait_for(r"Cgroup +Command")
    terminal.wait_for(
        rf"^Recent stalls\n(.*\n)*.*redis-server \({server.pid}\) was sleeping in debug"
    )
    terminal.press("Enter")
    terminal.wait_for(r"Who made it wait\n(.*\n)*.*nanosleep.* < debugCommand < call < ")
    terminal.run("resize-window", "-x", 12, "-y", 3)
    terminal.press("Enter")
    terminal.run("resize-window", "-x", 200, "-y", 60)
    terminal.wait_for(r"Cgroup +Command")

    terminal.press("q")
    [path] = GENERATED.findall(terminal.wait_for("^status=0"))
    check_restored(terminal, tmp_path)
    assert Session(Path(path)).time_under("debugCommand", "sleep") > 500e6


@pytest.mark.slow
def test_keys_sort_filter_and_pause(unspool, terminal):
    idle = unspool.spawn("bash", "-c", "exec -a $'nap\\e[2Jper' sleep 100")
    hog = unspool.spawn(program("rivals"), "hog").wait_ready()
    watch(terminal, idle.pid, hog.pid)
    first, second = sorted([idle.pid, hog.pid])
    terminal.wait_for(rf"^ +{hog.pid} .*\n +{idle.pid} +1 +- +- +- +nap\\x1b\[2Jper 100")
    terminal.press("s", "s", "s", "s")
    terminal.wait_for(rf"^ +{first} .*\n +{second} (.*\n)+.*sort:pid")
    terminal.press("/", "NAP", "Enter")
    assert f" {hog.pid}  " not in terminal.wait_for("filter:NAP").partition("Command")[2]
    terminal.press("Escape")
    terminal.wait_for(rf"^ +{hog.pid} ")
    terminal.press("t")
    terminal.wait_for(rf"TID(.*\n)+ +{hog.pid} +{hog.pid} ")
    terminal.press("p")
    paused = terminal.wait_for("^PAUSED")
    time.sleep(2.2)
    assert terminal.text == paused
    terminal.press("p")
    wait_until(lambda: re.findall(CLOCK, terminal.text) > re.findall(CLOCK, paused), "a refresh")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM", "SIGKILL", "the screen's", "the target's"])
def test_the_terminal_is_restored_however_it_ends(unspool, terminal, tmp_path, ending):
    target = unspool.spawn("sleep", 100)
    watch(terminal, target.pid)
    collector = process_named(terminal, "unspool")
    if ending == "Ctrl-C":
        terminal.press("C-c")
    elif ending == "the target's":
        target.kill()
    elif ending == "the screen's":
        os.kill(process_named(terminal, "unspool-live"), signal.SIGKILL)
        terminal.wait_for("unspool-live was ended by a signal")
        os.kill(collector, signal.SIGTERM)
    else:
        os.kill(collector, getattr(signal, ending))
    check_restored(terminal, tmp_path)
    assert (tmp_path / "status").read_text() == f"status={137 if ending == 'SIGKILL' else 0}\n"


def test_off_a_terminal_it_prints_blocks(unspool):
    server = unspool.spawn(program("incidents"), "serve", 2500).wait_ready()
    collector = unspool.attach(server.pid, ["--live"]).wait_for("Blocked%")
    os.write(server.popen.stdin.fileno(), b"l")
    collector.wait_for("Stall at ")
    wait_until(lambda: "flush_journal" in collector.stderr, "the cause")
    session = collector.stop()
    assert "\x1b" not in session.stderr and session.stdout == ""
    blocked = re.findall(rf"^ +{server.pid} +\S+ +\S+ +(\S+)  ", session.stderr, re.M)
    # The loop waits for the lock, and the holder sleeps with it.
    assert blocked[0] in "-?" and 80 < max(float(b) for b in blocked if b not in "-?") <= 200
    assert session.thread("flusher")

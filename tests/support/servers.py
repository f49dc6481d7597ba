"""Real servers from Debian, each started for one test on a Unix socket in its own directory."""

import glob
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support import needs
from support.paths import PROGRAMS
from support.process import Process, wait_until
from support.product import Unspool

CASEBOOK = PROGRAMS / "casebook"
AS_NOBODY: dict[str, Any] = dict(user="nobody", group="nogroup", extra_groups=[])


def can_connect(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def listening(server: Process, path: Path) -> Process:
    wait_until(lambda: can_connect(path) or server.status is not None, f"a socket at {path}")
    assert server.status is None, server
    return server


def exchange(address: Path | int, request: bytes) -> bytes:
    """Sends a request to a Unix socket or a port of the loopback, and reads until it closes."""
    is_port = isinstance(address, int)
    with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as client:
        client.connect(("127.0.0.1", address) if is_port else str(address))
        client.sendall(request)
        return b"".join(iter(lambda: client.recv(65536), b""))


def browse(address: Path | int, path: str = "/", clients: int = 2, seconds: float = 1.5) -> None:
    def visit(_: int) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            reply = exchange(address, f"GET {path} HTTP/1.0\r\n\r\n".encode())
            assert b" 200 OK" in reply, reply
            time.sleep(0.02)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(visit, range(clients)))


class Postgres:
    def __init__(self, unspool: Unspool, home: Path):
        needs.root()
        servers = sorted(glob.glob("/usr/lib/postgresql/*/bin/postgres")) or ["postgres"]
        self.bin = Path(needs.command(servers[-1])).parent
        self.unspool, self.home = unspool, home
        shutil.chown(home, "nobody")
        initdb = [self.bin / "initdb", "--no-sync", "-A", "trust", "-U", "postgres", home / "data"]
        assert unspool.spawn(*initdb, cwd=home, **AS_NOBODY).wait() == 0

    @contextmanager
    def running(self, *settings: str) -> Iterator[Process]:
        options = [word for each in ["listen_addresses=", *settings] for word in ("-c", each)]
        command = [self.bin / "postgres", "-D", self.home / "data", "-k", self.home, *options]
        server = self.unspool.spawn(*command, cwd=self.home, **AS_NOBODY)
        try:
            yield server.wait_for("ready to accept connections")
        finally:
            # Its children are in sessions of their own, so only it can end them.
            server.signal(2)
            server.wait()

    def client(self, name: str, *words: object) -> Process:
        where = {"PGHOST": self.home, "PGUSER": "postgres", "PGDATABASE": "postgres"}
        return self.unspool.spawn(self.bin / name, *words, env=where)

    def run(self, name: str, *words: object) -> None:
        client = self.client(name, *words)
        assert client.wait() == 0, client


def redis(unspool: Unspool, path: Path) -> Process:
    options = ["--port", 0, "--unixsocket", path, "--save", "", "--enable-debug-command", "yes"]
    return listening(unspool.spawn(needs.command("redis-server"), *options), path)


def upstream(unspool: Unspool, path: Path, seconds: float) -> Process:
    return unspool.spawn("/usr/bin/python3", CASEBOOK / "upstream.py", path, seconds).wait_ready()


def nginx(unspool: Unspool, home: Path, path: Path, backend: Path) -> Process:
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    (home / "nginx.conf").write_text(
        f"daemon off; user root; worker_processes 2; pid {home}/pid; events {{}}"
        f" http {{ access_log off; {''.join(f'{kind}_temp_path {home};' for kind in kinds)}"
        f" server {{ listen unix:{path}; location / {{ proxy_pass http://unix:{backend}; }} }} }}"
    )
    command = [needs.command("/usr/sbin/nginx"), "-e", "stderr", "-c", home / "nginx.conf"]
    return listening(unspool.spawn(*command), path)


def gunicorn(unspool: Unspool, path: Path, **environment: object) -> Process:
    command = [needs.command("gunicorn"), "-w", 2, "-b", f"unix:{path}", "--pythonpath", CASEBOOK]
    server = unspool.spawn(*command, "shop:app", env={"PYTHONDONTWRITEBYTECODE": 1, **environment})
    wait_until(lambda: server.stderr.count("Booting worker") == 2, "gunicorn's workers")
    return server


def apache(unspool: Unspool, home: Path) -> tuple[Process, int]:
    """It serves the files of `home`, and runs them under /cgi/. It cannot use a Unix socket."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    modules = ["mpm_prefork", "authz_core", "alias", "cgi"]
    lines = [f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in modules]
    lines += [f"Listen 127.0.0.1:{port}", "ServerName localhost", "User nobody", "Group nogroup"]
    lines += [f"PidFile {home}/pid", f"ErrorLog {home}/log", f"ScriptAlias /cgi/ {home}/"]
    lines += [f"DocumentRoot {home}"]
    (home / "apache.conf").write_text("\n".join(lines) + "\n")
    command = [needs.command("/usr/sbin/apache2"), "-DFOREGROUND", "-f", home / "apache.conf"]
    server = unspool.spawn(*command)
    log = home / "log"
    wait_until(lambda: log.exists() and "resuming normal" in log.read_text(), "Apache")
    return server, port


def mariadb(unspool: Unspool, home: Path, path: Path) -> Process:
    options = ["--no-defaults", f"--datadir={home}/data", "--user=root"]
    options += ["--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=8M"]
    subprocess.run([needs.command("mariadb-install-db"), *options], check=True, capture_output=True)
    command = [
        needs.command("/usr/sbin/mariadbd"),
        *options,
        "--skip-networking",
        f"--socket={path}",
    ]
    return unspool.spawn(*command).wait_for("ready for connections")

"""Users' descriptions of runtimes."""

import pytest

from support.docs import code_blocks
from support.programs import program
from support.traces import advise

EXAMPLE = code_blocks("runtimes.md", "sh")[0]


@pytest.fixture(scope="module")
def session(module_unspool):
    return module_unspool.collect(program("own_runtime"), options=["--timer-interval", "1"])


@pytest.fixture
def describe(tmp_path):
    def write(name, data):
        (tmp_path / "runtimes").mkdir(exist_ok=True)
        (tmp_path / "runtimes" / name).write_bytes(data)
        return ["--runtimes", "runtimes"]

    return write


def sections(unspool, source, view, *options):
    return unspool.json("report", source, "--view", view, *options)["sections"]


def states(unspool, source, *options):
    return {row["state"] for row in sections(unspool, source, "summary", *options)["time"]}


def test_one_file_adds_a_runtime(unspool, session, describe):
    assert not {"lock", "spinning"} & states(unspool, session)
    database = session.database.read_bytes()

    options = describe("queue.txt", EXAMPLE.encode())
    locks = sections(unspool, session, "locks", *options)
    assert [lock["name"] for lock in locks["locks"]] == ["queue_state"]
    assert locks["waiters"][0]["place"].startswith("consume (own_runtime.c:")
    spinning = advise(unspool, session, *options)["spinning"]
    assert spinning["evidence"][0]["function"] == "consume"

    assert session.database.read_bytes() == database


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + EXAMPLE.encode(),
        EXAMPLE.replace("\n", "\r\n").encode(),
        EXAMPLE.replace(" ", "\t").rstrip().encode(),
    ],
    ids=["bom", "crlf", "tabs"],
)
def test_a_description_means_the_same_however_it_is_saved(unspool, session, describe, saved):
    assert {"lock", "spinning"} <= states(unspool, session, *describe("queue.txt", saved))


def test_a_file_replaces_the_built_in_one_of_its_name(unspool, session, describe):
    def calls(*options):
        sql = "SELECT DISTINCT call FROM waits WHERE kind = 'join'"
        return [row["call"] for row in unspool.json("query", session, sql, *options)]

    assert calls() == ["pthread_join"]
    assert calls(*describe("posix.txt", b"# Nothing.\n")) == ["futex"]


def test_a_standalone_database_gets_new_places(unspool, session, describe):
    unspool.run("export", session, "-o", "alone.db")
    assert "spinning" not in states(unspool, "alone.db")
    assert "spinning" in states(unspool, "alone.db", *describe("queue.txt", EXAMPLE.encode()))


@pytest.mark.parametrize(
    "line, words",
    [
        ("spins function=f", "no role or trait is called 'spins'"),
        ("spin f", "write KEY=VALUE"),
        ("spin", "about no frame"),
        ("spin function=f function=g", "comes twice"),
        ("spin function='f", "quote is left open"),
        ("wait function=f", "needs kind="),
        ("wait function=f kind=lock align=3", "choose from"),
    ],
)
def test_a_bad_line_is_named(unspool, session, describe, line, words):
    options = describe("queue.txt", f"# A queue.\n{line}\n".encode())
    stderr = unspool.run("report", session, *options, status=2).stderr
    assert "queue.txt:2: " in stderr and words in stderr and stderr.count("\n") == 1

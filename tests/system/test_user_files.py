"""Rules, recipes, runtimes, spinning.txt, traces and sources, as people type and save them."""

import gzip
import lzma
import shutil
import subprocess

import pytest

from support.paths import ROOT
from support.session import MS
from support.traces import advise, cluster, span, write_trace

HEADER = """\
-- title: Long café
-- group: computation
-- advice: Make it
--   shorter.
-- param: min_ms = 1.5  Least length
"""
SQL = "SELECT end_ns - start_ns AS cost_ns, name AS summary FROM marks WHERE cost_ns > :min_ms*1e6"
PLAIN_SQL = "SELECT 1 AS cost_ns, 'found' AS summary"
TRAITS = (
    "SELECT DISTINCT function FROM frame JOIN frame_trait ON frame_id = id"
    " WHERE trait = 'spin' AND module = 'two_locks' ORDER BY 1"
)

SAVED_FORMS = pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", " \t\n\n").rstrip(),
    ],
    ids=["windows", "cr", "blanks"],
)


@pytest.fixture
def trace(tmp_path):
    events = [span("long", 0, 2000), span("short", 0, 1200)]
    return write_trace(tmp_path / "t.json", events, distributedInfo={"rank": 0})


@pytest.fixture
def session(tmp_path):
    return shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "session")


@pytest.fixture
def write(tmp_path):
    def write_file(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))

    return write_file


@SAVED_FORMS
def test_a_rule_in_every_form(unspool, trace, write, save):
    write("rules/mine.SQL", save(HEADER + SQL))
    write("rules/other.sql", PLAIN_SQL)
    found = advise(unspool, trace, "--rules", "rules")["mine"]
    assert (found["cost_ns"], found["advice"]) == (2 * MS, "Make it shorter.")


@pytest.mark.parametrize(
    "header, words",
    [
        ("-- Title: Mine", 'start it with "-- title: "'),
        ("-- titel: Mine", 'start it with "-- title: "'),
        ("-- title Mine", 'start it with "-- title: "'),
        ("-- title : Mine", 'start it with "-- title: "'),
        ("--\u00a0title: Mine", 'start it with "-- title: "'),
        ("-- advice\uff1aMend it", 'start it with "-- advice: "'),
        ("-- group = schedule", 'start it with "-- group: "'),
        ("-- group schedule", 'start it with "-- group: "'),
        ("-- title: Mine\n--\tgroup: schedule", 'start it with "-- group: "'),
        ("-- params: n = 1", 'start it with "-- param: "'),
        ("-- param n = 1", 'start it with "-- param: "'),
        ("-- param: n = 1,5", "cannot read the default 1,5"),
        ("-- param: n = 50ms", "cannot read the default 50ms"),
        ('-- param: n = "a*"', "cannot read the default"),
        ("-- param: n = \u2018a*\u2019", "U+2018"),
        ("-- param: n = 1\n-- param: n = 2", "n is declared twice"),
        ("-- advice: One.\n-- advice: Two.", "advice comes twice"),
        ("/* A licence */\n-- title: Mine", "title is outside the header"),
        ("/* title: Mine */", "title is outside the header"),
    ],
)
def test_a_header_line_that_cannot_be_read_is_an_error(unspool, trace, write, header, words):
    write("rules/mine.sql", f"{header}\n{PLAIN_SQL}")
    (line,) = unspool.run("advisor", trace, "--rules", "rules", status=1).stderr.splitlines()
    assert f"mine.sql:{len(header.splitlines())}: " in line and words in line


def test_a_rule_says_what_its_cost_is_a_share_of(unspool, trace, write):
    write("rules/mine.sql", f"-- share: run\n{HEADER}{SQL}")
    assert "100% of the run" in advise(unspool, trace, "--rules", "rules")["mine"]["summary"]
    write("rules/mine.sql", f"-- share: Run\n{HEADER}{SQL}")
    run = unspool.run("advisor", trace, "--rules", "rules", status=1)
    assert "no share 'Run'; choose run or busy" in run.stderr


def test_comments_stay_comments(unspool, trace, write):
    comments = [
        "SPDX-License-Identifier: MIT",
        "https://example.org/rules",
        "Note: needs a trace.",
        "File: mine.sql",
        "needs a trace to work, and",
        "  needs marks",
        "Parameters: min_ms = the least length",
        "param: glob = '1,5'  Text",
        "-" * 20,
    ]
    header = "".join(f"-- {line}\n" for line in comments) + HEADER
    write("rules/mine.sql", f"{header}{SQL}\n-- group: by name, one day\n/* title: above */")
    run = unspool.run("advisor", trace, "--rules", "rules")
    assert "Long café" in run.stdout and run.stderr == ""


def test_copies_of_the_built_in_files_are_taken_without_a_word(unspool, trace):
    source = ROOT / "user"
    assert unspool.run("advisor", trace, "--rules", source / "analyze/rules").stderr == ""
    assert unspool.run("report", trace, "--runtimes", source / "model/runtimes").stderr == ""
    assert cluster(unspool, trace, "--recipes", source / "analyze/cluster/recipes").stderr == ""


@pytest.mark.parametrize(
    "name, text, encoding, words",
    [
        ("mine.sql", HEADER + SQL, "cp1252", "mine.sql:1 is not UTF-8"),
        ("mine.sql", "-- severity: high\n" + PLAIN_SQL, "utf-8", "no key is called 'severity'"),
        ("mine.sql.txt", PLAIN_SQL, "utf-8", "mine.sql.txt is left out"),
    ],
    ids=["cp1252", "key", "notepad"],
)
def test_what_may_be_misread_gets_a_warning(unspool, trace, write, name, text, encoding, words):
    write(f"rules/{name}", text, encoding)
    write("rules/other.sql", PLAIN_SQL)
    assert words in unspool.run("advisor", trace, "--rules", "rules").stderr


def test_either_file_of_a_recipe_has_a_header(unspool, trace, write):
    write("mine/rank.sql", "SELECT rank FROM rank_thread")
    write("mine/job.sql", "-- title: My table\nSELECT * FROM gathered")
    assert "My table" in cluster(unspool, trace, "-m", "./mine").stdout
    words = ["cluster", "-d", trace, "-m", "./mine"]
    write("mine/job.sql", "-- baseline: required\nSELECT * FROM gathered")
    assert "add --bp" in unspool.run(*words, status=2).stderr
    write("mine/job.sql", "-- Baseline: required\nSELECT * FROM gathered")
    assert "job.sql:1: cannot read" in unspool.run(*words, status=1).stderr


@SAVED_FORMS
def test_a_runtime_and_the_spinning_list_in_every_form(unspool, session, write, save):
    write("runtimes/mine.TXT", save("# Ours\nspin function='hold'  # it polls\n"))
    write("spinning.txt", save("# Ours\nburn # it polls\ntwo_locks\tspin_ns\n"))
    words = ["query", session, "--runtimes", "runtimes", TRAITS]
    run = unspool.run(*words, env={"UNSPOOL_SPINNING": "spinning.txt"})
    assert run.stdout.split()[1:] == ["burn", "hold", "spin_ns"] and run.stderr == ""


@pytest.mark.parametrize(
    "line", ["spin module=two_locks\u00a0function=hold", "spin function=\u2018hold\u2019"]
)
def test_a_runtime_from_a_word_processor_is_refused(unspool, session, write, line):
    write("runtimes/mine.txt", f"# It\u2019s ours\n{line}\n")
    run = unspool.run("report", session, "--runtimes", "runtimes", status=2)
    assert "mine.txt:2: the line holds U+" in run.stderr


@pytest.mark.parametrize("line", ["two_locks\u00a0hold", "\u201chold\u201d", '"hold"'])
def test_a_line_of_the_spinning_list_that_cannot_match_is_named(unspool, session, write, line):
    write("spinning.txt", f"burn\n{line}\n")
    run = unspool.run("query", session, TRAITS, env={"UNSPOOL_SPINNING": "spinning.txt"})
    assert run.stdout.split()[1:] == ["burn"] and "spinning.txt:2 is left out" in run.stderr


@pytest.mark.parametrize(
    "save, words",
    [
        (lambda data: data.decode().encode("utf-16"), "is UTF-16 text; save it as UTF-8"),
        (lzma.compress, "is packed with xz; unpack it"),
        (lambda data: gzip.compress(lzma.compress(data)), "is packed with gzip; unpack it"),
    ],
    ids=["powershell", "xz", "packed-twice"],
)
def test_a_trace_in_a_form_that_is_not_read_is_named(unspool, trace, save, words):
    trace.write_bytes(save(trace.read_bytes()))
    assert words in unspool.run("report", trace, status=1).stderr


def test_no_rank_is_left_out_in_silence_for_its_name(unspool, trace, tmp_path):
    names = {"a.json": bytes, "B.JSON": bytes, "c.json.txt": bytes, "d.Json.GZ": gzip.compress}
    (tmp_path / "job").mkdir()
    for rank, (name, save) in enumerate((names | {"e.json.xz": lzma.compress}).items()):
        write_trace(trace, [span("a", 0, 5)], distributedInfo={"rank": rank})
        (tmp_path / "job" / name).write_bytes(save(trace.read_bytes()))
    result = cluster(unspool, "job")
    assert result.column("SELECT rank FROM ranks ORDER BY rank") == [0, 1, 2, 3]
    assert "e.json.xz is packed with xz" in result.stderr


@pytest.mark.parametrize("start, end", [("\ufeff", "\r\n"), ("", "\r")], ids=["windows", "cr"])
def test_source_lines_are_counted_as_the_compiler_does(unspool, tmp_path, write, start, end):
    lines = ["int main(void)", "{", "for (volatile int i = 0; i < 1e8; i++) {}", "}"]
    write("app.c", start + end.join(lines) + end)
    subprocess.run(["gcc", "-g", "-o", "app", "app.c"], cwd=tmp_path, check=True)
    session = unspool.collect("./app", options=["--timer-interval", 1])
    rows = unspool.json("report", session, "--view", "lines", "main")["sections"]["lines"]
    assert [(row["line"], row["source"]) for row in rows] == list(enumerate(lines, 1))

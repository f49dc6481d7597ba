"""Each format of `unspool export` against the database, and the files that it leaves."""

import csv
import gzip
import stat
from collections import Counter, defaultdict
from xml.etree import ElementTree

import pytest

from support.exports import WEIGHTS, export, page_data, read_folded, read_trace, weighed_total
from support.session import MS, Session
from support.synthetic import EPOCH_NS, HOSTILE, make_hostile, synthetic

SVG = "{http://www.w3.org/2000/svg}"
FORMATS = ["html", "perfetto", "json", "flamegraph", "folded", "pprof", "csv", "db"]
MENDED = HOSTILE.decode(errors="replace")
VISIBLE = HOSTILE[:-1].decode().replace("\x1b", r"\x1b").replace("\n", r"\n") + r"\xc3"


@pytest.fixture(scope="module")
def made(module_unspool):
    return synthetic(module_unspool.directory / "made.db")


@pytest.fixture(scope="module")
def hostile(module_unspool):
    return synthetic(module_unspool.directory / "hostile.db", change=make_hostile)


@pytest.fixture(scope="module")
def recorded(module_unspool, program):
    return module_unspool.collect(program("two_locks"), 3, 5000, 1, options=["--type=text"])


@pytest.fixture(params=["made", "recorded"])
def session(request):
    return request.getfixturevalue(request.param)


def csv_sections(path):
    sections = {}
    with path.open(newline="") as file:
        rows = csv.reader(file)
        for [title] in rows:
            header = next(rows)
            body = iter(lambda: next(rows, []), [])
            sections[title] = [dict(zip(header, row, strict=True)) for row in body]
    return sections


def slices(trace, category):
    return [event for event in trace["traceEvents"] if event.get("cat") == category]


@pytest.mark.parametrize("weight", WEIGHTS)
def test_folded_and_flamegraph_total_the_database(unspool, session, weight):
    total = weighed_total(session, weight)
    stacks = read_folded(export(unspool, session, "x.folded", "--weight", weight))
    assert sum(stacks.values()) == total > 0
    graph = ElementTree.parse(export(unspool, session, "x.svg", "--weight", weight))
    assert int(graph.find(f"{SVG}g").get("data-ns")) == total


def test_folded_stacks_run_from_the_thread_to_the_state(unspool, made):
    stacks = read_folded(export(unspool, made, "x.folded"))
    expected = made.value(
        "SELECT sum(total_ns) FROM stack_times WHERE tid = 100 AND stack_id = 4 AND state = 'lock'"
    )
    line = ("worker-1", "main", "stage_0", "step_0", "pthread_mutex_lock", "[lock]")
    assert stacks[line] == expected > 0


def test_flamegraph_children_lie_within_their_parents(unspool, made):
    rows = defaultdict(list)
    for rect in ElementTree.parse(export(unspool, made, "x.svg")).findall(f"{SVG}g/{SVG}rect"):
        left = float(rect.get("x"))
        rows[int(rect.get("y"))].append((left, left + float(rect.get("width"))))
    levels = [sorted(rows[y]) for y in sorted(rows, reverse=True)]
    assert len(levels) == 7
    for parents, children in zip(levels, levels[1:]):
        assert all(a[1] <= b[0] + 0.02 for a, b in zip(children, children[1:]))
        for left, right in children:
            assert any(low - 0.02 <= left and right <= high + 0.02 for low, high in parents)


def test_json_holds_each_wait_to_the_nanosecond(unspool, session):
    trace = read_trace(export(unspool, session, "x.json"))
    base = trace["baseTimeNanoseconds"]
    exported = [
        (e["tid"], base + int(e["ts"] * 1000), int(e["dur"] * 1000), e["args"]["kind"])
        for e in slices(trace, "wait")
    ]
    rows = session.query("SELECT tid, start_ns, end_ns - start_ns, kind FROM waits")
    assert sorted(exported) == sorted(tuple(row.values()) for row in rows) != []


def test_json_states_fill_each_threads_life(unspool, session):
    trace = read_trace(export(unspool, session, "x.json"))
    covered = Counter()
    for category in ["running", "runnable", "wait", "short_wait"]:
        for event in slices(trace, category):
            covered[event["tid"]] += int(event["dur"] * 1000)
    lives = session.query("SELECT tid, end_ns - start_ns AS ns FROM threads")
    assert covered == {life.tid: life.ns for life in lives}


def test_time_in_unlisted_waits_is_not_called_running(unspool, tmp_path):
    def unlist(db):
        db.execute("DELETE FROM off_cpu WHERE thread_id = 1 AND kind = 'io'")

    trace = read_trace(export(unspool, synthetic(tmp_path / "a.db", change=unlist), "x.json"))
    names = {(event["tid"], event["name"]) for event in slices(trace, "running")}
    assert {name for tid, name in names if tid == 100} == {"running, with short waits"}
    assert {name for tid, name in names if tid == 101} == {"running"}
    assert "worker-1 100 running" in {e["name"] for e in trace["traceEvents"] if e["ph"] == "C"}


def test_overlapping_ranges_get_tracks_of_their_own(unspool, made):
    marks = slices(read_trace(export(unspool, made, "x.json")), "mark")
    assert len(marks) == made.value("SELECT count(*) FROM marks")
    tracks = defaultdict(list)
    for mark in marks:
        tracks[mark["tid"]].append((mark["ts"], mark["ts"] + mark["dur"]))
    assert len(tracks) == 2 * 4
    for spans in tracks.values():
        assert all(a[1] <= b[0] for a, b in zip(spans, spans[1:]))


def test_csv_summaries_total_the_database(unspool, session):
    sections = csv_sections(export(unspool, session, "x.csv"))
    for title, column, sql in [
        ("THREAD SUMMARY", "waiting_ns", "SELECT sum(waiting_ns) FROM threads"),
        ("FUNCTION SUMMARY", "self_ns", "SELECT sum(running_ns) FROM threads"),
        ("WAIT SUMMARY", "total_ns", "SELECT sum(total_ns) FROM wait_totals"),
        ("SYSTEM CALL SUMMARY", "count", "SELECT sum(count) FROM syscall_totals"),
        ("LOCK SUMMARY", "wait_ns", "SELECT sum(wait_ns) FROM locks"),
    ]:
        assert sum(int(row[column]) for row in sections[title]) == session.value(sql) > 0, title
    assert "lock" in {row["kind"] for row in sections["PTHREAD API SUMMARY"]}
    assert "command" in {row["key"] for row in sections["PROFILE DETAILS"]}


def test_narrowing_applies_to_exports(unspool, made):
    options = ["--thread", "worker-2", "--from", "0.5", "--to", "1.5"]
    stacks = read_folded(export(unspool, made, "x.folded", *options))
    assert {stack[0] for stack in stacks} == {"worker-2"}
    assert sum(stacks.values()) == pytest.approx(1000 * MS, rel=0.001)
    part = Session(export(unspool, made, "x.db", *options))
    assert part.value("SELECT min(start_ns) FROM waits") == EPOCH_NS + 500 * MS
    assert page_data(export(unspool, made, "x.html", *options))["duration"] == 1000 * MS


def test_a_large_run_is_summarised_with_exact_totals(unspool, tmp_path):
    large = synthetic(tmp_path / "large.db", threads=1300, cycles=42, stacks=3000)
    data = page_data(export(unspool, large, "x.html"))
    assert len(data["waits"]) < large.value("SELECT count(*) FROM waits")
    assert "of 54,600 waits" in " ".join(data["summarised"])

    rows = large.query("SELECT tid, state, sum(total_ns) AS ns FROM stack_times GROUP BY 1, 2")
    kept = Counter()
    for thread, _, _, state, _, _, total in data["totals"]["profile"]["cells"]:
        kept[data["threads"][thread][1], data["strings"][state]] += total
    assert kept == {(row.tid, row.state): row.ns for row in rows}
    assert sum(cell[6] for cell in data["totals"]["profile"]["whole"]) == sum(kept.values())


def test_hostile_text_stays_text(unspool, hostile):
    trace = read_trace(export(unspool, hostile, "x.json"))
    assert MENDED in {event["name"] for event in slices(trace, "mark")}

    stacks = read_folded(export(unspool, hostile, "x.folded", "--weight", "cpu"))
    assert {(len(stack), stack[-1]) for stack in stacks} == {(5, VISIBLE.replace(";", ":"))}

    graph = ElementTree.parse(export(unspool, hostile, "x.svg"))
    assert len(graph.findall(f".//{SVG}script")) == 1 and not graph.findall(f".//{SVG}img")
    assert any("</script><img src=x" in title.text for title in graph.iter(f"{SVG}title"))

    page = export(unspool, hostile, "x.html")
    assert page.read_text().count("</script>") == 2 and "<img" not in page.read_text()
    assert VISIBLE in page_data(page)["strings"]

    sections = csv_sections(export(unspool, hostile, "x.csv"))
    cells = [cell for rows in sections.values() for row in rows for cell in row.values()]
    assert sum("onerror" in cell for cell in cells) > 10
    assert not [cell for cell in cells if cell.startswith("=") or "\x1b" in cell]

    assert MENDED.encode() in gzip.decompress(export(unspool, hostile, "x.pb.gz").read_bytes())
    assert MENDED.encode() in export(unspool, hostile, "x.pftrace").read_bytes()


def test_an_empty_recording_exports_and_says_why(unspool):
    empty = unspool.collect("true", options=["--delay", "5"])
    for name in FORMATS:
        unspool.run("export", empty, "--format", name, "-o", f"empty-{name}")
    assert read_trace(unspool.directory / "empty-json")["traceEvents"] == []
    [[reason]] = page_data(unspool.directory / "empty-html")["empty"]
    assert "--delay" in reason


def test_collect_leaves_its_files_private(recorded):
    stamp = recorded.value("SELECT value FROM session WHERE key = 'timestamp'")
    folder = recorded.path / "mindstudio_profiler_output"
    files = [recorded.path / "report.html", recorded.path / "report.csv", *folder.iterdir()]
    assert read_trace(folder / f"msprof_{stamp}.json")["traceEvents"]
    assert folder / f"os_runtime_statistic_{stamp}.csv" in files
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_text_holds_the_marks_on_their_own_threads(unspool, made):
    folder = export(unspool, made, "all", "--format", "text") / "mindstudio_profiler_output"
    trace = read_trace(folder / "msprof_tx_20260101000000.json")
    assert {event["cat"] for event in trace["traceEvents"] if event["ph"] != "M"} == {"mark"}
    batches = {event["tid"] for event in slices(trace, "mark") if event["name"] == "batch"}
    assert batches == {100, 101, 102, 103}


def test_planted_links_are_not_followed(unspool, made, tmp_path):
    victim, out = tmp_path / "victim", tmp_path / "out"
    victim.mkdir()
    out.mkdir()
    (victim / "file").write_text("precious")
    (out / "report.html").symlink_to(victim / "file")
    (out / "mindstudio_profiler_output").symlink_to(victim)

    refusal = unspool.run("export", made, "--format", "text", "-o", out, status=1)
    assert "mindstudio_profiler_output is a link" in refusal.stderr
    assert not (out / "report.html").is_symlink()
    assert [(path.name, path.read_text()) for path in victim.iterdir()] == [("file", "precious")]


def test_a_failed_export_leaves_the_old_file(unspool, made, tmp_path):
    (tmp_path / "x.json").write_text("old")
    small_files = ["sh", "-c", 'trap "" XFSZ; ulimit -f 40; exec "$@"', "sh"]
    failure = unspool.run("export", made, "-o", "x.json", prefix=small_files, status=1)
    assert "cannot write x.json" in failure.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("x.json", "old")]


def test_output_goes_to_a_stream_or_into_a_directory(unspool, made, tmp_path):
    expected = export(unspool, made, "x.folded").read_text()
    for options in [[], ["-o", "-"], ["-o", "/dev/stdout"]]:
        assert unspool.run("export", made, "--format", "folded", *options).stdout == expected
    named = unspool.run("export", made, "--format", "folded", "-o", tmp_path).stdout
    assert named == f"{tmp_path}/made.db.folded\n"
    assert (tmp_path / "made.db.folded").read_text() == expected


@pytest.mark.parametrize(
    "options, status, message",
    [
        ([], 2, "no format given"),
        (["--format", "perfeto"], 2, "perfetto"),
        (["--format", "json", "--weight", "cpu"], 2, "takes no --weight"),
        (["--format", "text"], 1, "give -o DIR"),
        (["-o", "missing/x.json"], 1, "cannot write missing/x.json: No such file"),
    ],
)
def test_wrong_use_is_one_clear_line(unspool, made, options, status, message):
    result = unspool.run("export", made, *options, status=status)
    assert message in result.stderr.splitlines()[0] and not result.stdout


def test_the_input_is_never_overwritten(unspool, made):
    assert "is the input" in unspool.run("export", made, "-o", made, status=1).stderr


@pytest.mark.slow
def test_a_long_export_comes_after_the_summary_and_is_whole(unspool, program):
    session = unspool.collect(program("nappers"), 200, 6000, options=["--type", "text"])
    waits = session.value("SELECT count(*) FROM waits")
    assert session.stderr.index("Thread time") < session.stderr.index("writing the database")
    assert unspool.run("report", session).stdout in session.stderr
    [timeline] = session.path.glob("mindstudio_profiler_output/msprof_[0-9]*.json")
    assert timeline.read_bytes() == export(unspool, session, "again.json").read_bytes()

    text = unspool.run("report", session, "--view", "waits").stdout
    longest = unspool.json("report", session, "--view", "waits", "--top", 3)["sections"]["longest"]
    assert f"{waits - 10:,} more" in text
    lengths = "SELECT end_ns - start_ns FROM waits ORDER BY idle, 1 DESC LIMIT 3"
    assert [row["wait_ns"] for row in longest] == session.column(lengths)

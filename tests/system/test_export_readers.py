"""Each export, read back by a program that was written elsewhere."""

import importlib.util
import json
import re
import tarfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support import needs
from support.exports import WEIGHTS, export, weighed_total
from support.paths import BUILD, ROOT
from support.process import output_of, wait_until
from support.synthetic import HOSTILE, make_hostile, synthetic

pytestmark = pytest.mark.slow

SPEEDSCOPE_VERSION = "1.25.0"


@pytest.fixture(scope="module", params=["made", "recorded"])
def session(request, module_unspool, program):
    if request.param == "made":
        return synthetic(module_unspool.directory / "made.db", change=make_hostile)
    options = ["--host-sys=cpu", "--timer-interval=1"]
    return module_unspool.collect(program("two_locks"), 5, 5000, 1, options=options)


@pytest.fixture
def browser(browsers):
    """Other people's viewers may write to the console."""
    return browsers("chromium")


def wait_times(session):
    rows = session.query("SELECT tid, sum(end_ns - start_ns) AS ns FROM waits GROUP BY tid")
    return {row.tid: row.ns for row in rows}


def wake_ups(session):
    return session.value("SELECT count(*) FROM off_cpu WHERE waker_id IS NOT NULL")


@pytest.fixture(scope="module")
def trace_viewer(tmp_path_factory):
    """The code of chrome://tracing. Debian's Chromium leaves it out, and its Go has a copy."""
    root = output_of(needs.command("go"), "env", "GOROOT")
    static = Path(root, "src/cmd/trace/static")
    page = tmp_path_factory.mktemp("viewer") / "index.html"
    polyfill = f'<meta charset="utf-8"><script src="{static}/webcomponents.min.js"></script>'
    page.write_text(polyfill + (static / "trace_viewer_full.html").read_text())
    return page


def test_chrome_tracing_reads_json(unspool, session, browser, trace_viewer):
    browser.open(trace_viewer)
    read = browser.run(
        """
        const model = new tr.Model();
        new tr.importer.Import(model).importTraces([arguments[0]]);
        const slices = model.getAllThreads().flatMap((thread) => thread.sliceGroup.slices);
        const waits = slices.filter((slice) => slice.category === "wait");
        return {
            warnings: model.importWarnings.map((warning) => warning.message),
            waits: waits.map((wait) => [wait.parentContainer.tid, Math.round(wait.duration * 1e6)]),
            callers: waits.flatMap((wait) => wait.startStackFrame.stackTrace.map((f) => f.title)),
            marks: slices.filter((slice) => slice.category === "mark").length,
            flows: model.flowEvents.length,
            samples: model.samples.length,
            counters: model.getAllCounters().length,
        };
        """,
        export(unspool, session, "x.json").read_text(),
    )
    waited = Counter()
    for tid, ns in read["waits"]:
        waited[tid] += ns
    assert read["warnings"] == []
    assert waited == wait_times(session)
    assert "main" in read["callers"]
    assert read["marks"] == session.value("SELECT count(*) FROM marks")
    assert read["flows"] == wake_ups(session) > 0
    assert read["samples"] == session.value("SELECT count(stack_id) FROM samples") > 0
    assert read["counters"] > 0


@pytest.mark.parametrize("weight", WEIGHTS)
def test_go_pprof_reads_pprof(unspool, session, weight):
    path = export(unspool, session, "x.pb.gz", "--weight", weight)
    pprof = [needs.command("go"), "tool", "pprof", "-unit=ns", "-nodefraction=0"]
    top = output_of(*pprof, "-top", path)
    assert f"of {weighed_total(session, weight)}ns total" in top
    under_main = session.value(
        f"SELECT sum(total_ns) FROM stack_times WHERE {WEIGHTS[weight]}"
        " AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = 'main')"
    )
    shown = re.findall(r" (\d+)ns +[\d.]+% +main$", top, re.M)
    assert shown == ([str(under_main)] if under_main else [])


def test_go_pprof_can_pick_a_state(unspool, session):
    path = export(unspool, session, "x.pb.gz")
    top = output_of(
        needs.command("go"), "tool", "pprof", "-unit=ns", "-tagfocus=state=lock", "-top", path
    )
    locked = session.value("SELECT sum(total_ns) FROM stack_times WHERE state = 'lock'")
    assert f"accounting for {locked}ns," in top


@pytest.fixture(scope="module")
def speedscope():
    """Its page, from its own npm package. Nothing of it runs outside the browser."""
    folder = BUILD / f"speedscope-{SPEEDSCOPE_VERSION}"
    page = folder / "package/dist/release/index.html"
    if not page.exists():
        folder.mkdir(exist_ok=True)
        npm = needs.command("npm")
        name = output_of(npm, "pack", f"speedscope@{SPEEDSCOPE_VERSION}", cwd=folder)
        with tarfile.open(folder / name.split()[-1]) as package:
            package.extractall(folder)
    return page


def test_speedscope_reads_folded(unspool, session, browser, speedscope, tmp_path):
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    browser.open(speedscope)
    wait_until(lambda: browser.texts("input[type=file]"), "speedscope to start")
    browser.find("input[type=file]").send_keys(str(export(unspool, session, "x.folded")))
    wait_until(lambda: "x.folded" in browser.driver.title, "speedscope to import")
    browser.driver.find_element("xpath", "//div[contains(text(), 'Export')]").click()
    wait_until(lambda: list(tmp_path.glob("*.speedscope.json")), "speedscope to export")

    read = json.loads(next(tmp_path.glob("*.speedscope.json")).read_text())
    [profile] = read["profiles"]
    names = [frame["name"] for frame in read["shared"]["frames"]]
    locked = sum(
        event["at"] if event["type"] == "C" else -event["at"]
        for event in profile["events"]
        if names[event["frame"]] == "[lock]"
    )
    assert profile["endValue"] == weighed_total(session, "wall")
    assert locked == session.value("SELECT sum(total_ns) FROM stack_times WHERE state = 'lock'")


def test_protoc_reads_perfetto_without_a_schema(unspool, session):
    with export(unspool, session, "x.pftrace").open("rb") as trace:
        text = output_of(needs.command("protoc"), "--decode_raw", stdin=trace)
    samples = session.value("SELECT count(*) FROM samples")
    assert text.count("\n  66 {\n") == samples > 0
    assert text.count("\n    9: 1\n") == text.count("\n    9: 2\n") > 0


@pytest.fixture(scope="module")
def perfetto_schema(tmp_path_factory):
    schema = ROOT / "tests/support/perfetto_subset.proto"
    folder = tmp_path_factory.mktemp("schema")
    output_of(needs.command("protoc"), f"-I{schema.parent}", f"--python_out={folder}", schema)
    spec = importlib.util.spec_from_file_location("schema", folder / "perfetto_subset_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class PerfettoReading:
    """Follows the format's rules: all is defined before its use, and ends close the last begin."""

    def __init__(self, trace):
        self.tracks, self.interned = {}, defaultdict(dict)
        self.slices, self.samples, self.counters, self.flows = [], [], [], {}
        events = []
        for packet in trace.packet:
            for field, entries in packet.interned_data.ListFields():
                self.interned[field.name].update({entry.iid: entry for entry in entries})
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid not in self.tracks
                assert not track.parent_uuid or track.parent_uuid in self.tracks
                self.tracks[track.uuid] = track
            elif packet.HasField("perf_sample"):
                self.samples.append(self.functions(packet.perf_sample.callstack_iid))
            else:
                events.append((packet.timestamp, packet.track_event, self.describe(packet)))
        self.pair(sorted(events, key=lambda event: event[0]))

    def functions(self, callstack):
        frames = [
            self.interned["frames"][i] for i in self.interned["callstacks"][callstack].frame_ids
        ]
        assert all(frame.mapping_id in self.interned["mappings"] for frame in frames)
        return [self.interned["function_names"][frame.function_name_id].str for frame in frames]

    def describe(self, packet):
        event = packet.track_event
        return {
            "track": self.tracks[event.track_uuid],
            "name": event.name_iid and self.interned["event_names"][event.name_iid].name,
            "category": [self.interned["event_categories"][i].name for i in event.category_iids],
            "stack": event.callstack_iid and self.functions(event.callstack_iid),
        }

    def pair(self, events):
        open_slices = defaultdict(list)
        for time, event, described in events:
            self.flows.update(dict.fromkeys(event.flow_ids, "started"))
            for flow in event.terminating_flow_ids:
                assert self.flows[flow] == "started"
                self.flows[flow] = "ended"
            if event.type == event.TYPE_SLICE_BEGIN:
                open_slices[event.track_uuid].append((time, described))
            elif event.type == event.TYPE_SLICE_END:
                start, begun = open_slices[event.track_uuid].pop()
                self.slices.append(begun | {"ns": time - start})
            elif event.type == event.TYPE_COUNTER:
                assert described["track"].HasField("counter")
                self.counters.append(event.double_counter_value)
        assert not any(open_slices.values())


def test_perfetto_follows_its_schema(unspool, session, perfetto_schema):
    encoded = export(unspool, session, "x.pftrace").read_bytes()
    trace = perfetto_schema.Trace.FromString(encoded)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size

    read = PerfettoReading(trace)
    waits = [one for one in read.slices if one["category"] == ["wait"]]
    waited = Counter()
    for wait in waits:
        waited[wait["track"].thread.tid] += wait["ns"]
    assert waited == wait_times(session)
    assert any(b"main" in wait["stack"][:-1] for wait in waits)
    assert len(read.samples) == session.value("SELECT count(*) FROM samples")
    assert list(read.flows.values()) == ["ended"] * wake_ups(session)
    assert read.counters

    marks = Counter((one["name"], one["ns"]) for one in read.slices if one["category"] == ["mark"])
    names = {"prefetch": "prefetch"}
    assert marks == {
        (names.get(row.name, HOSTILE.decode(errors="replace")), row.ns): row.n
        for row in session.query(
            "SELECT name, end_ns - start_ns AS ns, count(*) AS n FROM marks GROUP BY 1, 2"
        )
    }

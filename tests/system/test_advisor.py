"""The advisor on traces, its files, and users' own rules."""

import openpyxl
import pytest

from support import needs
from support.programs import program
from support.session import MS, US
from support.traces import advise, kernel, span, training, write_trace

START = 10**12
STEP = 8100


def with_syncs(per_step):
    events = training()
    stack = {"Call stack": "/x/site-packages/torch/a.py(1): f;train.py(31): log_loss"}
    for at in [START + step * STEP + 1000 * (i + 1) for step in range(6) for i in range(per_step)]:
        events.append(span("aten::item", at, 820, "cpu_op", args=stack))
        events.append(span("cudaStreamSynchronize", at + 10, 800, "cuda_runtime"))
    return events


def with_collections(length_us):
    return training() + [span("Python GC", START + i * STEP + 500, length_us) for i in range(3)]


def frames(slow_us):
    lengths = [slow_us if i == 7 else 1000 + i for i in range(20)]
    return [span(f"frame {i}", sum(lengths[:i]), length) for i, length in enumerate(lengths)]


def tasks(length_us):
    step = length_us + 2
    return [
        span(name, i * step + offset, length, "function")
        for i in range(1000)
        for name, offset, length in [("TASK_EXECUTE", 0, length_us), ("TASK_FINISH", length_us, 2)]
    ]


@pytest.mark.parametrize(
    "rule, faulty, mended, cost_ns",
    [
        ("slow-data-loader", training(load_us=6000), training(), 36 * MS),
        ("idle-device", training(gap_us=9000), training(gap_us=500), 45 * MS),
        ("needless-synchronisation", with_syncs(4), with_syncs(1), 24 * 800 * US),
        ("garbage-collection", with_collections(2000), with_collections(50), 6 * MS),
        ("outlying-ranges", frames(9009), frames(1007), 8 * MS),
        ("tiny-tasks", tasks(3), tasks(300), 2 * MS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_finds_its_fault_alone_until_it_is_mended(
    unspool, tmp_path, rule, faulty, mended, cost_ns
):
    found = advise(unspool, write_trace(tmp_path / "faulty.json", faulty))
    assert list(found) == [rule]
    assert found[rule]["cost_ns"] == pytest.approx(cost_ns, rel=0.001)
    assert found[rule]["evidence"] and found[rule]["advice"]
    assert advise(unspool, write_trace(tmp_path / "mended.json", mended)) == {}


def test_evidence_names_the_users_line(unspool, tmp_path):
    found = advise(unspool, write_trace(tmp_path / "t.json", with_syncs(4)))
    (evidence,) = found["needless-synchronisation"]["evidence"]
    assert "24 calls of cudaStreamSynchronize from aten::item" in evidence["text"]
    assert [evidence[key] for key in ("function", "file", "line")] == ["log_loss", "train.py", 31]


def test_real_slow_data_loader(unspool):
    slow = advise(unspool, needs.shared_data("resnet50-workers0.json.gz"))
    assert list(slow) == ["slow-data-loader"]
    assert slow["slow-data-loader"]["cost_ns"] == 415791000
    assert advise(unspool, needs.shared_data("resnet50-workers4.json.gz")) == {}


def test_a_short_trace_over_a_long_session_is_judged_by_its_own_length(unspool, tmp_path):
    session = unspool.collect(program("stages"), 100)
    start_us = session.value("SELECT start_ns FROM threads") // 1000 + 1000
    events = training(start_us=start_us, load_us=600, gemm_us=800)
    found = advise(unspool, session, "--with", write_trace(tmp_path / "t.json", events))
    assert "42.9% of the trace" in found["slow-data-loader"]["summary"]


def test_an_empty_rule_is_refused(unspool, tmp_path):
    write_rule(tmp_path, "")
    trace = write_trace(tmp_path / "t.json", training())
    assert "can find nothing" in unspool.run("advisor", trace, "--rules", "rules", status=1).stderr


def test_groups_thresholds_narrowing_and_summary(unspool, tmp_path):
    events = training(load_us=6000) + training(start_us=START + 200000)
    trace = write_trace(tmp_path / "t.json", events)
    assert "Slow data loader" in unspool.run("advisor", "schedule", "-d", trace).stdout
    assert "Slow data loader" not in unspool.run("advisor", "computation", "-d", trace).stdout
    assert "slow-data-loader" not in advise(unspool, trace, "--set", "slow-data-loader.min_pct=60")
    assert advise(unspool, trace, "--from", "0.2") == {}
    assert "DataLoader" in unspool.run("report", trace).stdout.partition("\n\n")[2]


def test_msprof_analyzes_options(unspool, tmp_path):
    trace = write_trace(tmp_path / "t.json", training())
    words = ["--profiling_path", trace, "--output_path", "a/b", "--force", "-l", "cn"]
    unspool.run("advisor", "all", *words, "-bp", trace)
    assert {path.name for path in (tmp_path / "a/b").iterdir()} == {
        f"{stem}.{suffix}" for stem in ("advisor", "compare") for suffix in ("html", "json", "xlsx")
    }


@pytest.mark.parametrize(
    "words, hint",
    [
        (["shedule"], "did you mean schedule"),
        (["--set", "spining.min_pct=1"], "did you mean spinning"),
        (["--set", "spinning.least=1"], "no parameter 'least'"),
        (["--set", "spinning.min_pct=lots"], "give a number"),
    ],
)
def test_wrong_usage(unspool, words, hint):
    assert hint in unspool.run("advisor", *words, status=2).stderr


def write_rule(tmp_path, text):
    (tmp_path / "rules").mkdir(exist_ok=True)
    (tmp_path / "rules/long.sql").write_bytes(text.encode())


def test_a_users_rule_and_hostile_names_in_every_file(unspool, tmp_path):
    name = "=1+1<script>alert(1)</script>\x1b[2J\x01\uffff"
    trace = write_trace(tmp_path / "t.json", [span(name, 0, 3000), kernel("short", 0, 1000)])
    write_rule(
        tmp_path,
        "\ufeff-- title: Long\r\n-- advice: Make it\r\n--   shorter.\r\n"
        "-- param: min_ms = 2  Least\r\n"
        "SELECT end_ns - start_ns AS cost_ns, name AS summary, name AS evidence FROM marks\r\n"
        "WHERE cost_ns >= :min_ms * 1e6",
    )
    found = advise(unspool, trace, "--rules", "rules")["long"]
    assert (found["summary"], found["advice"], found["cost_ns"]) == (
        name,
        "Make it shorter.",
        3 * MS,
    )
    assert "<script>alert" not in (tmp_path / "advice/advisor.html").read_text()
    row = openpyxl.load_workbook(tmp_path / "advice/advisor.xlsx")["Findings"][2]
    assert [cell.value for cell in row[:4]] == [1, "long", "Long", 3]
    assert row[4].data_type == "s" and row[4].value.startswith("=1+1<script>")
    assert "\x1b" not in unspool.run("advisor", trace, "--rules", "rules").stdout
    assert advise(unspool, trace, "--rules", "rules", "--set", "long.min_ms=4") == {}


@pytest.mark.parametrize(
    "sql, words",
    [
        ("ATTACH 'escaped.db' AS other", "not allowed"),
        ("VACUUM INTO 'escaped.db'", "not allowed"),
        ("DELETE FROM mark", "not allowed"),
        ("DROP TABLE temp.extent", "not allowed"),
        ("PRAGMA writable_schema = 1", "not allowed"),
        ("SELECT nonsense FROM marks", "no such column"),
        ("SELECT 1 AS cost_ns", "gives no finding"),
        ("SELECT :limit AS cost_ns, 'x' AS summary", ":limit is not declared"),
    ],
)
def test_a_bad_rule_is_named_with_its_line(unspool, tmp_path, sql, words):
    write_rule(tmp_path, f"-- needs: extent\n\n{sql};\n")
    trace = write_trace(tmp_path / "t.json", training())
    stderr = unspool.run("advisor", trace, "--rules", "rules", status=1).stderr
    assert "long.sql:3: " in stderr and words in stderr
    assert not (tmp_path / "escaped.db").exists()

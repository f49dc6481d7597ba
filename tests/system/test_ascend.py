"""A real Ascend job, against its own files and the figures that msprof-analyze 8399c1c gives."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from support.ascend import ANNOTATED, ONLY_MARKS, OUTLIER, changed_job, copy_job, real_job
from support.traces import advise, cluster, compare

OUTPUT = "ASCEND_PROFILER_OUTPUT"
TOTAL = "hccl_op_name = 'Total Op Info'"


def rows(result, sql):
    return [tuple(row.values()) for row in result.query(sql)]


def near(*expected):
    return [pytest.approx(row, rel=1e-6) for row in expected]


def own_step(folder):
    """The step's figures as the profiler worked them out, in microseconds."""
    if (folder / "analysis.db").exists():
        with closing(sqlite3.connect(f"file:{folder}/analysis.db?immutable=1", uri=True)) as db:
            return db.execute("SELECT * FROM StepTraceTime").fetchone()[1:]
    with open(folder / "step_trace_time.csv", newline="") as file:
        return tuple(map(float, list(csv.reader(file))[1][1:]))


@pytest.mark.parametrize("form", ["text", "text-level0", "db"])
def test_device_time_is_the_profilers_own(unspool, form):
    result = cluster(unspool, real_job(form), "--timeline", "off")
    assert result.stderr == ""
    for rank in 0, 1:
        own = own_step(real_job(form) / f"rank{rank}_ascend_pt" / OUTPUT)
        step = result.one("SELECT * FROM ClusterStepTraceTime WHERE \"index\" = ? || ''", rank)
        assert tuple(step.values())[3:12] == pytest.approx(own, rel=1e-4)
        whole = result.one("SELECT * FROM cluster_time_summary WHERE rank = ?", rank)
        ours = whole.compute_ns, whole.overlapped_ns, whole.communication_ns, whole.idle_ns
        assert ours == pytest.approx([1000 * own[i] for i in (0, 2, 3, 4)], rel=1e-4)


def test_a_trace_without_its_folder_has_the_same_kernels(unspool, tmp_path):
    trace = real_job("text") / "rank0_ascend_pt" / OUTPUT / "trace_view.json"
    events = json.loads(trace.read_text())
    (tmp_path / "t.json").write_text(json.dumps([e for e in events if e["name"] != "Computing"]))
    head, *lines = unspool.run("report", "t.json").stdout.splitlines()
    assert head.startswith("Python: ")
    assert "8.87 ms 106 ms 4.03 ms 102 ms 25.7 ms".split() in [line.split() for line in lines]


def test_the_recipes_on_databases(unspool):
    result = cluster(unspool, real_job("db"), "--timeline", "off")
    assert rows(result, "SELECT * FROM ClusterTimeSummary WHERE rank = 0") == near(
        (0, 50, 151888.75, 8903.431, 98071.947, 4036.153, 102108.1, 24416.526, 3522.991)
        + (98585.109, 866.699, 841.618)
    )
    assert rows(result, "SELECT * FROM HcclAllRankStats") == near(
        ("hcom_allReduce_", 8, 25087286.25, 38324558.94, 2179243, 2350982, 5588391.5)
        + (27885387.75, 88750993, 200698290)
    )
    assert rows(result, "SELECT OpName, MinRank, MaxRank FROM HcclTopOpStats LIMIT 2") == [
        ("hcom_allReduce__210_0_1", 1, 0),
        ("hcom_allReduce__210_3_1", 0, 1),
    ]
    assert rows(result, "SELECT GroupId, Ranks FROM HcclGroupNameMap") == [("210", "0;1")]
    assert rows(result, "SELECT * FROM CommunicationGroupMapping") == [
        ("collective", "(0,1)", "17148521525495523210", "", "")
    ]
    times = rows(result, f"SELECT * FROM ClusterCommunicationTime WHERE {TOTAL}")
    assert [row[5:] for row in times] == near(
        (102.1081, 3.9856596, 3.6895737, 3.5177303, 94.432867, 0.4688, 0.4807),
        (98.59019, 4.0217603, 3.8415368, 3.6583931, 90.726893, 0.4763, 0.4885),
    )
    bandwidth = rows(result, f"SELECT * FROM ClusterCommunicationBandwidth WHERE {TOTAL}")
    assert [bandwidth[0][4:]] == near(
        ("HCCS", 427.596096, 28.570051, 14.9666, 0, 1.162496, 2, 0.294405875)
    )
    assert result.column(
        f"SELECT bandwidth FROM ClusterCommunicationMatrix WHERE {TOTAL}"
    ) == pytest.approx([422.075869, 14.8881616, 15.267845, 427.320772])
    assert rows(result, "SELECT * FROM ComputeOpAllRankStats LIMIT 1") == near(
        ("ForeachAddList", "AI_VECTOR_CORE", 6, 649976, 36201.393, 623392, 625392, 629402)
        + (678998.5, 698074, 3899856)
    )
    assert rows(result, "SELECT * FROM CannApiSum LIMIT 1") == near(
        ("aclrtSynchronizeStreamWithTimeout", 72.9, 176370460, 14, 12597890, 7270, 37370)
        + (2464155, 4380, 83971790, 27837422.9, "0", "1")
    )
    gap = rows(result, "SELECT * FROM FreeAnalysis")[0]
    assert gap[:4] == (0, "1736410576409657.787", "1736410576411996.394", 2338.607)
    # msprof-analyze takes these two in doubles, which are 256 ns apart at this date.
    assert gap[4:6] == pytest.approx((938.24, 2784.768), abs=0.256)
    assert rows(result, "SELECT * FROM CommunicationBottleneck")[0][2:6] == (
        (88750.993, "hcom_allReduce__210_0_1", None, None)
    )
    sizes = {"ClusterCommunicationTime": 10, "ClusterCommunicationBandwidth": 42, "CannApiSum": 57}
    sizes |= {"ClusterCommunicationMatrix": 28, "ComputeOpPerRankStatsByOpName": 312}
    assert {table: result.value(f"SELECT count(*) FROM {table}") for table in sizes} == sizes
    # The links to the six ranks that were not given are in our own table.
    assert result.value("SELECT count(*) FROM communication_matrix WHERE dst_rank IS NULL") == 12


def test_the_recipes_on_text(unspool):
    result = cluster(unspool, real_job("text"), "--timeline", "off")
    times = rows(result, f"SELECT * FROM ClusterCommunicationTime WHERE {TOTAL}")
    assert [row[5:] for row in times] == near(
        (105.991878, 3.6833535, 5.9406187, 5.6157122, 96.367905, 0.6039, 0.6173),
        (100.375285, 3.8596771, 0.1913838, 0.02090041, 96.324225, 0.0054, 0.0472),
    )
    assert result.column(
        f"SELECT round(bandwidth, 4) FROM ClusterCommunicationMatrix WHERE {TOTAL}"
    ) == [419.8179, 15.7599, 15.8557, 428.6377]
    assert result.value("SELECT group_name FROM communication_group_map") == "17522688603477080586"
    late = result.query("SELECT * FROM communication_bottleneck")[0]
    assert late.late_rank == 1 and late.reason.startswith("rank 1 came 5.")
    assert result.column("SELECT verdict FROM freq_analysis") == ["steady"] * 2
    assert result.value("SELECT count(*) FROM module_statistic") == 144

    folder = real_job("text") / "rank0_ascend_pt" / OUTPUT
    with open(folder / "op_statistic.csv", newline="") as file:
        own = {
            (row["OP Type"], row["Core Type"]): 1000 * float(row["Total Time(us)"])
            for row in csv.DictReader(file)
        }
    ours = rows(
        result, "SELECT OpType, TaskType, SumNs FROM ComputeOpPerRankStatsByOpType WHERE Rank = 0"
    )
    assert {row[:2]: row[2] for row in ours} == pytest.approx(own, rel=1e-3)


def test_modules_groups_and_frequencies(unspool, tmp_path):
    modes = "module_statistic,computational_op_masking,freq_analysis,communication_matrix"
    result = cluster(unspool, changed_job(tmp_path / "job", ANNOTATED), "-m", modes)
    assert rows(
        result,
        "SELECT count(*), sum(\"totalKernelDuration(ns)\"), sum(module GLOB '[[]Backward]*')"
        " FROM ModuleStatistic",
    ) == [(144, 11587766, 92)]
    assert rows(result, "SELECT * FROM ModuleStatistic WHERE opName = 'aclnnMm'")[0] == (
        "nn.Module: DistributedDataParallel_0/nn.Module: AlexNet_0/nn.Module: Sequential_1",
        "[Backward]nn.Module: Linear_2",
        "aclnnMm",
        "aclnnMm_MatMulCommon_MemSet, aclnnMm_MatMulCommon_MatMulV2",
        *(33201, 33201, 1, 0),
    )
    masking = rows(result, "SELECT * FROM ComputationalOperatorMaskingLinearity")
    assert [row[1] for row in masking] == ["dp+edp", "dp"] * 2
    assert [masking[3][4:]] == near((98590190, 0.6649574, 94556050, 0.63775))
    assert rows(result, "SELECT * FROM FreeFrequencyRanks") == [(0, "[800, 1800]")]
    assert rows(result, "SELECT * FROM AbnormalFrequencyRanks") == [(1, "[1650, 1800]")]
    assert rows(result, "SELECT rank_set, pg_name FROM CommunicationGroupMapping") == [
        ("(0,1,2,3,4,5,6,7)", "dp")
    ]
    assert result.value("SELECT count(dst_rank) FROM communication_matrix") == 16
    assert result.column("SELECT dp_index FROM ClusterStepTraceTime") == [0, 1]


def test_a_slow_link(unspool, tmp_path):
    result = cluster(unspool, changed_job(tmp_path / "job", OUTLIER), "-m", "slow_link")
    assert rows(result, "SELECT * FROM SlowLinkSum") == near(
        ("hcom_allReduce_2_1024", 40, 1410.15, 1763.42267, 1001, 1005.75, 1011.5, 1016.25, 9000)
        + (56406, 4.3040447, 0, 0)
    )
    assert "three standard deviations" in cluster(unspool, real_job("db"), "-m", "slow_link").stderr


def test_collectives_that_are_only_marks(unspool, tmp_path):
    result = cluster(
        unspool, changed_job(tmp_path / "job", ONLY_MARKS), "-m", "mstx2commop,hccl_sum"
    )
    assert rows(result, "SELECT opName, startNs, endNs, count FROM mstx2commop")[1] == (
        ("HcclAllreduce__210_1_1", 1736410576520386579, 1736410576522566903, 16781312)
    )
    assert result.value("SELECT SumNs FROM HcclAllRankStats") == 200698290


def test_a_job_against_its_baseline(unspool):
    options = "-m", "cluster_time_compare_summary", "--bp", real_job("db"), "--step_id", 50
    row = cluster(unspool, real_job("text"), *options).query(
        "SELECT * FROM ClusterTimeCompareSummary"
    )[0]
    assert (row.computationBase, row.communicationWaitStageTimeBase) == (8903.431, 3522.991)
    assert row.computationDiff == pytest.approx(8873.756 - 8903.431, abs=0.1)


@pytest.mark.parametrize(
    "form, name",
    [("text", "communication.json"), ("text", "kernel_details.csv"), ("db", "analysis.db")],
)
def test_a_damaged_file_costs_only_what_it_adds(unspool, tmp_path, form, name):
    job = copy_job(form, tmp_path / "job")
    (job / "rank0_ascend_pt" / OUTPUT / name).write_bytes(b"\x01\x02 damaged" * 50)
    result = cluster(unspool, job, "-m", "device_time")
    assert f"rank 0 is incomplete (unreadable {name}: 1)" in result.stderr
    assert result.column("SELECT round(compute_ns / 1e6, 1) FROM device_time") == [8.9] * 2


def test_kernel_details_as_a_spreadsheet_saves_them(unspool, tmp_path):
    folder = copy_job("text", tmp_path / "job") / "rank0_ascend_pt"
    sql = "SELECT type, core, shapes, state FROM ascend_task WHERE core IS NOT NULL ORDER BY link"
    clean = unspool.json("query", folder, sql)
    with open(folder / OUTPUT / "kernel_details.csv", "r+", newline="") as file:
        head, *body = csv.reader(file)
        file.seek(0)
        file.truncate()
        file.write("\ufeffKernels\r\n\r\n")
        rounded = [[*row[:8], "1,73641E+15", *row[9:]] for row in body]
        csv.writer(file, delimiter=";").writerows([head, *rounded])
    assert len(clean) == 187 and unspool.json("query", folder, sql) == clean


@pytest.mark.parametrize(
    "new, base", [("text", "text-level0"), ("text-level0", "text"), ("text", "db")]
)
def test_a_rerun_matches_and_passes_the_gate(unspool, new, base):
    sides = [real_job(form) / "rank0_ascend_pt" for form in (new, base)]
    changes = compare(unspool, *sides, "--fail-above", "10%")["changes"]
    sections = "operators", "kernels", "communication", "modules"
    assert all(c["base_count"] == c["new_count"] for c in changes if c["section"] in sections)
    assert {change["section"] for change in changes} >= set(sections)
    assert not [
        c for c in changes if " at 0x" in c["name"] and not c["base_count"] * c["new_count"]
    ]


def test_a_slower_kernel_is_found_by_type_class_and_module(unspool, tmp_path):
    """Linear_0's kernel takes 30 ms more, and all that comes after it moves."""
    moved = "UPDATE {0} SET startNs = startNs + 30000000 * (startNs + 0 > at),"
    moved += " endNs = endNs + 30000000 * (endNs + 0 > at) FROM slowed;"
    job = changed_job(
        tmp_path / "job",
        "CREATE TEMP TABLE slowed AS SELECT min(startNs) AS at FROM TASK JOIN COMPUTE_TASK_INFO"
        " USING (globalTaskId) JOIN STRING_IDS ON id = name WHERE value GLOB '*Addmm_*MatMulV2';"
        + "".join(map(moved.format, ["TASK", "COMMUNICATION_OP"])),
    )
    result = compare(unspool, job, real_job("db"), "--fail-above=10", "--use_kernel_type", status=3)
    failed = {c["section"]: c["name"] for c in result["changes"] if c["regression"]}
    assert failed["modules"] == "DistributedDataParallel_0/AlexNet_0/Sequential_1/Linear_0"
    grown = {
        row["name"]
        for row in result["changes"] + result["overall"]
        if row["new_ns"] - row["base_ns"] == 30_000_000
    }
    assert {"MatMulV2", "kernels: matrix multiplication"} <= grown
    changes = compare(unspool, job, real_job("db"), "--disable_module")["changes"]
    assert "modules" not in {change["section"] for change in changes}


def test_the_advisor_takes_the_whole_job(unspool):
    found = advise(unspool, real_job("text"))
    assert found["dynamic-shapes"]["summary"].startswith("187 of 187 kernels")
    assert [piece["text"].split()[0] for piece in found["environment-variables"]["evidence"]] == [
        "ACLNN_CACHE_LIMIT",
        "HOST_CACHE_CAPACITY",
        "PYTORCH_NPU_ALLOC_CONF",
    ]
    # It has 19 such operators, and msprof-analyze too asks for 20.
    assert not {"operator-compilation", "sync-batchnorm", "slow-rank"} & set(found)
    found = advise(unspool, real_job("db"), "--set", "operator-compilation.min_count=19")
    assert found["operator-compilation"]["cost_ns"] == 27601640
    assert "environment-variables" in found

"""Device time, names across runs, and msprof-analyze's options, on traces whose truth is known."""

import json

import pytest

from support import needs
from support.paths import ROOT
from support.session import MS, US
from support.traces import advise, cluster, compare, kernel, span, training, write_trace


def launched(name, launch_us, start_us, length_us, number):
    link = {"args": {"correlation": number}}
    return [
        span("cudaLaunchKernel", launch_us, 1, "cuda_runtime") | link,
        kernel(name, start_us, length_us) | link,
    ]


def test_a_task_belongs_to_the_step_that_launched_it(unspool, tmp_path):
    events = [span("ProfilerStep#1", 0, 100), span("ProfilerStep#2", 100, 100)]
    events += launched("gemm", 10, 20, 130, 1) + launched("ncclAllReduce", 20, 120, 80, 2)
    events += launched("relu", 30, 210, 10, 3) + launched("gemm", 110, 250, 40, 4)
    events.append(span("Stream Wait Event", 0, 900, "cuda_sync", pid=0, tid=7))
    job = write_trace(tmp_path / "rank0.json", events)
    sql = "SELECT step, compute_ns, communication_ns, overlapped_ns, exposed_ns, free_ns"
    steps = cluster(unspool, job).query(sql + " FROM device_time")
    assert [list(row.values()) for row in steps] == [
        [1, *(us * US for us in (140, 80, 30, 50, 10))],
        [2, 40 * US, 0, 0, 0, 0],
    ]
    sql = "SELECT compute_ns, overlapped_ns, idle_ns FROM cluster_time_summary"
    for options, expected in [([], (180, 30, 40)), (["--step_id", 1], (140, 30, 10))]:
        row = cluster(unspool, job, *options).one(sql)
        assert list(row.values()) == [us * US for us in expected]


def test_gpu_time_is_that_of_holistic_trace_analysis(unspool):
    """Its temporal breakdown and its overlap, at commit f4d0062c."""
    result = cluster(unspool, needs.shared_data("pytorch-ranks"), "-m", "cluster_time_summary")
    assert [
        (row.compute_ns, row.idle_ns, round(100 * row.overlapped_ns / row.communication_ns, 2))
        for row in result.query("SELECT * FROM cluster_time_summary")
    ] == [(210320 * US, 675191 * US, 14.95), (271973 * US, 651136 * US, 19.93)]


def test_modules_of_a_gpu_trace(unspool, tmp_path):
    def flow(phase, time, tid):
        return {"ph": phase, "cat": "fwdbwd", "id": 1, "ts": time, "pid": 100, "tid": tid}

    events = [span("nn.Module: Net_0", 0, 100), span("nn.Module: Linear_0", 10, 20)]
    events += [span("aten::mm", 12, 10, "cpu_op"), *launched("gemm", 15, 500, 7, 1)]
    events += [span("aten::relu", 40, 10, "cpu_op"), *launched("relu", 45, 510, 2, 2)]
    backward = [span("MmBackward0", 200, 10, "cpu_op"), *launched("gemm", 205, 520, 9, 3)]
    events += [e | {"tid": 101} if e["pid"] == 100 else e for e in backward]
    events += [flow("s", 12, 100), flow("f", 200, 101), *launched("adam", 300, 530, 50, 4)]
    result = cluster(unspool, write_trace(tmp_path / "rank0.json", events))
    rows = result.query("SELECT module, operator, total_ns FROM module_statistic")
    assert [tuple(row.values()) for row in rows] == [
        ("Net_0/[Backward]Linear_0", "MmBackward0", 9 * US),
        ("Net_0/Linear_0", "aten::mm", 7 * US),
        ("Net_0", "aten::relu", 2 * US),
    ]


def test_ids_in_names_match_and_numbers_that_tell_things_apart_stay(unspool, tmp_path):
    def run(name, address, first):
        names = [f"<method get of dict at {address}>", f"job {address[2:]}", "conv1", "conv2"]
        names += [f"request {first + i}" for i in range(5)]
        return write_trace(tmp_path / name, [span(n, 100 * i, 90) for i, n in enumerate(names)])

    sides = run("new.json", "0x7fab12c0", 3), run("base.json", "0x55d0e9f8", 1)
    changes = compare(unspool, *sides, "--fail-above", "1%")["changes"]
    assert {c["name"]: (c["base_count"], c["new_count"]) for c in changes} == {
        "<method get of dict at 0x*>": (1, 1),
        "job *": (1, 1),
        "conv1": (1, 1),
        "conv2": (1, 1),
        "request *": (5, 5),
    }


def test_steadily_slower_collectives_fail_the_gate(unspool, tmp_path):
    new, base = (write_trace(tmp_path / f"{us}.json", training(wait_us=us)) for us in (4000, 2000))
    first = compare(unspool, new, base, "--fail-above", "5%", status=3)["changes"][0]
    assert (first["name"], first["regression"]) == ("ncclKernel_AllReduce", True)


def test_the_advisor_names_the_slow_rank_of_a_job(unspool, tmp_path):
    for rank in range(3):
        more = 3000 * (rank == 1)
        events = training(gemm_us=8000 + more, wait_us=4000 - more)
        events += [span("SyncBatchNorm", 10**12 + 9 * i, 5, "cpu_op") for i in range(19 + rank)]
        write_trace(tmp_path / f"job/{rank}.json", events, distributedInfo={"rank": rank})
    found = advise(unspool, "job", "-bp", "job")
    assert found["slow-rank"]["cost_ns"] == 18 * MS
    assert found["slow-rank"]["summary"].startswith("Rank 1 works 18.0 ms longer")
    assert found["sync-batchnorm"]["cost_ns"] == 100 * US
    assert "sync-batchnorm" not in advise(unspool, "job/0.json")


@pytest.mark.parametrize(
    "words, ignored",
    [
        ("advisor all -cv 8.0.0 -tv 2.1.0 -pt pytorch --debug --force -l en", 4),
        ("compare -bp t.json --max_kernel_num 9 --gpu_flow_cat ac2g --debug", 3),
        ("compare -bp t.json --disable_module --use_kernel_type", 0),
        ("cluster --exclude_op_name --parallel_types dp;tp --top_num 3 --rank_id 0", 0),
    ],
)
def test_an_option_is_honoured_or_says_that_it_has_no_effect(unspool, tmp_path, words, ignored):
    write_trace(tmp_path / "t.json", training(), distributedInfo={"rank": 0})
    lines = unspool.run(*words.split(), "-d", "t.json").stderr.splitlines()
    assert len(lines) == ignored and all("has no effect: " in line for line in lines)


@pytest.mark.parametrize(
    "words, key", [("advisor all -bp t.json", "findings"), ("cluster", "slow_rank")]
)
def test_an_agent_gets_one_json_object(unspool, tmp_path, words, key):
    write_trace(tmp_path / "t.json", training(load_us=9000))
    reply = json.loads(unspool.run(*words.split(), "--agent", "-d", "t.json").stdout)
    assert (reply["status"], reply["code"]) == ("success", 0) and reply["message"][key]
    reply = json.loads(unspool.run(*words.split(), "--agent", "-d", "gone", status=1).stdout)
    assert reply["status"] == "error" and "gone" in reply["message"]["err"]


def test_a_shells_name_may_be_capitalised(unspool):
    scripts = {unspool.run("auto-completion", name).stdout for name in ["Bash", "bash"]}
    assert len(scripts) == 1


def test_each_recipe_in_the_manual_runs_or_is_refused_by_name(unspool, tmp_path):
    write_trace(tmp_path / "t.json", training(wait_us=100), distributedInfo={"rank": 0})
    lines = (ROOT / "docs/msprof.md").read_text().splitlines()
    recipes = {
        line.split("`")[1]: "Refused" in line for line in lines if line.startswith("| Recipe |")
    }
    assert len(recipes) == 23
    provided = [name for name, refused in recipes.items() if not refused]
    result = cluster(unspool, "t.json", "-m", ",".join(provided), "--bp", "t.json")
    assert set(result.column("SELECT name FROM sqlite_schema")) == {*provided, "ranks", "problems"}
    for name in set(recipes) - set(provided):
        run = unspool.run("cluster", "-d", "t.json", "-m", name, "--its_own", "1", status=2)
        assert f"{name} is not provided: it" in run.stderr

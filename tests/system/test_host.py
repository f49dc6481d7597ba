"""Host counters, and msprof's tables and files."""

import csv
import os
from pathlib import Path

import pytest

from support.session import MS, SECOND

MIB = 1 << 20


def area(session, name):
    """A rate's sum over time, in its unit times seconds."""
    sql = "SELECT total(1.0 * value * held_ns) FROM counter_step WHERE name = ?"
    return session.value(sql, name) / SECOND


def msprof_csv(session, name):
    [path] = (session.path / "mindstudio_profiler_output").glob(f"{name}_[0-9]*.csv")
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["Device_id"] for row in rows} == {"host"}
    return rows


@pytest.fixture(scope="module")
def loaded(module_unspool, program, disk_path):
    options = ["--type=text", "--host-sys=cpu,mem,disk,network,osrt"]
    return module_unspool.collect(program("host_load"), options=options, cwd=disk_path)


def test_cpu_includes_children_too_brief_to_be_read(loaded):
    used_ns = area(loaded, "target.cpu_pct") / 100 * SECOND
    assert used_ns == pytest.approx(loaded.truth["cpu_ns"], abs=60 * MS)


def test_memory_shows_the_peak_and_the_time_before_it(loaded):
    values = loaded.column("SELECT value FROM counter_step WHERE name = 'target.resident_bytes'")
    assert min(values) < 16 * MIB and 64 * MIB < max(values) < 80 * MIB
    [row] = msprof_csv(loaded, "host_mem_usage")
    assert int(row["Peak Used Memory(KB)"]) == max(values) // 1024
    share = 100 * int(row["Peak Used Memory(KB)"]) / int(row["Total Memory(KB)"])
    assert loaded.value("SELECT max(usage) FROM HOST_MEM_USAGE") == pytest.approx(share, rel=0.01)


def test_disk_traffic_is_the_kernels_own_count(loaded):
    assert not loaded.query("SELECT * FROM losses WHERE what = 'disk_counters'")
    assert loaded.truth["written_bytes"] >= 8 * MIB
    written = area(loaded, "target.write_bytes_per_s")
    assert written == pytest.approx(loaded.truth["written_bytes"], abs=MIB / 8)
    [row] = msprof_csv(loaded, "host_disk_usage")
    peak = loaded.value("SELECT max(writeRate) FROM HOST_DISK_USAGE")
    assert float(row["Peak Disk Write(KB/s)"]) == pytest.approx(peak / 1024, abs=0.01)


def test_network_traffic_holds_at_least_the_apps(loaded):
    assert area(loaded, "network.sent_bytes_per_s") >= 4 * MIB
    assert loaded.value("SELECT max(speed) FROM HOST_NETWORK_USAGE") > MIB
    assert float(msprof_csv(loaded, "host_network_usage")[0]["Peak Used Speed(KB/s)"]) > 1024


def test_msprofs_tables(loaded):
    assert loaded.value("SELECT value FROM META_DATA WHERE name = 'SCHEMA_VERSION'") == "1.2.0"
    assert loaded.value("SELECT hostName FROM HOST_INFO") == os.uname().nodename
    assert loaded.one("SELECT * FROM RANK_DEVICE_MAP") == {"rankId": -1, "deviceId": -1}
    span = loaded.one("SELECT * FROM SESSION_TIME_INFO")
    pid = loaded.value("SELECT pid FROM processes ORDER BY start_ns LIMIT 1")
    sleeps = loaded.query(
        "SELECT globalTid, startNs, endNs FROM OSRT_API JOIN STRING_IDS ON id = name"
        " WHERE value = 'clock_nanosleep' ORDER BY startNs"
    )
    assert [row.globalTid for row in sleeps] == [pid << 32 | pid] * 2
    assert span.startTimeNs < sleeps[0].startNs < sleeps[1].endNs <= span.endTimeNs
    assert sleeps[1].endNs - sleeps[1].startNs >= 500 * MS
    assert 0 < loaded.value("SELECT max(usage) FROM CPU_USAGE") <= 100


def test_msprofs_call_statistics_and_cpu_counts(loaded):
    calls = {row["Name"]: row for row in msprof_csv(loaded, "os_runtime_statistic")}
    assert calls["wait4"]["Count"] == "40"
    sleep = calls["clock_nanosleep"]
    assert 300e3 <= float(sleep["Min(us)"]) < float(sleep["Avg(us)"]) < float(sleep["Max(us)"])
    [row] = msprof_csv(loaded, "host_cpu_usage")
    assert int(row["Total Cpu Numbers"]) >= int(row["Occupied Cpu Numbers"]) >= 1
    assert row["Recommend Cpu Numbers"] == "1"


def test_the_view_narrows_to_a_span(loaded, unspool):
    def peak_mib(*options):
        out = unspool.run("report", loaded, "--view", "host", "--format", "csv", *options).stdout
        [row] = [r for r in csv.DictReader(out.splitlines()) if r["counter"] == "resident memory"]
        return float(row["peak"])

    assert peak_mib("--to", "400ms") < 32 < 64 < peak_mib()


def test_the_frequency_spaces_the_readings(unspool):
    session = unspool.collect("sleep", 1, options=["--host-sys=mem", "--host-sys-usage-freq=5"])
    times = session.column("SELECT timestampNs FROM HOST_MEM_USAGE")
    assert 2 <= len(times) <= 3 + (times[-1] - times[0]) // (200 * MS)
    assert not session.query("SELECT * FROM counters WHERE name LIKE '%cpu%'")


def test_without_counters_the_view_says_how_to_get_them(unspool):
    session = unspool.collect("true")
    result = unspool.run("report", session, "--view", "host")
    assert "--host-sys" in result.stdout + result.stderr
    cores = session.value("SELECT json_array_length(value) FROM session WHERE key = 'cpu_cores'")
    assert cores >= os.cpu_count()


@pytest.mark.parametrize(
    "options, advice",
    [
        (["--host-sys=cpu"], "--host-sys-pid"),
        (["--host-sys-usage=cpu"], "--output"),
        (["--host-sys=gpu", "true"], "cpu"),
        (["--host-sys-usage-freq=51", "true"], "50"),
    ],
)
def test_wrong_usage(unspool, options, advice):
    assert advice in unspool.run(*options, status=125).stderr
    assert not list(unspool.directory.glob("unspool-*"))


@pytest.mark.guest
@pytest.mark.slow
def test_the_machine_without_an_app(unspool):
    spinner = unspool.spawn("sh", "-c", "while :; do :; done")
    options = ["--host-sys-usage=cpu,mem", "--sys-period=2", "--output=out", "--type=text"]
    session = unspool.launch(*options).finish()
    spinner.kill()

    [modes] = msprof_csv(session, "cpu_usage")
    shares = [float(value) for name, value in modes.items() if name.endswith("(%)")]
    assert sum(shares) == pytest.approx(100, abs=15) and float(modes["User(%)"]) > 10
    busiest = msprof_csv(session, "process_cpu_usage")[0]
    assert (int(busiest["PID"]), busiest["Name"]) == (spinner.pid, "sh")
    assert 20 < float(busiest["CPU(%)"]) < 105
    total_kb = Path("/proc/meminfo").read_text().split()[1]
    assert msprof_csv(session, "sys_mem")[0]["Memory Total(kB)"] == total_kb
    [sizes] = [row for row in msprof_csv(session, "process_mem") if row["PID"] == busiest["PID"]]
    assert int(sizes["Size(pages)"]) > int(sizes["Resident(pages)"]) > 0
    assert session.value("SELECT count(DISTINCT cpuId) FROM CPU_USAGE") == os.cpu_count()
    assert "The machine's processes" in unspool.run("report", session, "--view", "host").stdout

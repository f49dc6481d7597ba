"""A script written for msprof runs with only the program's name changed."""

import json
import re
import shutil

import pytest

from support import needs


@pytest.fixture(autouse=True)
def as_root():
    needs.root()


def test_with_no_command_it_collects_and_exports_everything(unspool, program, tmp_path):
    session = unspool.launch(program("spin_sleep"), 20, 5).finish()
    assert session.path.parent == tmp_path
    stamp = r"[A-Z][a-z]{2}-\d\d-\d{4}_\d\d-\d\d-\d\d"
    assert re.fullmatch(f"unspool-spin_sleep-Default_{stamp}", session.path.name)
    assert json.loads((session.path / "session.json").read_text())
    for pattern in ["raw/*", "report.csv", "report.html", "mindstudio_*/msprof_*.json"]:
        assert list(session.path.glob(pattern)), pattern
    assert session.value("SELECT value FROM META_DATA WHERE name = 'SCHEMA_VERSION'") == "1.2.0"


def test_the_type_chooses_what_is_exported_and_a_taken_name_gets_a_suffix(unspool):
    collectors = [unspool.launch(f"--type={kind}", "true") for kind in ["db", "none"]]
    db, none = (collector.finish() for collector in collectors)
    assert db.path != none.path
    assert {path.name for path in none.path.iterdir()} == {"raw", "session.json"}
    assert {path.name for path in db.path.iterdir()} == {"raw", "session.json", db.database.name}
    assert "true" in unspool.run("query", none, "SELECT name FROM processes").stdout


def test_application_is_split_like_shell_words_and_recorded_beside_itself(
    unspool, program, tmp_path
):
    (tmp_path / "bin").mkdir()
    shutil.copy(program("inherited"), tmp_path / "bin")
    application = "--application=bin/inherited describe 'a b' \"c'd\" e\\ f $HOME * `id`"
    environment = "--environment=ONE=1;TWO=a=b c"
    session = unspool.launch("--type=none", application, environment, env={"ONE": 0}).finish()
    arguments = re.findall(r"^argument \[(.*)\]$", session.stdout, re.M)
    assert arguments == ["a b", "c'd", "e f", "$HOME", "*", "`id`"]
    variables = re.findall(r"^environment ((?:ONE|TWO)=.*)$", session.stdout, re.M)
    assert sorted(variables) == ["ONE=1", "TWO=a=b c"]
    assert session.path.parent == tmp_path / "bin"


@pytest.mark.parametrize("options, parent", [([], "work"), (["--output=new/deep"], "new/deep")])
def test_output_outranks_the_ascend_work_path(unspool, tmp_path, options, parent):
    environment = {"ASCEND_WORK_PATH": tmp_path / "work"}
    session = unspool.launch("--type=none", *options, "true", env=environment).finish()
    assert session.path.parent == tmp_path / parent


def test_options_for_ascend_devices_are_accepted_with_one_line(unspool):
    device = ["--ai-core=on", "--task-time=on", "--aic-metrics=PipeUtilization"]
    session = unspool.launch("--type=none", *device, "true").finish()
    [line] = [line for line in session.stderr.splitlines() if "Ascend" in line]
    assert "nothing" in line


def test_host_sys_pid_attaches_for_the_period_and_osrt_counts_calls(unspool, program):
    app = unspool.spawn(program("lifecycle"), "churn").wait_ready()
    options = [f"--host-sys-pid={app.pid}", "--host-sys=osrt", "--sys-period=0.3", "--output=."]
    session = unspool.launch("--type=db", *options).finish()
    assert app.status is None
    assert session.value("SELECT sum(count) FROM syscall_totals WHERE name LIKE 'clone%'") > 0
    assert session.value("SELECT count(*) FROM OSRT_API") > 0


@pytest.fixture
def two_sessions(unspool):
    collectors = [unspool.launch("--type=none", "--output=prof", app) for app in ["true", "pwd"]]
    return [collector.finish().path for collector in collectors]


def names_in(session):
    return {re.sub(r"_\d+", "", path.name) for path in session.rglob("*")} - {"000001.seg"}


def test_export_on_writes_into_a_session_or_all_those_in_a_directory(unspool, two_sessions):
    first, second = two_sessions
    unspool.run("--output", first, "--type", "db", "--export", "on")
    assert names_in(first) - names_in(second) == {"msprof.db"}
    result = unspool.run("--export=on", "--output=prof", "--clear=on", "--summary-format=csv")
    for session in two_sessions:
        assert {"msprof.db", "msprof.json", "report.csv", "report.html"} < names_in(session)
        assert f"Generated data files path: {session}\n" in result.stderr


@pytest.mark.parametrize("action", ["parse", "query", "analyze"])
def test_the_sessions_are_listed_though_one_is_broken(unspool, two_sessions, action):
    broken, sound = sorted(two_sessions)
    (broken / "raw" / "000001.seg").write_text("junk")
    result = unspool.run(f"--{action}=on", "--output=prof", status=1)
    header, row = result.stdout.splitlines()
    assert "Dir Name" in header and sound.name in row and broken.name in result.stderr
    assert "msprof.db" in names_in(sound)


def test_an_offline_form_needs_sessions_and_leaves_an_apps_arguments_alone(unspool):
    assert "--output" in unspool.run("--export=on", status=2).stderr
    assert "not a session" in unspool.run("--export=on", "--output=.", status=1).stderr
    assert unspool.run("--type=none", "echo", "--export=on").stdout == "--export=on\n"


def test_help_names_msprofs_options(unspool):
    text = unspool.run("--help").stdout
    for option in "application output type environment storage-limit delay host-sys".split():
        assert f"--{option}" in text

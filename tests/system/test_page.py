"""Drives report.html in headless Chromium, mostly on a recording that is made by SQL."""

import pytest
from selenium.webdriver import ActionChains, Keys

from support.exports import export
from support.session import MS
from support.process import wait_until
from support.synthetic import EPOCH_NS, make_hostile, synthetic

pytestmark = pytest.mark.slow

# Of the timeline: the width of the threads' names, and the middle of the first thread's row.
GUTTER, FIRST_ROW = 180, 88


@pytest.fixture(scope="module")
def made(module_unspool):
    session = synthetic(module_unspool.directory / "made.db")
    export(module_unspool, session, "made.html")
    return session


@pytest.fixture
def page(browser, made):
    browser.open(made.path.with_suffix(".html"))
    return browser


def point_at(page, part, y=FIRST_ROW):
    """Actions that begin over the timeline, `part` of the way along it; below 0, on a name."""
    canvas = page.find("#timeline-canvas")
    box = page.run(
        "arguments[0].scrollIntoView(); return arguments[0].getBoundingClientRect()", canvas
    )
    actions = ActionChains(page.driver, duration=0)
    x = box["x"] + GUTTER + part * (box["width"] - GUTTER)
    actions.w3c_actions.pointer_action.move_to_location(round(x), round(box["y"] + y))
    return actions


def column(page, number):
    return page.texts(f"#table > * > .table:first-child tbody > tr > :nth-child({number})")


def picture(page):
    return page.run("return document.querySelector('canvas').toDataURL()")


def state_times(session, where="1"):
    rows = session.query(
        f"SELECT state, sum(total_ns) AS ns FROM stack_times WHERE {where} GROUP BY 1"
    )
    return {row.state: row.ns for row in rows}


def test_it_opens_on_the_answer_and_asks_for_nothing(page, made):
    assert page.requests() == [made.path.with_suffix(".html").as_uri()]
    assert page.division() == state_times(made)
    assert "big_lock" in page.find("#findings").text
    assert not page.find("#warnings").is_displayed() and not page.find("#summarised").is_displayed()


def test_zoom_changes_the_view_and_not_the_figures(page):
    whole, division = picture(page), page.division()
    page.find("#zoom-in").click()
    assert page.texts("#view") == ["0.50 s – 1.50 s"]
    wait_until(lambda: picture(page) != whole, "the timeline to be painted")
    assert page.division() == division
    page.find("#zoom-all").click()
    assert page.texts("#view") == ["0.00 s – 2.00 s"]


def test_a_dragged_span_narrows_the_rest(page):
    point_at(page, 0.25).click_and_hold().perform()
    point_at(page, 0.75).release().perform()
    assert sum(page.division().values()) == pytest.approx(4 * 1000 * MS, rel=0.01)
    page.click("#tabs button", "Locks")
    assert column(page, 3)[0].startswith("~13")
    page.click("#tabs button", "Host counters")
    assert float(column(page, 4)[0].rstrip("%")) == pytest.approx(90, abs=1)
    page.find("#clear-selection").click()
    assert float(column(page, 4)[0].rstrip("%")) == 70


def test_a_span_holds_exactly_the_waits_that_are_in_it(page, made):
    page.find("#timeline-canvas").send_keys("++++s")
    start, end = EPOCH_NS + 937_500_000, EPOCH_NS + 1_062_500_000
    rows = made.query(
        "SELECT kind, sum(max(0, min(end_ns, ?) - max(start_ns, ?))) AS ns FROM waits GROUP BY 1",
        end,
        start,
    )
    division = page.division()
    assert {row.kind: row.ns for row in rows}.items() <= division.items()
    assert sum(division.values()) == 4 * (end - start)


def test_short_waits_keep_their_share_of_a_span(browser, unspool, tmp_path):
    shorten = "DELETE FROM off_cpu; UPDATE wait_total SET short_ns = total_ns"
    session = synthetic(tmp_path / "a.db", change=lambda db: db.executescript(shorten))
    browser.open(export(unspool, session, "a.html"))
    browser.find("#timeline-canvas").send_keys("+s")
    where = f"time_ns - {EPOCH_NS} BETWEEN {500 * MS} AND {1500 * MS - 1}"
    assert browser.division() == pytest.approx(state_times(session, where), abs=10)


def test_a_thread_narrows_the_rest(page, made):
    point_at(page, -0.1).click().perform()
    assert page.texts("#chips button") == ["worker-1 (100)"]
    assert page.division() == state_times(made, "tid = 100")
    assert "step_7" not in page.texts(".frame")
    page.click("#table .link", "worker-2")
    assert page.division() == state_times(made, "tid IN (100, 101)")
    assert "step_7" in page.texts(".frame")
    page.click("#tabs button", "Syscalls")
    assert dict(zip(column(page, 1), column(page, 2))) == {"read": "266", "futex": "134"}


def test_a_click_on_a_wait_shows_its_stack_and_its_wakers(page):
    page.find("#timeline-canvas").send_keys("+" * 7, Keys.LEFT * 330)
    point_at(page, 0.05).click().perform()
    assert "Waited 2.00 ms in pthread_mutex_lock on big_lock" in page.find("#detail").text
    assert "woken by worker-2 (101)" in page.find("#detail").text
    assert page.texts(".waiter-stack code") == ["step_0", "stage_0", "main"]
    assert page.texts(".waker-stack code")[0] == "compute"


def test_the_keyboard_reaches_threads_waits_frames_and_tabs(page):
    page.find("#timeline-canvas").send_keys(Keys.DOWN, Keys.ENTER, "n")
    assert page.texts("#chips button") == ["worker-2 (101)"]
    assert "worker-2 (101), at 0" in page.find("#detail").text
    page.find("#timeline-canvas").send_keys(Keys.ESCAPE)
    assert not page.find("#selection").is_displayed()

    page.find(".frame").send_keys(Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert len([name for name in page.texts(".frame") if name.startswith("stage")]) == 1
    page.find("#tabs button").send_keys(Keys.RIGHT)
    assert page.texts("#tabs [aria-selected=true]") == ["Functions"]


def test_the_flame_graph_searches_weighs_zooms_and_turns_over(page, made):
    page.find("#flame-search").send_keys("mutex")
    assert page.texts("#flame-matches") == ["Only runtime or kernel frames match"]
    page.find("#all-frames").click()
    page.find("#flame-search").send_keys(Keys.ESCAPE, "COMPUTE")
    share = 100 * state_times(made)["running"] / (4 * 2000 * MS)
    assert set(page.texts(".frame.match")) == {"compute"}
    assert page.texts("#flame-matches")[0].endswith(f", {share:.1f}%")

    page.click("#flame-weight button", "Waiting")
    assert page.texts("#flame-matches") == ["No match"] and "read" in page.texts(".frame")
    page.click("#flame-weight button", "CPU")
    assert "read" not in page.texts(".frame")

    page.click(".frame", "stage_2")
    assert page.texts(".frame")[:3] == ["all", "main", "stage_2"]
    assert "stage_0" not in page.texts(".frame")
    page.click("#flame-direction button", "Bottom up")
    assert page.texts(".frame")[:2] == ["all", "compute"] and page.texts(".frame")[-1] == "main"


def test_tables_sort_and_show_hot_lines(page, made):
    by_running = made.column("SELECT name FROM threads ORDER BY running_ns DESC")
    assert column(page, 1) == by_running
    page.click("th button", "Running")
    assert column(page, 1) == by_running[::-1]
    page.click("th button", "Thread")
    assert column(page, 1) == ["worker-1", "worker-2", "worker-3", "worker-4"]

    page.click("#tabs button", "Functions")
    page.click("#table .link", "compute")
    running = state_times(made)["running"]
    assert page.texts(".opened tbody td")[:2] == ["work.c:20", f"~{running / 1e9:.2f} s"]


def test_it_has_a_dark_theme_and_fits_a_phone(page):
    background = "return getComputedStyle(document.body).backgroundColor"
    light, drawn = page.run(background), picture(page)
    page.find("#theme").click()
    assert page.run(background) != light and picture(page) != drawn

    phone = {"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = page.run("return document.documentElement.scrollWidth")
    page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width == 380


def test_hostile_text_stays_text_and_losses_lead(browser, unspool, tmp_path):
    session = synthetic(tmp_path / "a.db", change=make_hostile)
    browser.open(export(unspool, session, "a.html"))
    browser.find("#timeline-canvas").send_keys("n")
    for tab in browser.texts("#tabs button"):
        browser.click("#tabs button", tab)
        assert browser.texts("#table td") and not browser.texts("img")
    for part in ["#title", "#warnings", "#detail", "#flame", "#leads"]:
        assert "</script><img src=x onerror=alert(1)>" in browser.texts(part)[0]
    assert browser.find("#warnings").location["y"] < browser.find("#answer").location["y"]


def test_an_empty_run_says_why(browser, unspool):
    browser.open(export(unspool, unspool.collect("true", options=["--delay", "5"]), "a.html"))
    assert "did not run while recording was on" in browser.find("#empty").text
    assert not browser.find("#run").is_displayed()


def test_a_real_run_leads_to_its_lock(browser, unspool, program):
    session = unspool.collect(program("two_locks"), 5, 10000, 0, options=["--type=text"])
    browser.open(session.path / "report.html")
    assert browser.division()["lock"] == state_times(session)["lock"]
    browser.click("#leads span", "Most contended lock")
    assert column(browser, 1)[:2] == ["heavy_lock", "light_lock"]
    for tab in browser.texts("#tabs button"):
        browser.click("#tabs button", tab)


def test_an_imported_trace_shows_its_ranges(browser, unspool, tmp_path):
    events = '[{"ph":"X","name":"load","pid":1,"tid":1,"ts":0,"dur":3000}]'
    (tmp_path / "a.json").write_text(events)
    browser.open(export(unspool, tmp_path / "a.json", "a.html"))
    browser.find("#timeline-canvas").send_keys("n")
    assert "load: 3.00 ms" in browser.find("#detail").text
    assert not browser.find("#flame-card").is_displayed()

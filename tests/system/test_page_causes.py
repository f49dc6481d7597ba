"""The page leads to the cause, in the program's own code, and its address holds the view."""

import re

import pytest
from selenium.webdriver import Keys

from support.exports import export
from support.paths import PROGRAMS
from support.process import wait_until
from support.traces import training, write_trace

pytestmark = pytest.mark.slow

# All that a user can set, as the page shows it.
VIEW = """
const all = (selector, read) => [...document.querySelectorAll(selector)]
    .filter((e) => e.getClientRects().length).map(read);
return {
    texts: all("#chips, #view, #division, #detail, #cause-detail, #flame, #flame-matches, #table",
        (e) => e.textContent),
    zoomed: all(".frame[tabindex='0']", (e) => e.textContent),
    chosen: all("[aria-pressed=true], [aria-selected=true]", (e) => e.textContent),
    fields: all("input", (e) => e.type === "checkbox" ? e.checked : e.value),
    theme: document.documentElement.className,
};
"""


@pytest.fixture(scope="module")
def convoy(module_unspool, program):
    """Eight workers stall on `lock` while the main thread sleeps in rotate_logs."""
    session = module_unspool.collect(program("causes"), "convoy", 8)
    session.page = export(module_unspool, session, "convoy.html")
    return session


def test_the_widest_band_leads_to_the_holders_stack(any_browser, convoy):
    page = any_browser
    page.open(convoy.page)
    assert page.texts(".waiters .party b")[0] == "8 threads of worker"
    assert page.texts(".waiters .party .doing")[0] == "waiting for lock"
    assert "sleeping in" in page.texts(".causes .party .doing")[0]

    bands = page.run(
        "return [...document.querySelectorAll('.band')]"
        ".map(e => [+e.dataset.ns, +/v([^C]+)/.exec(e.getAttribute('d'))[1]])"
    )
    widest_ns, widest = max(bands)
    assert all(width / widest == pytest.approx(ns / widest_ns, abs=1e-6) for ns, width in bands)
    slept = "SELECT sum(total_ns) FROM causes WHERE state = 'lock' AND cause_state = 'sleep'"
    assert widest_ns == pytest.approx(convoy.value(slept), rel=0.01)

    page.find(".band").click()
    assert page.focused() == page.find("#cause-detail") and page.is_in_view(".cause-stack")
    assert page.texts("#cause-detail .waiter-stack code") == ["serve"]
    assert "rotate_logs" in page.texts("#cause-detail .cause-stack code")


def test_a_stall_is_listed_marked_and_explained(browser, convoy):
    browser.open(convoy.page)
    assert len(browser.tab("Stalls")) == convoy.value("SELECT count(*) FROM stalls") >= 8
    marked = browser.run(
        "const canvas = document.querySelector('canvas');"
        "const { data } = canvas.getContext('2d').getImageData(0, 20, canvas.width, 1);"
        "return data.filter((v, i) => i % 4 === 0 && v === 0xc1 && data[i + 1] === 0x12).length"
    )
    assert marked > 100
    browser.find("#stalls .lead").click()
    assert browser.focused() == browser.find("#timeline-canvas")
    assert "Stalled for" in browser.find("#detail").text and browser.is_in_view("#detail b")
    assert "rotate_logs" in browser.texts("#detail .cause-stack code")


def test_a_wait_shows_its_chain_with_the_programs_frames_first(browser, convoy):
    browser.open(convoy.page, "tab=Locks")
    browser.click("#table .link", "lock")
    assert "on lock" in browser.find("#detail b").text and browser.is_in_view("#detail .stack")
    assert browser.texts("#detail .waiter-stack code") == ["serve"]
    assert "rotate_logs" in browser.texts("#detail .cause-stack code")
    browser.find("#detail .step .link").click()
    assert any("mutex_lock" in name for name in browser.texts("#detail .waiter-stack code"))


def test_processes_show_their_command_lines(browser, convoy):
    browser.open(convoy.page)
    assert browser.tab("Processes")[0]["Command"].endswith("convoy 8")


def test_a_python_user_sees_python(browser, unspool):
    session = unspool.collect("/usr/bin/python3", PROGRAMS / "gil_holders.py")
    browser.open(export(unspool, session, "a.html"))
    assert browser.texts("#leads code")[0] == "crunch" and browser.is_in_view("#leads code")
    assert "start_thread" not in browser.texts(".frame")
    assert {"crunch", "heartbeat"} < set(browser.texts(".frame")[:8])

    browser.find("#flame-search").send_keys("gil")
    assert set(browser.texts(".frame.match")) == {"[GIL]"}
    browser.click("#tabs button", "Locks")
    [gil] = [row for row in browser.rows() if row["Lock"] == "GIL"]
    # The graph lacks any short wait that got no stack, so the last digit may differ.
    number, unit = re.match(r"~([\d.]+) (m?s),", browser.texts("#flame-matches")[0]).groups()
    assert float(number) * {"ms": 1e6, "s": 1e9}[unit] == pytest.approx(gil["Total"], rel=0.05)

    browser.click("#leads code", "crunch")
    assert browser.texts("#flame-weight [aria-pressed=true]") == ["CPU"]
    assert browser.focused().text == "crunch" and browser.is_in_view(".frame.match")
    browser.find("#all-frames").click()
    assert "start_thread" in browser.texts(".frame")


def test_a_traces_rows_are_apart_and_lead_to_the_timeline(browser, unspool, tmp_path):
    browser.open(export(unspool, write_trace(tmp_path / "a.json", training(wait_us=9)), "a.html"))
    assert [row["Step"] for row in browser.tab("Steps")] == [f"ProfilerStep#{n}" for n in "123456"]
    assert [row["Kernel"] for row in browser.tab("Kernels")] == ["gemm"]
    assert [row["Operator"] for row in browser.tab("Operators")] == ["aten::mm"]
    browser.click("#table .link", "aten::mm")
    assert browser.texts("#found") == ["6 found"] and browser.is_in_view("#detail b")
    first = browser.find("#detail").text
    browser.focused().send_keys("n")
    assert "aten::mm: 50.0 µs" in browser.find("#detail").text != first


def change_everything(page):
    """Yields after each change, with what the address must then hold."""

    def type_into(selector, *keys):
        page.find(selector).send_keys(*keys)

    type_into("#timeline-canvas", "+")
    yield "zoom="
    type_into("#timeline-canvas", "s")
    yield "span="
    page.click("#table .link", "worker")
    yield "threads="
    page.click("#flame-weight button", "Blocked")
    yield "weight=blocked"
    page.click("#flame-direction button", "Bottom up")
    yield "direction=bottom-up"
    page.find("#all-frames").click()
    yield "runtime=on"
    page.click(".frame", "[lock]")
    yield "frame="
    type_into("#flame-search", "Serve")
    yield "search=Serve"
    page.click("#tabs button", "Functions")
    yield "tab=Functions"
    page.click("th button", "Function")
    yield "sort.Functions=Function"
    type_into("#table input", "lock")
    yield "filter.Functions=lock"
    page.find(".party").click()
    yield "cause="
    type_into("#thread-filter", "work")
    yield "rows=work"
    type_into("#timeline-find", "lock")
    yield "find=lock"
    type_into("#timeline-canvas", "n")
    yield "pick="
    page.find("#show-wake-ups").click()
    yield "wakeups=off"
    page.find("#theme").click()
    yield "theme="


def test_every_state_survives_its_address(any_browser, convoy):
    page = any_browser
    page.open(convoy.page)
    states = [("", page.run(VIEW))]
    for holding in change_everything(page):
        states.append((page.address(holding), page.run(VIEW)))
        assert states[-1][1] != states[-2][1], holding

    page.driver.refresh()
    assert page.run(VIEW) == states[-1][1]
    for address, view in states[-2::-1]:
        page.driver.back()
        assert page.run("return location.hash.slice(1)") == address
        wait_until(lambda: page.run(VIEW) == view, f"Back to restore #{address}")
    for address, view in states[2::6]:
        page.open(convoy.page, address)
        assert page.run(VIEW) == view


def test_an_address_that_changes_just_after_a_click_is_kept(any_browser, convoy):
    """The click's timer is made to fire before the browser tells the page of the change."""
    any_browser.open(convoy.page)
    address = any_browser.driver.execute_async_script(
        "const [done] = arguments, real = setTimeout, timers = [];"
        "window.setTimeout = (timer) => timers.push(timer);"
        "document.body.click();"
        "window.setTimeout = real;"
        "addEventListener('hashchange', () => done([timers.length, location.hash]));"
        "location.hash = 'span=0.1-0.2';"
        "timers.forEach((timer) => timer())"
    )
    assert address == [1, "#span=0.1-0.2"]
    assert any_browser.find("#selection").is_displayed()


def test_a_damaged_address_is_ignored(browser, convoy):
    browser.open(convoy.page)
    view = browser.run(VIEW)
    keys = "span zoom threads pick tab weight direction frame cause theme sort.Threads".split()
    for value in ["9-1", "NaN-%zz", "__proto__"]:
        browser.open(convoy.page, "&".join(f"{key}={value}" for key in keys))
        assert browser.run(VIEW) == view


def test_escape_clears_from_anywhere(browser, convoy):
    browser.open(convoy.page, "tab=Functions")
    view = browser.run(VIEW)
    tid = convoy.value("SELECT min(tid) FROM threads WHERE name = 'worker'")
    for where in ["body", "#flame-search", ".frame"]:
        chosen = f"span=0.1-0.9&threads={tid}&pick={tid}-0&search=e&find=lock&filter.Functions=s"
        browser.open(convoy.page, f"tab=Functions&{chosen}")
        assert browser.run(VIEW) != view
        browser.find(where).send_keys(Keys.ESCAPE)
        assert browser.run(VIEW) == view

"""What all pages share: tables, flame graphs, the theme and the spelling. And the SVG."""

import json
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from support.exports import export
from support.synthetic import HOSTILE, synthetic
from support.traces import cluster, compare, span, training, write_trace

pytestmark = pytest.mark.slow

OPERATORS = 700
LONG_NAME = "ns::Table<std::pair<int, long>, std::allocator<int> >::" * 4 + "look_up(int, long)"
MARKUP = HOSTILE.decode(errors="ignore").partition("\x1b")[0]


def operators(slower_us, only):
    """Operator N takes N + 1 µs and a bit, in a range of its own."""
    names = [f"aten::op{n}" for n in range(OPERATORS)]
    events = [span(name, 1000 * n, n + 1 + slower_us, "cpu_op") for n, name in enumerate(names)]
    return events + [
        span(only, 10**6, 50_000, "cpu_op"),
        span(MARKUP, 2 * 10**6, 9000, "cpu_op"),
    ]


@pytest.fixture(scope="module")
def pages(module_unspool):
    unspool, folder = module_unspool, module_unspool.directory
    made = synthetic(
        folder / "made.db",
        stacks=200,
        threads=40,
        change=lambda db: db.execute("UPDATE frame SET function = ? WHERE id = 105", [LONG_NAME]),
    )
    base = write_trace(folder / "base.json", operators(0, "aten::gone"))
    compare(unspool, write_trace(folder / "new.json", operators(100, "aten::fresh")), base)
    for rank in range(40):
        slow = 3000 * (rank == 17)
        events = training(gemm_us=8000 + slow, wait_us=3500 - slow)
        write_trace(folder / f"job/{rank}.json", events, distributedInfo={"rank": rank})
    cluster(unspool, folder / "job")
    unspool.run("advisor", "all", "-d", made, "-o", "advice")
    return {
        "report": export(unspool, made, "made.html"),
        "svg": export(unspool, made, "made.svg"),
        "advisor": folder / "advice/advisor.html",
        "compare": folder / "diff/compare.html",
        "cluster": folder / "result/cluster_analysis_output/cluster.html",
    }


def check_words(browser):
    headings = "return [...document.querySelectorAll('thead')].map(h => h.innerText.split('\\t'))"
    for titles in browser.run(headings):
        assert len(set(titles)) == len(titles) > 0, titles
    assert not re.search(r"\d us\b", browser.run("return document.body.innerText"))
    assert browser.run("return document.documentElement.scrollWidth") <= 640


@pytest.mark.parametrize("name", ["report", "advisor", "compare", "cluster"])
def test_each_page_is_one_file_in_two_themes_that_fits_640_pixels(browser, pages, name):
    narrow = {"width": 640, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", narrow)
    try:
        browser.open(pages[name])
        assert browser.requests() == [pages[name].as_uri()]
        assert browser.texts(".table td") and not browser.texts("img")
        check_words(browser)
        for tab in browser.driver.find_elements("css selector", "#tabs button"):
            browser.run("arguments[0].click()", tab)
            check_words(browser)
    finally:
        browser.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    card = "return getComputedStyle(document.querySelector('.card')).backgroundColor"
    assert browser.run(card) == "rgb(255, 255, 255)"
    browser.find("#theme").click()
    browser.open(pages[name], browser.address("theme=dark"))
    assert browser.run(card) == "rgb(25, 29, 37)"


def card_of(browser, title):
    """Gives the card with that heading an id, and returns its selector."""
    browser.run(
        "[...document.querySelectorAll('h2')].find(h => h.textContent === arguments[0])"
        ".parentNode.id = 'card'",
        title,
    )
    return "#card"


def test_a_table_holds_all_its_rows_sorts_and_filters(any_browser, pages):
    page = any_browser
    page.open(pages["compare"])
    card = card_of(page, "Operators")
    page.run("document.querySelector('#card').scrollIntoView()")
    rows = page.rows(card, as_shown=True)
    changes = json.loads(pages["compare"].with_suffix(".json").read_text())["changes"]
    assert len(rows) == sum(row["section"] == "operators" for row in changes) > OPERATORS
    assert page.is_in_view(f"{card} th") and page.is_in_view(f"{card} tbody tr:last-child")
    by_name = {row["Name"]: row for row in rows}
    assert (by_name["aten::op99"]["Change"], by_name["aten::op99"]["Change %"]) == (
        "+100 µs",
        "+100%",
    )
    assert by_name["aten::gone"]["Change"] == "-50.0 ms" and MARKUP in by_name

    page.click(f"{card} th button", "Base")
    page.find(f"{card} input").send_keys("OP69")
    names = [f"aten::op{n}" for n in [*range(699, 689, -1), 69]]
    assert [row["Name"] for row in page.rows(card)] == names
    page.open(pages["compare"], page.address("OP69"))
    assert [row["Name"] for row in page.rows(card_of(page, "Operators"))] == names


def test_the_heat_map_sorts_the_slow_rank_first(browser, pages):
    browser.open(pages["cluster"])
    browser.click("nav button", "Slow ranks")
    assert browser.focused().text == "Slow ranks" and browser.is_in_view("h2:focus")
    browser.click(".heat th button", "2")
    rows = browser.rows(".heat")
    assert len(rows) == 40 and rows[0]["Rank"] == "Rank 17"


def test_the_differential_flame_graph_shows_what_changed_and_what_vanished(any_browser, pages):
    page = any_browser
    page.open(pages["compare"])
    assert page.texts(".frame.vanished") == ["aten::gone"]
    assert page.texts(".frame.appeared") == ["aten::fresh"]
    assert {"Vanished", "New", "Shorter"} < set(page.texts(".legend span"))
    page.run("document.querySelector('#flame').scrollIntoView({block: 'center'})")
    ActionChains(page.driver, duration=0).move_to_element(page.find(".vanished.frame")).perform()
    assert page.texts("#tip div")[:2] == ["aten::gone", "-50.0 ms (vanished)"]

    assert "aten::op99" not in page.texts(".frame")
    page.find("#flame-search").send_keys("ATEN::OP99", Keys.ENTER)
    assert page.focused().text == "aten::op99" and page.is_in_view(".frame.match")
    assert page.texts("#flame-matches") == ["+100 µs (+100.0%)"]
    page.find("#flame-reset").click()
    page.focused().send_keys(Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert len(page.texts(".frame")) == 3 and page.find("#flame-reset").is_enabled()


def test_the_differential_flame_graph_folds_runtimes(browser, unspool, tmp_path):
    base, new = (synthetic(tmp_path / f"{cycles}.db", cycles=cycles) for cycles in (100, 200))
    compare(unspool, new, base)
    browser.open(tmp_path / "diff/compare.html")
    assert "compute" in browser.texts(".frame") and "read" not in browser.texts(".frame")
    browser.click("label", " Runtime and kernel frames")
    assert "read" in browser.texts(".frame")


def test_the_svg_works_by_keys_and_keeps_its_labels(any_browser, pages):
    page = any_browser
    page.open(pages["svg"])
    focused = "const [title, rect, text] = document.activeElement.children; return "
    name, label = focused + "title.textContent.split(' (')[0]", focused + "text.textContent"
    width = focused + "+rect.getAttribute('width')"

    def press(*keys):
        ActionChains(page.driver).send_keys(*keys).perform()

    assert not page.find("button").is_enabled()
    press(Keys.TAB, Keys.UP, Keys.RIGHT)
    assert page.run(name) == "worker-10" and page.run(width) < 40
    press(Keys.ENTER)
    assert (page.run(label), page.run(width)) == ("worker-10", 1180)
    page.find("button").click()
    assert page.run(name) == "all" and not page.find("button").is_enabled()

    page.find("input").send_keys("LOOK_UP", Keys.ENTER)
    assert page.run(name) == LONG_NAME and page.run(width) > 30
    press(Keys.ENTER)
    assert page.run(label).endswith("look_up")
    press(Keys.ESCAPE)
    assert page.run(name) == "all" and not page.texts(".match")

"""Headless Chromium or Firefox, with a profile of its own and no use for the network."""

import json
import os
from pathlib import Path
from typing import Any

from selenium.webdriver import Chrome, ChromeOptions, Firefox, FirefoxOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.remote.webelement import WebElement

from support import conda, needs
from support.process import wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1300,1000",
]

FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
}

# A table draws more of its rows as it is scrolled.
READ_TABLE = """
const scroller = document.querySelector(arguments[0]).querySelector(".scroll");
const { tHead, tBodies: [body] } = scroller.firstChild;
for (let drawn = -1; drawn < body.rows.length;) {
    drawn = body.rows.length;
    scroller.scrollTop = scroller.scrollHeight;
    scroller.dispatchEvent(new Event("scroll"));
}
const isExact = (cell) => "value" in cell.dataset && !arguments[1];
const titles = [...tHead.rows[0].cells].map((cell) => cell.textContent);
return [...body.rows].map((row) => Object.fromEntries([...row.cells].map((cell, index) =>
    [titles[index], isExact(cell) ? +cell.dataset.value : cell.textContent])));
"""


def start_chromium() -> Any:
    options: Any = ChromeOptions()
    options.binary_location = needs.command("chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return Chrome(service=Service(needs.command("chromedriver")), options=options)


def start_firefox() -> Any:
    options: Any = FirefoxOptions()
    options.binary_location = needs.command("firefox-esr")
    for flag in ["--headless", "--width=1300", "--height=1000"]:
        options.add_argument(flag)
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    driver = str(conda.installed("geckodriver") / "geckodriver")  # Debian has none.
    return Firefox(service=FirefoxService(driver, log_path=os.devnull), options=options)


class Browser:
    def __init__(self, name: str = "chromium") -> None:
        self.has_logs = name == "chromium"
        self.driver: Any = start_chromium() if name == "chromium" else start_firefox()

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def open(self, path: Path, address: str = "") -> None:
        """Loads the page afresh, and forgets the logs so far."""
        self.driver.get("about:blank")
        if self.has_logs:
            self.errors()
            self.requests()
        self.driver.get(path.as_uri() + (address and f"#{address}"))
        if not self.has_logs:
            self.run("window.errors = []; addEventListener('error', e => errors.push(e.message))")

    def go(self, address: str) -> None:
        """Changes the address of the open page, as a user may."""
        self.driver.execute_async_script(
            "const [address, done] = arguments, before = location.href;"
            "addEventListener('hashchange', () => done(), {once: true});"
            "location.hash = address; if (location.href === before) done()",
            address,
        )

    def address(self, holding: str) -> str:
        """The address, once it has caught up with the input and holds this."""
        wait_until(lambda: holding in self.run("return location.hash"), f"{holding} in the address")
        return str(self.run("return location.hash.slice(1)"))

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def find(self, selector: str) -> WebElement:
        element: WebElement = self.driver.find_element("css selector", selector)
        return element

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return list(self.run(script, selector))

    def click(self, selector: str, text: str) -> None:
        self.run(
            "const found = [...document.querySelectorAll(arguments[0])]"
            ".find(e => e.textContent === arguments[1]);"
            "found.scrollIntoView({block: 'center'}); return found",
            selector,
            text,
        ).click()

    def rows(self, within: str = "#table", as_shown: bool = False) -> list[dict[str, Any]]:
        """All rows of the first table there, by column. Numbers are exact, unless `as_shown`."""
        return list(self.run(READ_TABLE, within, as_shown))

    def tab(self, title: str) -> list[dict[str, Any]]:
        """Opens a tab of report.html, and gives its rows; none if there is no such tab."""
        found = self.run(
            "const tabs = [...document.querySelectorAll('#tabs button')];"
            "const tab = tabs.find(e => e.textContent === arguments[0]);"
            "tab?.click(); return !!tab",
            title,
        )
        return self.rows() if found and self.texts("#table .scroll") else []

    def is_in_view(self, selector: str) -> bool:
        """Whether the middle of the first such element is what shows there."""
        return bool(
            self.run(
                "const element = document.querySelector(arguments[0]);"
                "const { x, y, width, height } = element.getBoundingClientRect();"
                "return element.contains(document.elementFromPoint(x + width / 2, y + height / 2))",
                selector,
            )
        )

    def focused(self) -> WebElement:
        element: WebElement = self.driver.switch_to.active_element
        return element

    def errors(self) -> list[str]:
        """What reached the console since the last call."""
        if not self.has_logs:
            return list(self.run("return (window.errors || []).splice(0)"))
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self) -> list[str]:
        """The addresses that were asked for since the last call."""
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return [event["params"]["request"]["url"] for event in sent]

    def division(self) -> dict[str, int]:
        """The nanoseconds that report.html shows for each group of states."""
        rows = "[...document.querySelectorAll('#division tr')]"
        return dict(self.run(f"return {rows}.map(r => [r.dataset.group, +r.dataset.ns])"))

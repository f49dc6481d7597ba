"""Headless Chromium, with a profile of its own and no use for the network."""

import json
import os
from pathlib import Path
from typing import Any

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.webelement import WebElement

from support import needs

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


class Browser:
    def __init__(self) -> None:
        options: Any = ChromeOptions()
        options.binary_location = needs.command("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver: Any = Chrome(service=Service(needs.command("chromedriver")), options=options)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def open(self, path: Path) -> None:
        """Forgets the logs so far."""
        self.errors()
        self.requests()
        self.driver.get(path.as_uri())

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def find(self, selector: str) -> WebElement:
        element: WebElement = self.driver.find_element("css selector", selector)
        return element

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return list(self.run(script, selector))

    def errors(self) -> list[str]:
        """What reached the console since the last call."""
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

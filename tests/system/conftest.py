"""Fixtures and rules for all system tests. docs/testing.md explains them."""

import os
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from support import needs, programs
from support.paths import BUILD, IN_GUEST
from support.product import Unspool


@pytest.fixture(scope="session")
def program():
    return programs.program


@pytest.fixture
def unspool(tmp_path):
    with Unspool(tmp_path) as runner:
        yield runner


@pytest.fixture(scope="module")
def module_unspool(tmp_path_factory):
    """For a recording that the tests of one file share."""
    with Unspool(tmp_path_factory.mktemp("module")) as runner:
        yield runner


def make_public_path():
    """Like tmp_path, but other users can reach it."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


public_path = pytest.fixture(make_public_path, name="public_path")
module_public_path = pytest.fixture(make_public_path, name="module_public_path", scope="module")


@pytest.fixture(scope="module")
def disk_path():
    """A directory on a disk. Debian 13 keeps /tmp in memory."""
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        yield Path(name)


def pytest_configure():
    # These would change where sessions go, who owns them, or what they hold.
    for name in ["ASCEND_WORK_PATH", "DEBUGINFOD_URLS", "SUDO_USER", "SUDO_UID", "SUDO_GID"]:
        os.environ.pop(name, None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("guest") and not IN_GUEST:
        pytest.fail("must not run outside a guest")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        if needs.NO_SHARED_DATA not in str(report.longrepr):
            report.outcome = "failed"
            report.longrepr = f"no test may skip in CI: {report.longrepr}"


@pytest.fixture(scope="module")
def browsers():
    """Gives a browser by name. Each starts when first asked for, and ends with the file's tests."""
    from support.browser import Browser  # The guests' runs need no Selenium.

    with ExitStack() as started:
        yield cache(lambda name: started.enter_context(Browser(name)))


@pytest.fixture
def browser(browsers):
    yield browsers("chromium")
    assert browsers("chromium").errors() == []


@pytest.fixture(params=["chromium", "firefox"])
def any_browser(request, browsers):
    yield browsers(request.param)
    assert browsers(request.param).errors() == []

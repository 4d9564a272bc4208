import os
import shutil

import pytest

from tests.web.support import Panel


@pytest.fixture
def start_panel(project, memory):
    memory.config_set("timer.enabled", False)
    started = []

    def start(*options, cwd=project, env=None):
        started.append(Panel(cwd, options or ("--no-browser",), env or {}))
        return started[-1]

    yield start
    for panel in started:
        assert "Traceback" not in panel.stop()


@pytest.fixture
def panel(start_panel):
    return start_panel()


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other tests cannot share
def chromium(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium on PATH")
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.environ["PATH"]}
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, env=env)


@pytest.fixture
def page(chromium, panel):
    """A tab in which any console error fails the test."""
    with chromium.new_context(base_url=panel.url, viewport={"width": 1200, "height": 800}) as context:
        tab, errors = context.new_page(), []
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("pageerror", errors.append)
        yield tab
    assert errors == []

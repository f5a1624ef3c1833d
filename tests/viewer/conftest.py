import os
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from holdover.viewer.server import Viewer
from plugin_core.home import Home
from tests.support.environment import clean_environment

IN_CI = os.environ.get("CI") == "true"  # Read now: each test clears the environment.
PATIENCE_MS = 90_000


@pytest.fixture
def viewer(holdover):
    holdover.configure('model = "none"\n')
    server = Viewer(Home(holdover.root), str(holdover.project))
    thread = threading.Thread(target=server.run, args=([server.listener],), daemon=True)
    thread.start()
    yield server
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """For one module only: while Playwright runs, no other event loop can start in this thread."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if IN_CI else pytest.skip)("The viewer's browser tests need `chromium` on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, env=clean_environment(tmp_path_factory.mktemp("home"))
        )


@pytest.fixture
def page(browser, viewer):
    """Fails its test on a script error, a breach of the content policy, or a request that leaks."""
    problems = []

    def check_request(request):
        if not request.url.startswith(viewer.origin) or viewer.token in request.headers.get("referer", ""):
            problems.append(request.url)

    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        page.on("request", check_request)
        yield page
    assert problems == []

import os
import shutil
import threading
from contextlib import contextmanager
from unittest import mock

import pytest
from playwright.sync_api import expect, sync_playwright

from holdover.viewer.server import Viewer
from plugin_core.home import Home
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from tests.support.environment import clean_environment
from tests.support.product import Holdover
from tests.viewer import made_up

IN_CI = os.environ.get("CI") == "true"  # Read now: each test clears the environment.
PATIENCE_MS = 90_000


@contextmanager
def serving(product):
    server = Viewer(Home(product.root), str(product.project))
    thread = threading.Thread(target=server.run, args=([server.listener],), daemon=True)
    thread.start()
    yield server
    server.should_exit = True
    thread.join()


@pytest.fixture
def viewer(holdover):
    """On an empty store."""
    holdover.configure('model = "none"\n')
    with serving(holdover) as server:
        yield server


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


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    """The product on the made-up store, with the real model, and with its `store` and `viewer`."""
    product = Holdover(tmp_path_factory.mktemp("shared"))
    try:
        with mock.patch.dict(os.environ, product.env, clear=True):  # The worker inherits it.
            product.store = Store(Home(product.root), Settings())
            made_up.fill(product.store)
            product.settle()
        with serving(product) as product.viewer:
            yield product
    finally:
        product.stop()


@pytest.fixture(scope="module")
def watched_tab(browser):
    """A tab, and a list of its script errors, breaches of the content policy, and requests that leak."""
    problems = []

    def check_request(request):
        if not request.url.startswith("http://127.0.0.1:") or "=" in request.headers.get("referer", ""):
            problems.append(request.url)

    with browser.new_context(timezone_id="Pacific/Auckland", locale="en-GB") as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
        context.on("request", check_request)
        yield context.new_page(), problems


@pytest.fixture
def tab(watched_tab):
    tab, problems = watched_tab
    problems.clear()
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    assert problems == []


@pytest.fixture
def page(tab, shared):
    """The tab, on the shared store and on a page that lists nothing."""
    if not tab.url.startswith(f"{shared.viewer.origin}/"):
        tab.goto(shared.viewer.link)
        tab.wait_for_selector("#content[aria-busy=false]")
    tab.goto(f"{shared.viewer.origin}/#/nowhere")
    tab.wait_for_selector("#content[data-view=nowhere][aria-busy=false]")
    return tab

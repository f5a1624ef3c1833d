"""Each host that `resume` can open starts its session in a way that takes the thread up."""

import pytest

from plugin_core.home import Home
from plugin_core.lifecycle.launches import launching
from tests.hosts.conftest import DRIVERS
from tests.hosts.rig.gemini import Gemini


@pytest.mark.parametrize("label", [*DRIVERS, "gemini"])
def test_the_session_that_was_opened_for_a_thread_gets_it(label, open_host, holdover, project, monkeypatch):
    monkeypatch.setitem(DRIVERS, "gemini", Gemini)
    host = open_host(label)
    holdover.env |= host.env
    holdover.configure('model = "none"')
    holdover.run("install", host.name, "--no-import")
    host.finish_install()
    thread = holdover.ask("remember", text="Next: the refunds table.", kind="thread", title="ledger")["id"]
    holdover.settle()

    with launching(Home(holdover.root), host.name, str(project), thread):
        host.start_session(project)
        assert host.ask("Hello.").count("This session continues a thread") == 1
    assert len(holdover.ask("list_threads")["threads"][0]["sessions"]) == 1
    assert holdover.faults() == []

"""After a server has failed one hook, the next ones do not ask it, whichever process they run in."""

import time
from dataclasses import replace

import pytest

from holdover.remote.client.outbox import Outbox
from holdover.remote.client.relay import Relay
from plugin_core.calls.call import Call
from plugin_core.events import Prompt, Session
from plugin_core.home import Home
from plugin_core.lifecycle.observing import Hook
from plugin_core.projects import Project
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from tests.support.conversation import Conversation
from tests.support.dripping import dripping
from tests.support.processes import eventually
from tests.support.web import Answer, serving

WELL, UNWELL = Answer({"text": "A memory."}), Answer("Bad gateway", 502)


class Client:
    """Each call makes its objects anew, as a new process would."""

    def __init__(self, home, site):
        self.home, self.site, self.settings = home, site, Settings(server=site.url, token="any")

    def relay(self):
        return Relay(Outbox(Store(Home(self.home / ".holdover"), self.settings), self.settings), self.settings)

    def prompt_reaches_server(self):
        before = len(self.site.requests)
        prompt = Prompt(Session("codex", "s1", str(self.home)), "What about the deploy?")
        self.relay().answer(Hook([prompt], Project("shop"), True, True), self.settings, lambda write: write(), None)
        return len(self.site.requests) > before


@pytest.fixture
def client(home):
    with serving() as site:
        site.routes = {"/moments": UNWELL, "/health": UNWELL}
        yield Client(home, site)


@pytest.fixture
def pass_time(monkeypatch):
    def pass_time(seconds):
        earlier = time.time
        monkeypatch.setattr(time, "time", lambda: earlier() + seconds)

    return pass_time


def test_a_dripping_server_is_asked_once_even_by_a_new_worker_and_nothing_is_lost(holdover):
    with dripping() as server:
        holdover.configure(f'server = "{server.url}"\ntoken = "any"\n')
        holdover.ask("where")
        chat = Conversation(holdover)
        assert chat.ask("What about the deploy?") == "" and server.hung_up.wait(20)
        holdover.stop()
        chat.exchange("Said while it dripped.")
        assert chat.ask("And the rollback?") == chat.start() == ""
        assert server.paths.count("/moments") == 1
        assert eventually(lambda: "/captures" in server.paths)
        holdover.stop()
    assert any(b"while it dripped" in path.read_bytes() for path in holdover.root.glob("outbox/*/*.json"))


@pytest.mark.parametrize("answer", [UNWELL, Answer({"error": "Broken."}, 500), Answer("Sign in"), Answer({})])
def test_each_kind_of_failure(client, answer):
    client.site.routes["/moments"] = answer
    assert client.prompt_reaches_server() and not client.prompt_reaches_server()


def test_it_doubles_until_the_server_answers(client, pass_time):
    reached = []
    for seconds, answer in ((0, UNWELL), (21, UNWELL), (21, WELL), (21, WELL), (0, UNWELL), (21, WELL)):
        pass_time(seconds)
        client.site.routes["/moments"] = answer
        reached.append(client.prompt_reaches_server())
    assert reached == [True, True, False, True, True, True]


def test_the_worker_and_not_a_prompt_finds_out_that_it_still_fails(client, pass_time):
    client.prompt_reaches_server()
    for _ in range(3):
        pass_time(12)
        client.relay().check_before_hooks_return(client.settings)
        assert not client.prompt_reaches_server()
    client.site.routes["/health"] = Answer({"person": "alice"})
    pass_time(12)
    client.relay().check_before_hooks_return(client.settings)
    pass_time(12)
    assert client.prompt_reaches_server()


def test_a_command_that_gets_through_ends_it(client):
    client.prompt_reaches_server()
    client.site.routes["/operations/stats"] = Answer({})
    relay = client.relay()
    relay.operate(Call(Runtime(relay.outbox.store, client.settings), client.settings, str(client.home)), "stats", {})
    assert client.prompt_reaches_server()


def test_it_holds_neither_for_another_server_nor_after_the_clock_is_set_back(client, pass_time):
    client.prompt_reaches_server()
    pass_time(-3600)
    assert client.prompt_reaches_server()
    client.settings = replace(client.settings, server=f"{client.site.url}/other")
    assert client.prompt_reaches_server()

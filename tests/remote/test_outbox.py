"""What the client does with each kind of answer, from the server or from whatever stands in front of it."""

import json

import httpx
import pytest

from holdover.remote.client import connection
from holdover.remote.client.outbox import Outbox
from holdover.remote.client.relay import Relay
from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.records import Message
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings
from plugin_core.store.store import Store

SETTINGS = Settings(server="http://127.0.0.1", token="any")


def stored():
    return httpx.Response(200, json={"added": 1})


@pytest.fixture
def outbox(tmp_path):
    outbox = Outbox(Store(Home(tmp_path / "client"), SETTINGS), SETTINGS)
    for text in ("One.", "Two."):
        outbox.add_messages([Message(text, "shop", "codex", "s1", "user", text, 1e9)])
    return outbox


@pytest.fixture
def answering(monkeypatch):
    """Takes the answers to give in turn, and returns the list that the requests will be put in."""

    def answering(*answers):
        requests = []

        def answer(request):
            requests.append(request)
            return answers[len(requests) - 1]

        client = httpx.AsyncClient(base_url=SETTINGS.server, transport=httpx.MockTransport(answer))
        monkeypatch.setattr(connection, "_client", lambda _: client)
        return requests

    return answering


@pytest.mark.parametrize(
    ("status", "text"),
    [(200, "{}"), (200, "[]"), (200, "Sign in"), (400, "Plain HTTP on a TLS port"), (500, '{"error": "Not now."}')],
)
def test_a_capture_waits_until_the_server_says_that_it_has_it(status, text, outbox, answering):
    answering(httpx.Response(status, text=text))
    with pytest.raises(HoldoverError):
        outbox.drain(SETTINGS)
    assert (len(outbox.waiting()), outbox.refused()) == (2, [])


@pytest.mark.parametrize(("status", "text"), [(400, '{"error": "Malformed."}'), (413, "Too large")])
def test_what_follows_a_refused_capture_is_sent_before_a_forget(status, text, outbox, answering, tmp_path):
    requests = answering(httpx.Response(status, text=text), stored(), httpx.Response(200, json={"bans": []}))
    Relay(outbox, SETTINGS).operate(
        Call(Runtime(outbox.store, SETTINGS), SETTINGS, str(tmp_path)), "forget", {"session": "another"}
    )
    assert [each.url.path for each in requests] == ["/captures", "/captures", "/operations/forget"]
    assert (outbox.waiting(), len(outbox.refused())) == ([], 1)


def test_the_queue_waits_out_the_rate_limit_and_a_hook_does_not(outbox, answering, monkeypatch):
    def throttled():
        return httpx.Response(429, json={"error": "Too many requests."})

    pauses = []
    monkeypatch.setattr(connection.time, "sleep", pauses.append)
    answering(throttled(), stored(), throttled(), stored())
    with pytest.raises(HoldoverError, match="Too many"):
        connection.send(SETTINGS, "/moments", b"{}", 2.0)
    assert pauses == []
    outbox.drain(SETTINGS)
    assert outbox.waiting() == []


def test_a_project_given_as_an_address_travels_without_its_password(outbox, answering, tmp_path):
    requests = answering(httpx.Response(200, json={}))
    call = Call(Runtime(outbox.store, SETTINGS), SETTINGS, str(tmp_path))
    Relay(outbox, SETTINGS).operate(call, "browse", {"project": "https://me:marzipan@example.com/acme/shop.git"})
    assert json.loads(requests[0].content)["arguments"] == {"project": "example.com/acme/shop"}


@pytest.mark.parametrize(
    ("table", "sent"), [("", []), ('[projects."shop"]', ["blog"]), ('[projects."~/clients"]', ["shop", "shop"])]
)
def test_what_was_queued_waits_until_a_pause_is_over(table, sent, outbox, answering, home):
    outbox.add_messages([Message("m", "blog", "codex", "s2", "user", "Three.", 1e9, cwd=str(home / "clients" / "a"))])
    requests = answering(stored(), stored(), stored())
    outbox.store.home.config.write_text(f"{table}\ncapture = false")
    outbox.drain(SETTINGS)
    assert [json.loads(each.content)["messages"][0]["project"] for each in requests] == sent
    outbox.store.home.config.write_text("")
    outbox.drain(SETTINGS)
    assert (len(requests), outbox.waiting()) == (3, [])

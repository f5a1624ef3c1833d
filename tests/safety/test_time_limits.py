"""Each network time limit ends an exchange with a peer that is still sending."""

import time

import pytest

from holdover.remote.client.connection import send
from plugin_core.errors import HoldoverError
from plugin_core.network import llm_services
from plugin_core.network.fetch import fetch
from plugin_core.search.models.services import EndpointEmbedder
from plugin_core.settings import Settings
from tests.support.dripping import WAYS, dripping
from tests.support.readers import ask_service
from tests.support.web import Answer, serving


@pytest.fixture(params=WAYS)
def drip(request):
    with dripping(request.param) as server:
        yield server
        assert not server.paths or server.hung_up.wait(20), "the connection was left open"


def test_the_server(drip):
    with pytest.raises(HoldoverError, match="in time"):
        send(Settings(server=drip.url, token="any"), "/moments", b"{}", 0.5)


def test_a_page(drip):
    with pytest.raises(HoldoverError, match="too long"):
        fetch(drip.url, None, seconds=0.5)


def test_an_embedding_service_which_is_then_left_alone(drip):
    embedder = EndpointEmbedder(Settings(model="openai:tiny", model_url=drip.url), {})
    for cause in ("in time", "a moment ago"):
        with pytest.raises(HoldoverError, match=cause):
            embedder.query("anything")
    assert len(drip.paths) == 1


def test_a_language_model_with_its_retries(drip, tmp_path, monkeypatch):
    monkeypatch.setattr(llm_services, "_SECONDS", 0.1)
    with pytest.raises(HoldoverError, match="in time"):
        ask_service(tmp_path, llm="openai:tiny", llm_url=drip.url)
    assert len(drip.paths) <= 1


def test_redirects_share_one_limit():
    def slow_redirect(_):
        time.sleep(0.4)
        return Answer(status=302, headers={"location": "/"})

    with serving() as site, pytest.raises(HoldoverError, match="too long"):
        site.routes["/"] = slow_redirect
        fetch(site.url, None, seconds=1)


def test_a_pause_that_would_pass_the_limit_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(llm_services, "_SECONDS", 6)
    with serving() as site, pytest.raises(HoldoverError, match="429"):
        site.routes["/chat/completions"] = Answer(status=429, headers={"Retry-After": "40"})
        ask_service(tmp_path, llm="openai:tiny", llm_url=site.url)
    assert len(site.requests) == 1


def test_the_model_hub(holdover):
    (holdover.root / "models").unlink()
    with dripping() as hub:
        done = holdover.run("install", "claude-code", "--no-import", env={"HF_ENDPOINT": hub.url, "NO_PROXY": "*"})
    assert "the hub did not answer in time" in done.stdout

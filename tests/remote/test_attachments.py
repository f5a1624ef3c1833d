"""A server's signed links to attachments."""

import base64
import re

import httpx

from holdover.remote.server import signed_links, tokens
from plugin_core.home import Home
from tests.support.agent import over_stdio

LARGE = b"\x89PNG" + bytes(2**21)


def attach(person, name, data):
    note = person.ask("remember", text=f"About {name}.")["id"]
    return person.ask("attach", id=note, name=name, base64=base64.b64encode(data).decode())["attachments"][0]


def status_of(link):
    return httpx.get(link, trust_env=False, timeout=60).status_code


def test_a_link_fetches_one_file_until_it_expires_or_its_token_goes(server, alice, bob, monkeypatch):
    large, small = attach(alice, "plan étage.png", LARGE), attach(alice, "hosts.txt", b"db1")
    inline, linked = (alice.ask("read_attachment", id=name) for name in (small, large))
    assert (inline["text"], inline["file"], linked["base64"]) == ("db1", "", None) and "link" not in inline
    link = linked["link"]
    fetched = httpx.get(link, trust_env=False, timeout=60)
    assert fetched.content == LARGE and fetched.headers["content-disposition"].startswith("attachment")
    assert alice.token not in link

    path, query = link.split("?")
    for altered in (path, f"{server.url}/{small}?{query}", link.replace("expires=", "expires=9"), link + "é"):
        assert status_of(altered) == 403
    assert status_of(f"{server.url}/health?{query}") == 401
    assert status_of(server.url + signed_links.signed(large, bob.token)) == 404
    monkeypatch.setattr(signed_links, "LIFE_SECONDS", -1)
    assert status_of(server.url + signed_links.signed(large, alice.token)) == 403
    tokens.revoke(Home(server.owner.root), alice.name)
    assert status_of(link) == 403


def test_an_agent_on_a_client_gets_the_link_and_can_delete_the_file(alice, holdover):
    holdover.configure(alice.config)
    name = attach(alice, "scan.png", LARGE)
    with over_stdio(holdover) as agent:
        [link] = re.findall(r"http\S+", agent.call("read", id=name))
        assert status_of(link) == 200
        agent.call("forget", ids=[name])
    assert status_of(link) == 404

"""A real host that has only a server's address and a token, and servers on a real object store."""

import pytest

from benchmarks import seaweed
from tests.hosts.rig.isolation import require_only_loopback
from tests.support.processes import eventually
from tests.support.product import Holdover
from tests.support.serving import Server
from tests.support.sharing import check_two_servers

QUESTION = "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?"
ANSWER = "The export times out because it loads every row at once. Stream it in batches of 750 rows, never more."
REWORDED = "our overnight warehouse export job hit its timeout again, how do I fix it"


@pytest.fixture
def server(tmp_path):
    (tmp_path / "owner").mkdir()
    running = Server(Holdover(tmp_path / "owner"))
    yield running
    running.kill()


@pytest.mark.parametrize("host", ["claude-code", "codex"], indirect=True)
def test_a_host_remembers_through_a_server(host, holdover, project, server):
    alice, bob = server.admit("alice"), server.admit("bob")
    holdover.env |= host.env
    holdover.configure(alice.config)
    holdover.run("install", host.name, "--no-import")
    host.finish_install()

    def converse(prompt, reply):
        host.model.reply(reply)
        return host.ask(prompt)

    def await_capture(text):
        eventually(lambda: text in alice.found(text, all_projects=True))
        alice.settle()

    def in_a_new_session(prompt):
        host.start_session(project)
        return host.ask(prompt).text

    # The later session is about something else, so that the brief does not give the answer away.
    for prompt, reply in ((QUESTION, ANSWER), ("Rename the logo file.", "The logo is now called brand.svg.")):
        host.start_session(project)
        converse(prompt, reply)
        await_capture(reply)
    recalled = in_a_new_session(REWORDED)
    assert "750 rows" in recalled and "brand.svg" in recalled
    host.script_tool("remember", {"text": "Staging sits behind the teal VPN.", "pin": True})
    assert "Saved as n" in host.ask("Please keep that.").new_text

    server.kill()
    converse("Which port does the cache use?", "The cache listens on 6390.")
    assert not [fault for fault in holdover.faults() if "deadline" in fault or "stuck" in fault]
    server.start()
    await_capture("The cache listens on 6390.")
    assert holdover.messages() == []

    server.owner.run("token", "revoke", "alice")
    for token in (bob.token, alice.token, "wrong", ""):
        holdover.configure(alice.config.replace(alice.token, token))
        assert "<holdover-memory>" not in in_a_new_session(REWORDED)


@pytest.mark.skipif(not seaweed.program(), reason=seaweed.MISSING)
def test_two_servers_answer_from_an_object_store(holdover, tmp_path):
    require_only_loopback()
    with seaweed.object_store(tmp_path / "store") as environment:
        check_two_servers(holdover, environment)
        assert not list(holdover.root.rglob("*.lance")), "no table is on the local disk"

    refused = holdover.run("serve", "--port", "0", env=environment, check=False)
    assert refused.returncode == 1 and "The index cannot be opened" in refused.stderr

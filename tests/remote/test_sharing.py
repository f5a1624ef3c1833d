"""Two server processes on one index on disk. The same on an object store is among the tests of real hosts."""

import os
import signal

import pytest

from tests.support.serving import Server
from tests.support.sharing import check_two_servers


def test_two_servers_answer_while_one_writes(holdover):
    check_two_servers(holdover)


@pytest.mark.skipif(os.name == "nt", reason="stops a process")
def test_settling_waits_only_for_what_a_person_had_when_it_began(holdover):
    writer, follower = (Server(holdover) for _ in range(2))
    try:
        alice, bob = follower.admit(), follower.admit()
        alice.say("Hello.")
        alice.settle()
        before = alice.ask("settle")
        assert before["newest"] == alice.ask("browse")["items"][0]["id"]
        os.kill(writer.process.pid, signal.SIGSTOP)  # From here on, nothing is embedded.

        bob.say("One.", "Two.")
        assert not bob.ask("settle", through=before["newest"])["settled"]
        assert alice.ask("settle") == before, "she is not held up, and learns nothing of him"
        alice.say("Later.", session="s2")
        assert not alice.ask("settle")["settled"]
        assert alice.ask("settle", through=before["newest"])["settled"]
    finally:
        writer.kill()
        follower.kill()


def test_a_server_whose_catalog_was_replaced_says_so(holdover):
    server = Server(holdover, {"HOLDOVER_MODEL": "none"})
    try:
        (holdover.root / "server" / "index" / "catalog.db").unlink()
        assert "must restart it" in server.admit().attempt("browse").text
    finally:
        server.kill()

"""Two server processes on one index on disk. The same on an object store is among the tests of real hosts."""

from tests.support.serving import Server
from tests.support.sharing import check_two_servers


def test_two_servers_answer_while_one_writes(holdover):
    check_two_servers(holdover)


def test_a_server_whose_catalog_was_replaced_says_so(holdover):
    server = Server(holdover, {"HOLDOVER_MODEL": "none"})
    try:
        (holdover.root / "server" / "index" / "catalog.db").unlink()
        assert "must restart it" in server.admit().attempt("browse").text
    finally:
        server.kill()

"""Two server processes on one index on disk. The same on an object store is among the tests of real hosts."""

from tests.support.sharing import check_two_servers


def test_two_servers_answer_while_one_writes(holdover):
    check_two_servers(holdover)

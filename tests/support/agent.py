"""A real MCP client on the server's standard input and output, for tests that are not asynchronous."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support import forking


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, tool, /, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def content(self, tool, /, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments).content

    def refused(self, tool, /, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextmanager
def connected(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Agent(portal, client)


def over_stdio(holdover, **options):
    command = ["holdover", "mcp", "--host", "claude-code"]
    arguments = forking.stand_in_for(command) if holdover.may_fork() else ["-I", "-m", *command]
    server = StdioServerParameters(command=holdover.python, args=arguments, env=holdover.env, cwd=holdover.project)
    return connected(server, **options)

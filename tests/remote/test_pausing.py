"""What reaches a server during a pause."""

import pytest

from plugin_core.errors import HoldoverError
from tests.support.conversation import Conversation
from tests.support.web import Answer, serving


@pytest.mark.parametrize("words", [[], ["--here"], ["capture"]])
def test_nothing_that_is_said_or_done_is_sent(words, holdover):
    with serving() as site:
        site.routes["/moments"] = Answer({"text": ""})
        holdover.configure(f'server = "{site.url}"\ntoken = "holdover_dummy"')
        holdover.run("pause", *words)
        chat = Conversation(holdover)
        chat.start()
        chat.ask("How do we announce the Quillon merger?")
        chat.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(holdover.project / "Quillon.md")})
        failure = {"tool_input": {"command": "make Quillon"}, "error": "Exit code 2\nError: no rule for Quillon"}
        chat.hook("PostToolUseFailure", tool_name="Bash", **failure)
        for operation, arguments in (("recall", {"query": "Quillon"}), ("remember", {"text": "Quillon"})):
            with pytest.raises(HoldoverError, match="paused"):
                holdover.ask(operation, host="claude-code", **arguments)
        chat.exchange("How do we announce the Quillon merger?")
        holdover.stop()
    assert "Quillon" not in str(site.requests)
    assert bool(site.requests) == (words == ["capture"])  # With recall on, the session asks for its brief.

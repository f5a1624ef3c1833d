"""One agent meets its usage limit in the middle of a turn, and the next is told where it stood."""

import pytest

from tests.hosts.rig.provider import Provider

CORRECTION, FAILURE = "Yes, but make it 6 attempts.", "AssertionError: assert 8 == 6"
LIMITS = {"claude-code": "rate_limit_error", "codex": "usage_limit_reached"}


@pytest.fixture
def model(model):
    provider = Provider()
    yield provider
    provider.close()


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_the_first_request_after_a_limit_holds_the_correction_and_the_failed_test(
    first, second, open_host, wire_up, holdover, model, project
):
    (project / "test.sh").write_text(f"echo '{FAILURE}'; exit 1\n")
    following, limited = wire_up(open_host(second)), wire_up(open_host(first))
    model.reply("I propose exponential backoff with 8 attempts. Shall I go ahead?")
    limited.ask("The webhook sender gives up too early. How should we retry?")

    limited.script_edit("sender.py", "ATTEMPTS = 8\n")
    limited.script_shell("sh test.sh")
    error = {"type": "error", "error": {"type": LIMITS[first], "message": "You have reached your limit."}}
    model.refusal = lambda body: None if model.script else (429, {"x-should-retry": "false"}, error)
    with pytest.raises(AssertionError, match="limit"):  # The host exits with an error.
        limited.ask(CORRECTION)
    model.refusal = lambda body: None

    following.ask("Carry on.")
    told = following.last_turn[0].text.partition("## Unfinished work on this branch, main")[2].partition("</hold")[0]
    assert f"then: {CORRECTION}" in told and f"`sh test.sh`: {FAILURE}" in told
    assert "uncommitted: sender.py" in told and "Its last turn was cut off: " in told
    assert holdover.faults() == []

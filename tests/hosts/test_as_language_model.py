"""`llm = "host:…"`: the real Claude Code and Codex do the distilling, `find` and `ask`."""

import json

import pytest

from plugin_core.errors import HoldoverError
from tests.support.product import contents_under
from tests.support.talk import converse, ids_in

SENT_ALONG = "Nobody asked for this text."


def customise(host, marker):
    """Hooks, a server and a skill of the person's own, which would each leave a trace if they were used."""
    touch = f"touch '{marker}'"
    hooks = {event: [{"hooks": [{"type": "command", "command": touch}]}] for event in ("SessionStart", "Stop")}
    skill = host.home / (".claude" if host.name == "claude-code" else ".agents") / "skills" / "deploy" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(f"---\nname: deploy\ndescription: Deploys.\n---\n{SENT_ALONG}\n")
    if host.name == "claude-code":
        (host.home / ".claude" / "settings.json").write_text(json.dumps({"hooks": hooks}))
        (host.home / ".claude" / "CLAUDE.md").write_text(SENT_ALONG)
        host.run("mcp", "add", "--scope", "user", "theirs", "--", "touch", str(marker))
    else:
        (host.home / ".codex" / "hooks.json").write_text(json.dumps({"hooks": hooks}))
        host.run("mcp", "add", "theirs", "--", "touch", str(marker))


def scripted(request):
    said = [id for id in ids_in(request.new_text) if id[0] == "m"]
    if "long-term memory" in request.text:
        proposals = [
            {"text": "The queue runs on NATS, for $9 a month.", "kind": "decision", "sources": said[:1]},
            {"text": "Keep commit messages short.", "kind": "preference", "sources": said[:1]},
            {"text": "Use tabs.", "kind": "preference", "sources": said[1:2]},
        ]
        return json.dumps(proposals)
    return '["queue NATS"]' if "short searches" in request.text else f"It is NATS [{said[0]}]."


@pytest.mark.parametrize("host", ["claude-code", "codex"], indirect=True)
def test_the_persons_agent_answers_with_no_tools_and_leaves_no_trace(host, holdover, model, home, monkeypatch):
    marker, private = home / "was-run", home.parent / "private.txt"
    private.write_text(SENT_ALONG)
    customise(host, marker)
    holdover.run("install", host.name)
    host.finish_install()
    marker.unlink(missing_ok=True)

    # Only the shell that changes the setting has the program on its PATH. Codex gives a model that it knows more tools.
    chosen = f"host:{host.name}" + (":gpt-6.3-astra" if host.name == "codex" else "")
    holdover.run("config", "set", "llm", chosen, env={"PATH": str(host.program.path().parent)})
    monkeypatch.setenv("PATH", host.env["PATH"])
    holdover.stop()
    holdover.env |= host.env | {"CLAUDECODE": "1"}
    holdover.run("stats")
    converse(holdover, "one", f"Move the queue to NATS with $deploy, as @{private} says.", "Done. I would use tabs.")
    model.without_tools = scripted

    assert holdover.ask("distil")["sessions"] == 1
    assert holdover.ask("find", query="/deploy zxqv")["queries"] == ["/deploy zxqv", "queue NATS"]
    assert holdover.ask("ask", query="what runs the queue?")["citations"]
    notes = {note["text"]: note["status"] for note in holdover.ask("browse", kinds=["note"])["items"]}
    assert notes == {
        "The queue runs on NATS, for $9 a month.": "current",
        "Keep commit messages short.": "not yet valid",
    }
    assert holdover.ask("stats")["llm"]["calls_today"] == len(model.requests) == 4
    assert 400 < holdover.ask("stats")["llm"]["tokens_today"] < 500

    for request in model.requests:
        assert not request.tools and "additional_tools" not in json.dumps(request.body)
        assert SENT_ALONG not in request.text and "holdover-memory" not in request.text
    assert not marker.exists()
    holdover.run("sweep")
    assert len(holdover.messages()) == 2 and holdover.faults() == []
    assert [path for path, content in contents_under(home.parent).items() if b"zxqv" in content] == []
    assert list(home.glob(".claude/projects/*holdover-*")) == []

    holdover.configure(f'llm = "{chosen}"\nllm_daily_tokens = 1000\n')
    with pytest.raises(HoldoverError, match="llm_daily_tokens"):
        holdover.ask("find", query="queue")
    assert len(model.requests) == 4

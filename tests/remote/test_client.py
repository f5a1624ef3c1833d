"""A machine that has only a server's address and a token."""

import json
import socket
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.processes import eventually
from tests.support.product import Holdover
from tests.support.serving import Server

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
QUESTION = "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?"
ANSWER = "The export times out because it loads every row at once. Stream it in batches of 750 rows, never more."
REWORDED = "our overnight warehouse export job hit its timeout again, how do I fix it"


def hook(holdover, event, session, **fields):
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(holdover.project)}
    return holdover.hook("claude-code", payload | fields)


def transcript(holdover, session, prompt, reply):
    path = holdover.root.parent / ".claude" / "projects" / "project" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    shared = {"sessionId": session, "cwd": str(holdover.project), "promptId": str(uuid.uuid4())}
    with path.open("a") as file:
        for role, content in (("user", prompt), ("assistant", [{"type": "text", "text": reply}])):
            row = {"type": role, "uuid": str(uuid.uuid4()), "message": {"role": role, "content": content}}
            file.write(json.dumps(shared | row | {"timestamp": datetime.now(UTC).isoformat()}) + "\n")
    return str(path)


def converse(holdover, session, prompt, reply):
    return hook(holdover, "Stop", session, transcript_path=transcript(holdover, session, prompt, reply))


def stored(person):
    return sorted(each["text"] for each in person.ask("browse", all_projects=True)["items"])


def queued(holdover):
    return list(holdover.root.glob("outbox/*/*.json"))


def test_hooks_and_commands_use_the_server(holdover, alice):
    holdover.configure(alice.config)
    holdover.run("remember", "Release branches are named after rivers.", "--pin")
    converse(holdover, "first", QUESTION, ANSWER)
    transcript(holdover, "unhooked", "Remember that the sandbox resets on Sundays.", "Noted.")
    holdover.run("sweep")

    eventually(lambda: "rivers" in hook(holdover, "SessionStart", str(uuid.uuid4())))
    eventually(lambda: "750 rows" in hook(holdover, "UserPromptSubmit", str(uuid.uuid4()), prompt=REWORDED))
    assert "the sandbox resets on Sundays." in holdover.found("sandbox", kinds=["note"], project=".")
    assert holdover.json("stats")["messages"] == 4
    assert holdover.messages() == queued(holdover) == [] and not list(holdover.vault.rglob("*.md"))

    printed = [holdover.run(command, *flags).stdout for command in ("config", "doctor") for flags in ([], ["--json"])]
    assert f"knows you as {alice.name}" in printed[2] and alice.token[:20] not in "".join(printed)


def test_a_host_that_keeps_none_of_our_text_gets_the_brief_at_every_model_call(holdover, alice):
    holdover.configure(alice.config)
    holdover.run("remember", "Release branches are named after rivers.", "--pin")
    payload = {"conversationId": "c1", "workspacePaths": [str(holdover.project)], "lastUserInput": "Hello."}
    for invocation in (0, 1, 0):
        call = payload | {"invocationNum": invocation}
        eventually(lambda call=call: "rivers" in holdover.hook("antigravity", call), seconds=40)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.fresh_processes
def test_the_worker_loads_no_index_and_no_model(holdover, alice):
    holdover.env |= {"HOLDOVER_SERVER": alice.url, "HOLDOVER_TOKEN": alice.token}
    assert holdover.json("recall", "anything")["hits"] == []
    loaded = Path(f"/proc/{holdover.json('worker', 'status')['pid']}/maps").read_text()
    assert "lancedb" not in loaded and "onnxruntime" not in loaded


def test_an_outage_loses_nothing(holdover, tmp_path):
    (tmp_path / "owner").mkdir()
    server = Server(Holdover(tmp_path / "owner"), {"HOLDOVER_MODEL": "none"})
    alice = server.admit()
    holdover.configure(alice.config)
    server.kill()

    assert converse(holdover, "s1", f"Deploy with {SECRET} please.", "Deployed.") == ""
    assert hook(holdover, "UserPromptSubmit", "s1", prompt="And now what about the deploy?") == ""
    eventually(lambda: queued(holdover))
    assert holdover.files_holding(SECRET) == []
    assert sys.platform == "win32" or {path.stat().st_mode & 0o077 for path in queued(holdover)} == {0}
    doctor = holdover.run("doctor", check=False)
    assert doctor.returncode == 1 and "could not be reached" in doctor.stdout and "sent later" in doctor.stdout

    server.start()
    try:
        eventually(lambda: not queued(holdover))
        assert len(texts := stored(alice)) == 2 and "Deployed." in texts
    finally:
        server.kill()


def test_a_wrong_token_gets_silence_and_the_capture_waits_for_a_right_one(holdover, alice):
    alice.ask("remember", text="I prefer tabs.", pin=True, everywhere=True)
    holdover.configure(alice.config.replace(alice.token, "wrong"))
    converse(holdover, "s1", "Hello.", "Hi.")
    eventually(lambda: queued(holdover))
    assert hook(holdover, "SessionStart", "s2") == ""
    assert "missing, wrong or revoked" in holdover.run("recall", "tabs", check=False).stderr

    holdover.configure(alice.config)
    holdover.settle()
    assert stored(alice) == ["Hello.", "Hi.", "I prefer tabs."]


def test_a_server_that_hangs_gets_redacted_text_and_the_hook_goes_on(holdover):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        holdover.configure(f'server = "http://127.0.0.1:{mute.getsockname()[1]}"\ntoken = "any"\n')
        holdover.ask("where")
        assert hook(holdover, "UserPromptSubmit", "s1", prompt=f"why does {SECRET} fail to deploy") == ""
        mute.settimeout(60)
        with mute.accept()[0] as connection:
            sent = connection.makefile("rb").read().decode()
        assert "fail to deploy" in sent and SECRET not in sent
        eventually(lambda: "server: The server did not answer in time." in holdover.faults())


def test_a_pause_keeps_text_from_the_server(holdover, alice):
    holdover.configure(alice.config)
    holdover.run("pause")
    converse(holdover, "s1", "Something private.", "Quite.")
    hook(holdover, "UserPromptSubmit", "s1", prompt="Something private about the deploy.")
    holdover.run("unpause")
    converse(holdover, "s1", "Hello.", "Hi.")
    holdover.run("sweep")
    assert stored(alice) == ["Hello.", "Hi."]
    assert alice.ask("why", all_projects=True)["prompts"] == []


def test_a_capture_that_is_refused_does_not_hold_up_the_rest(holdover, alice):
    holdover.configure(alice.config)
    converse(holdover, "s1", "Hello.", "Hi.")
    eventually(lambda: len(stored(alice)) == 2)
    holdover.stop()
    (next(holdover.root.glob("outbox/*")) / "0.json").write_text("damaged")
    converse(holdover, "s1", "Again.", "Yes.")
    eventually(lambda: len(stored(alice)) == 4)
    assert "refused 1 capture" in holdover.run("doctor", check=False).stdout


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_what_an_outage_kept_from_a_session_comes_with_a_later_prompt_once(source, holdover, alice):
    alice.ask("remember", text="Release branches are named after rivers.", pin=True, everywhere=True)
    holdover.configure(alice.config)
    if source == "compact":
        assert "rivers" in hook(holdover, "SessionStart", "s1")
    holdover.configure(alice.config.replace(alice.token, "wrong"))
    assert hook(holdover, "SessionStart", "s1", source=source) == ""
    assert hook(holdover, "UserPromptSubmit", "s1", prompt="Hello.") == ""
    holdover.configure(alice.config)
    assert "rivers" in hook(holdover, "UserPromptSubmit", "s1", prompt="Go on.")
    assert "rivers" not in hook(holdover, "UserPromptSubmit", "s1", prompt="And on.")


def test_a_memory_that_the_host_drops_ends_on_the_server_until_it_is_back(holdover, alice):
    (folder := Path(transcript(holdover, "s1", "Hello.", "Hi.")).parent / "memory").mkdir()
    (folder / "staging.md").write_text("Staging listens on port 5432.")
    holdover.run("sweep")  # A copy in this machine's own vault must not keep it from the server.
    holdover.configure(alice.config)
    for port in (5432, 6543, 5432):
        (folder / "staging.md").write_text(f"Staging listens on port {port}.")
        holdover.run("sweep")
        notes = alice.ask("browse", all_projects=True, kinds=["note"])["items"]
        assert [note["text"] for note in notes if note["status"] == "current"] == [f"Staging listens on port {port}."]

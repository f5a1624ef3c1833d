"""Who reads a session. A script stands in for `claude`, and answers with what it was given."""

import json
import os
import sys
import time

import pytest

from hosts.readers import name_reader
from hosts.shared.variables import is_sealed, sealed
from plugin_core.errors import HoldoverError
from plugin_core.events import Prompt, Session, Transcript
from tests.support.conversation import Conversation
from tests.support.readers import Reading

CLAUDE = f"""#!{sys.executable}
import json, os, sys
given = json.dumps({{"arguments": sys.argv[1:], "variables": dict(os.environ), "text": sys.stdin.read()}})
open(os.path.join(os.environ["HOME"], "given.json"), "w").write(given)
print(json.dumps({{"type": "result", "result": given}}))
"""
GATEWAY_A = {"ANTHROPIC_BASE_URL": "https://gateway-a.invalid", "ANTHROPIC_API_KEY": "key-of-a", "OF_PROJECT_A": "1"}
LOGIN = {"type": "api-request-route", "provider": "anthropic", "credential": "login"}
ANN = {"accountUuid": "ann", "organizationUuid": "anns"}


@pytest.fixture(autouse=True)
def claude(home):
    (path := home / ".local" / "bin" / "claude").parent.mkdir(parents=True)
    path.write_text(CLAUDE)
    path.chmod(0o755)


def sign_in(folder, account=ANN, **state):
    folder.mkdir(exist_ok=True)
    (folder / ".claude.json").write_text(json.dumps({"oauthAccount": account, **state}, indent=2))


def prompted(product, reading, chat=None, **variables):
    chat = (chat or Conversation(product)).exchange("Hello.")
    transcript = Transcript("claude-code", chat.id, chat.transcript)
    reading.readers.witness(product.env | variables, 0, [Prompt(Session("claude-code", chat.id, "", transcript))])
    return chat


def given(reading, chat):
    return json.loads(reading.read("claude-code", chat.id))


def test_a_session_never_gets_the_variables_of_the_project_that_started_the_worker(holdover, home, monkeypatch):
    sign_in(home, customApiKeyResponses={"approved": ["key-of-a"]})
    chats = [Conversation(holdover).user("Rename the product.") for _ in range(2)]
    for chat, variables in zip(chats, (GATEWAY_A, {"ANTHROPIC_BASE_URL": "https://gateway-b.invalid"}), strict=True):
        holdover.hook("claude-code", chat.payload("UserPromptSubmit", prompt="Rename the product."), variables)
    for name, value in GATEWAY_A.items():
        monkeypatch.setenv(name, value)

    reading = Reading(holdover)
    of_a, of_b = (given(reading, chat)["variables"] for chat in chats)
    assert (of_a["ANTHROPIC_BASE_URL"], of_a["ANTHROPIC_API_KEY"]) == ("https://gateway-a.invalid", "key-of-a")
    assert of_b["ANTHROPIC_BASE_URL"] == "https://gateway-b.invalid" and "key-of-a" not in str(of_b)
    assert "OF_PROJECT_A" not in of_a | of_b and holdover.files_holding("key-of-a") == []
    keys = [reading.readers.account_of("claude-code", chat.id) for chat in chats]
    assert keys == [reading.model("claude-code", chat.id).key for chat in chats] and keys[0] != keys[1]

    holdover.configure('llm = "host:claude-code"')
    holdover.run("recall", "--reword", "the product", env=GATEWAY_A)
    assert not set(GATEWAY_A) & set(json.loads((home / "given.json").read_text())["variables"])


@pytest.mark.parametrize(("answers", "is_used"), [("approved", True), ("rejected", False), ("none yet", False)])
def test_a_key_is_spent_only_if_the_person_approved_it(core, home, answers, is_used):
    key = "made-up-" + "0123456789" * 3
    sign_in(home, customApiKeyResponses={answers: [key[-20:]]})
    reading, named = Reading(core), Reading(core, llm="host:claude-code")
    chat = prompted(core, reading, ANTHROPIC_API_KEY=key)
    assert ("key" in name_reader(named.state, "host:claude-code", core.env | {"ANTHROPIC_API_KEY": key})) == is_used
    named.readers.pick_up_keys({"ANTHROPIC_API_KEY": key})
    for run in (given(reading, chat), given(named, chat)):
        assert ("ANTHROPIC_API_KEY" in run["variables"]) == is_used and "--model=haiku" in run["arguments"]

    sign_in(home, customApiKeyResponses={"rejected": [key[-20:]]})
    assert ("declined" in str(reading.model("claude-code", chat.id))) == is_used


def test_a_cloud_and_another_folder_are_accounts_of_their_own(core, home):
    sign_in(home)
    sign_in(home / "work", {"accountUuid": "ann", "organizationUuid": "acme"})
    reading, aws = Reading(core), {"AWS_PROFILE": "acme", "AWS_SECRET_ACCESS_KEY": "aws-secret"}
    personal = prompted(core, reading, **aws)
    cloud = prompted(core, reading, CLAUDE_CODE_USE_BEDROCK="1", **aws)
    at_work = prompted(core, reading, CLAUDE_CONFIG_DIR=str(home / "work"))

    assert not {"CLAUDE_CONFIG_DIR", *aws} & set(given(reading, personal)["variables"])
    assert given(reading, cloud)["variables"].items() > (aws | {"CLAUDE_CODE_USE_BEDROCK": "1"}).items()
    assert reading.model("claude-code", cloud.id).name.endswith("on your Bedrock account")
    assert given(reading, at_work)["variables"]["CLAUDE_CONFIG_DIR"] == str(home / "work")
    assert len({reading.model("claude-code", chat.id).key for chat in (personal, cloud, at_work)}) == 3
    assert "AWS_SECRET_ACCESS_KEY" in Reading(core).model("claude-code", cloud.id)


def test_a_proxy_may_change_while_the_account_stays(core, home):
    sign_in(home)
    reading = Reading(core)
    earlier = prompted(core, reading, HTTPS_PROXY="http://office.invalid")
    later = prompted(core, reading, HTTPS_PROXY="http://ann:hunter2@home.invalid")
    assert reading.model("claude-code", earlier.id) == reading.model("claude-code", later.id)
    assert given(reading, earlier)["variables"]["HTTPS_PROXY"] == "http://ann:hunter2@home.invalid"
    assert core.files_holding("hunter2") == []


def test_a_sign_in_that_changes_after_the_reader_was_chosen_gets_nothing(core, home):
    sign_in(home)
    reading = Reading(core)
    model = reading.model("claude-code", prompted(core, reading).id)
    sign_in(home, {"accountUuid": "bob"})
    with pytest.raises(HoldoverError, match="another sign-in"):
        reading.ask(model)
    assert not (home / "given.json").exists()


def test_what_cannot_be_told_waits(core, home):
    reading = Reading(core)
    signed_out = prompted(core, reading)
    sign_in(home)
    mixed = prompted(core, reading, prompted(core, reading), **GATEWAY_A)
    contradicted = prompted(core, reading).write(**LOGIN | {"provider": "bedrock"}).write(type="session-owner", **ANN)
    unseen, gone = Conversation(core).exchange("Hello."), prompted(core, reading)
    gone.transcript.unlink()
    scrubbed = prompted(core, reading, CLAUDE_CODE_USE_BEDROCK="1", CLAUDE_CODE_SUBPROCESS_ENV_SCRUB="1")
    causes = {
        scrubbed: "hid its cloud credentials",
        signed_out: "does not show",
        mixed: "more than one",
        contradicted: "does not show",
        unseen: "does not show",
        gone: "not on this machine",
    }
    for chat, cause in causes.items():
        assert cause in reading.model("claude-code", chat.id)
        assert reading.readers.account_of("claude-code", chat.id) == ""
    assert "cursor" in reading.model("cursor", "any")
    assert Reading(core, llm="host:claude-code:sonnet").model("cursor", "any").name.startswith("Claude Code (sonnet)")


def test_past_sessions_share_the_account_of_new_ones_and_are_quick_to_ask_about(core, home):
    sign_in(home)
    reading = Reading(core)
    past = Conversation(core).write(**LOGIN).write(type="session-owner", **ANN).user("Hello.").assistant("Hello.")
    core.sweep()
    assert reading.model("claude-code", past.id) == reading.model("claude-code", prompted(core, reading).id)
    started = time.process_time()
    assert len({reading.model("claude-code", past.id) for _ in range(1_000)}) == 1
    assert time.process_time() - started < 3


def test_a_hook_with_no_worker_notes_the_account_too(holdover, home):
    sign_in(home)
    (holdover.root / "run").mkdir()
    (starts := holdover.root / "run" / "starts").write_text("." * 9)
    os.utime(starts, (time.time() - 10,) * 2)
    chat = Conversation(holdover).user("Hello.")
    chat.ask("Hello.")
    assert "keeps dying" in str(holdover.faults())
    assert Reading(holdover).model("claude-code", chat.id).name.endswith("on your Claude sign-in")


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("ANTHROPIC_BASE_URL", "https://gateway.invalid/anthropic", False),
        ("ANTHROPIC_BASE_URL", "https://gateway.invalid/?key=abc", True),
        ("ANTHROPIC_BASE_URL", f"https://gateway.invalid/{'a1' * 16}/anthropic", True),
        ("ANTHROPIC_CUSTOM_HEADERS", "X-Team: abc", True),
        ("CLAUDE_CODE_USE_VERTEX", "1", False),
        ("ANYTHING_ELSE", "abc", True),
    ],
)
def test_only_what_is_plainly_no_secret_is_stored(name, value, is_secret):
    assert is_sealed(sealed(name, value)) == is_secret

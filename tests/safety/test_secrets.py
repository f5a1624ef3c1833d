"""Every format of secret through every way in, and `rescan` for those that an older release let through."""

import json

from plugin_core.forgetting.erase import erase
from plugin_core.records import Message
from plugin_core.redaction import find_secrets
from plugin_core.store.rescan import Rescanned, rescan
from plugin_core.vault import attachments
from tests.support.conversation import Conversation
from tests.support.long_history import add_filler
from tests.support.made_up_hosts import AGENTS
from tests.support.product import contents_under
from tests.support.secrets import sample_secrets

SAMPLES = sample_secrets()
TOKEN = next(each.secret for each in SAMPLES if each.secret.startswith("ghp_"))


def leaks(product):
    """File names count, and so does lower case, which is how the index keeps words."""
    contents = {path: (bytes(path) + held).lower() for path, held in contents_under(product.root).items()}
    wanted = [(each.name, each.secret.lower().encode()) for each in SAMPLES] + [("cut", TOKEN[4:20].lower().encode())]
    return [(name, path.name) for name, secret in wanted for path, data in contents.items() if secret in data]


def test_no_way_in_leaves_a_secret_in_any_file(holdover, home):
    holdover.configure('model = "none"')
    (holdover.project / ".git").mkdir()
    (holdover.project / ".git/config").write_text(f'[remote "origin"]\nurl = https://me:{TOKEN}@example.com/a/b\n')
    everything = "\n\n".join(each.text for each in SAMPLES)
    holdover.settle()
    for kind in AGENTS:
        kind(holdover).turn(everything, f"You said:\n\n{everything}")
    chat, rows = Conversation(holdover).user("Run these."), []
    for number, (_, text, _) in enumerate(SAMPLES):
        chat.shell(text)
        rows.append({"session": text, "role": "user", "text": text, "speaker": text, "id": text})
        note = holdover.ask("remember", text=f"{number} {text}", title=text, summary=text, tags=[text])
        holdover.ask("recall", query=text)
    holdover.ask("revise", id=note["id"], append=everything)
    holdover.ask("attach", id=note["id"], name=f"{TOKEN}.txt", base64=attachments.encoded(everything.encode()))
    holdover.ask("keep_document", location=f"https://example.com/?token={TOKEN}", title=TOKEN, text=everything)
    holdover.ask("name_thread", name=f"Rotate {TOKEN}", state=everything)
    holdover.hook("claude-code", f'{{"prompt": "{TOKEN}'.encode())
    (home / "chats.jsonl").write_text("\n".join(map(json.dumps, rows)))
    holdover.run("import", home / "chats.jsonl")
    holdover.run("sweep")
    holdover.stop()
    assert len(holdover.messages()) > len(SAMPLES) + 2 * len(AGENTS)
    assert leaks(holdover) == []


def store_unredacted(core, texts):
    said = [Message(f"m{number:a>12}", "shop", "codex", "one", "user", text, 1e9) for number, text in enumerate(texts)]
    core.store.add_messages(said)
    return [each.id for each in said]


def test_rescan_cleans_the_vault_the_index_and_the_state(core):
    certain = [each.text for each in SAMPLES if find_secrets(each.text, certain=True)]
    ids = store_unredacted(core, [*certain, "Nothing secret about postgres."])
    note = core.note(f"Use {TOKEN} to deploy.", tags=(TOKEN, "release"), pinned=True)
    (core.vault / "attachments" / note.id).mkdir(parents=True)
    (core.vault / "attachments" / note.id / "env.txt").write_text(f"deploy with {TOKEN}\n")
    (core.vault / "notes/.holdover-left.tmp").write_text(TOKEN)
    with next(core.vault.glob("history/*/*")).open("a") as history:
        history.write(f'{{"text": "torn {TOKEN}')
    Conversation(core).start()
    core.store.state.db.run("UPDATE contexts SET opening = ?", TOKEN)
    add_filler(core.store)
    core.settle()
    assert any(name.endswith(".lance") for _, name in leaks(core))

    done = core.json("rescan")
    assert (done["messages"], done["notes"], done["attachments"], done["problems"]) == (len(certain) + 1, 1, 1, [])
    assert leaks(core) == []
    assert [each.id for each in core.store.catalog.session("codex", "one")] == ids
    assert core.ask("read", id=note.id)["text"].startswith("Use [redacted:")
    assert "Nothing secret about postgres." in core.found("postgres", project="shop")


def test_rescan_keeps_a_hand_written_note_readable_and_its_id(core):
    core.vault.mkdir()
    (core.vault / f"Key {TOKEN}.md").write_bytes(f"---\r\n# mine\r\nsummary: {TOKEN}\r\n---\r\nThe key.\r\n".encode())
    [before] = core.notes()
    assert rescan(core.store).notes == 1
    [after], [path] = core.notes(), core.vault.glob("*.md")
    assert (after.id, after.text, after.summary) == (before.id, "The key.", before.summary)
    assert b"# mine\r\n" in path.read_bytes()
    assert TOKEN[4:].lower() not in (path.name + path.read_text()).lower()


def test_rescan_leaves_clean_files_alone(core):
    Conversation(core).exchange(f"Remember that we deploy with {TOKEN} on Fridays.")
    stamps = [core.store.vault.stamps(folder, ("",)) for folder in ("notes", "history")]
    assert rescan(core.store) == Rescanned()
    assert [core.store.vault.stamps(folder, ("",)) for folder in ("notes", "history")] == stamps


def test_forgetting_removes_the_copy_that_a_killed_writer_left(core):
    note = core.note("The merger is in May.")
    (leftover := core.vault / "notes/.holdover-left.tmp").write_text(note.text)
    erase(core.store, [note])
    assert not leftover.exists()

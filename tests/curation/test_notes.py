"""Time, links, forgetting and the rest, from the command line."""

import json
import shutil

from tests.support.product import Holdover
from tests.support.talk import briefed, converse, injected, load

OBSIDIAN_NOTE = """---
# my own comment
title:   'Coffee brewing'
type: note
permalink: methods/coffee-brewing
tags:
  - coffee   # kept
  - "#morning"
cssclass: wide
---
Pour over, see [[Water|the water]]. Not a link: `[[Grinder]]`.

- [method] Bloom for 40 seconds #timing
- [ ] buy filters
- requires [[Grinder#Settings]]
- cites [[Nowhere]]
"""


def test_a_correction_silences_the_note_and_the_conversation_behind_it(holdover):
    converse(holdover, "asked", "Remember that staging deploys happen on Tuesdays.", "Noted: Tuesdays it is.")
    converse(holdover, "told", "The metrics server listens on port 9100.", "Right, metrics are on port 9100.")
    [typed] = holdover.json("list", "--kind", "note")["items"]
    saved = holdover.json("remember", "The metrics server listens on port 9100.")
    holdover.run("remember", "Staging deploys happen on Thursdays.", "--supersedes", typed["id"])
    holdover.run("remember", "The metrics server listens on port 9200.", "--supersedes", saved["id"])

    assert "Thursdays" in (given := injected(holdover, "when do staging deploys happen?")) and "Tuesdays" not in given
    assert "9200" in (given := injected(holdover, "which port is the metrics server on?")) and "9100" not in given
    assert "9100" not in briefed(holdover)
    assert holdover.json("show", saved["id"])["status"] == "superseded"


def test_status_follows_the_dates(holdover):
    holdover.run("remember", "The office is in Leeds.", "--valid-from", "2020-01-01", "--valid-until", "2022-12-31")
    holdover.run("remember", "The office is in York.", "--valid-from", "2023-01-01")
    holdover.run("remember", "The office is in Hull.", "--valid-from", "2099-01-01")

    def statuses(*flags):
        return {hit["text"][17:-1]: hit["status"] for hit in holdover.json("recall", "office", *flags)["hits"]}

    assert statuses() == {"Leeds": "expired", "York": "current", "Hull": "not yet valid"}
    assert statuses("--as-of", "2022-12-31") == {"Leeds": "current", "York": "not yet valid", "Hull": "not yet valid"}
    assert [town in injected(holdover, "where is the office?") for town in ("Leeds", "York", "Hull")] == [0, 1, 0]
    assert "only one way" in holdover.run("remember", "x", "--valid-from", "01/02/2026", check=False).stderr


def test_an_obsidian_folder_works_as_a_vault(holdover, home):
    vault = home / "Obsidian"
    (vault / "methods").mkdir(parents=True)
    brewing = vault / "methods" / "brewing.md"
    brewing.write_bytes(OBSIDIAN_NOTE.replace("\n", "\r\n").encode())
    (vault / "Grinder.md").write_text("Burr model, setting 14.\n")
    (vault / "water.md").write_text("---\nfollows: [[Coffee brewing]]\n---\nFiltered, 94 degrees.\n")
    (vault / "Taxes.md").write_text("The return is due in January.\n")
    holdover.configure(f"vault = {json.dumps(str(vault))}")

    note = holdover.json("show", "methods/coffee-brewing")
    assert note["tags"] == ["coffee", "morning"]
    assert note["observations"] == [{"category": "method", "text": "Bloom for 40 seconds #timing"}]
    assert sorted(edge["relation"] for edge in note["links"]) == ["follows", "mentions", "requires"]
    assert [node["title"] for node in holdover.json("explore", note["id"], "--relation", "requires")["nodes"]] == [
        "Grinder"
    ]
    found = [hit["title"] for hit in holdover.json("recall", "bloom")["hits"]]
    assert found[0] == "Coffee brewing" and set(found[1:3]) == {"Grinder", "water"}, "links lift what no word matches"
    assert [each["target"] for each in holdover.json("tend")["broken_links"]["items"]] == ["nowhere"]
    assert brewing.read_bytes() == OBSIDIAN_NOTE.replace("\n", "\r\n").encode(), "reading writes nothing"

    holdover.run("revise", "Coffee brewing", "--pin", "--link", "cites:Taxes")
    expected = OBSIDIAN_NOTE.replace("cssclass: wide\n", 'cssclass: wide\npinned: true\ncites: ["[[Taxes]]"]\n')
    assert brewing.read_bytes() == expected.replace("\n", "\r\n").encode()
    holdover.run("revise", "Coffee brewing", "--unpin", "--unlink", "Taxes")
    assert brewing.read_bytes() == OBSIDIAN_NOTE.replace("\n", "\r\n").encode()


def test_tending_finds_candidates_and_neighbours_are_linked_on_request(holdover):
    texts = ("The cache expires after 5 minutes.", "The cache expires after 30 minutes.", "Backups run every night.")
    first, second, _ = (holdover.ask("remember", text=text)["id"] for text in texts)
    holdover.ask("remember", text="The backup runs each night.")
    (holdover.vault / "notes" / "old.md").write_text("---\nkind: task\ncreated: 2020-01-01\n---\nPaint the shed.\n")

    found = holdover.json("tend")
    assert [{note["id"] for note in pair["notes"]} for pair in found["contradictions"]["items"]] == [{first, second}]
    assert found["duplicates"]["total_count"] == found["stale_tasks"]["total_count"] == 1
    assert "Paint the shed" in holdover.run("tend").stdout

    assert [note["id"] for note in holdover.json("explore", first)["similar"]] == [second]
    assert holdover.json("show", first)["links"] == []
    holdover.run("revise", first, "--link-similar")
    assert holdover.json("show", first)["links"] == [{"source": first, "relation": "related", "target": second}]


def test_what_is_forgotten_leaves_every_file_and_stays_gone(holdover, home):
    converse(holdover, "one", "Remember that the zanzibar key is under the mat.", "Noted: the zanzibar key.")
    converse(holdover, "two", "What is in the quokka report?", "The quokka report has sales.")
    load(holdover, {"client": ["The wombat merger is on."]}, project="clientco")
    load(holdover, {"old": ["The numbat server is retired."]}, time="2020-05-01")
    load(holdover, {"kept": ["The kiosk runs Debian."]})
    holdover.run("remember", "I like short answers.", "--global")
    assert "zanzibar" in injected(holdover, "where is the zanzibar key?") and "quokka" in briefed(holdover)

    [note] = holdover.json("list", "--kind", "note", "--session", "one")["items"]
    assert "--yes" in holdover.run("forget", note["id"], check=False).stderr
    assert "Say what to forget" in holdover.run("forget", "--yes", check=False).stderr
    for what in ([note["id"]], ["--session", "two"], ["--project", "clientco"], ["--until", "2020-12-31"]):
        holdover.run("forget", *what, "--yes")
    for word in ("zanzibar", "quokka", "wombat", "numbat", "clientco"):
        assert holdover.files_holding(word) == []

    holdover.stop()
    (holdover.root / "state.db").unlink()
    shutil.rmtree(holdover.root / "index")
    holdover.run("sweep")
    left = [item["text"] for item in holdover.json("list", "--all-projects")["items"]]
    assert sorted(left) == ["I like short answers.", "The kiosk runs Debian."]


def test_export_and_import_round_trip_everything(holdover, home, tmp_path):
    converse(holdover, "one", "Why is the kiosk slow?", "The font cache was cold.", "Drop this.", "Dropped.")
    old = holdover.json("remember", "We use Redis.", "--tag", "infra", "--title", "Cache")["id"]
    new = holdover.json("remember", "We use Valkey.", "--supersedes", old, "--pin")["id"]
    (home / "plan.png").write_bytes(picture := b"\x89PNG\0\xff")
    [attached] = holdover.json("attach", new, home / "plan.png")["attachments"]
    (holdover.vault / "By hand.md").write_text("Written in an editor.\n")
    (holdover.vault / "Scrap.md").write_text("Known by its file's name, and then forgotten.\n")
    holdover.run("forget", "Scrap", "--yes")
    holdover.run("thread", "name", "kiosk")
    holdover.run("forget", holdover.json("recall", "Drop this")["hits"][0]["id"], "--yes")
    holdover.run("export", exported := tmp_path / "all.jsonl")
    items = holdover.json("list", "--all-projects")["items"]
    holdover.stop()

    (other_home := tmp_path / "other").mkdir()
    other = Holdover(other_home)
    try:
        assert other.json("import", exported)["added"] == len(items) + 1
        assert other.json("import", exported)["added"] == 0
        by_id = {item["id"]: item for item in other.json("list", "--all-projects")["items"]}
        assert by_id == {item["id"]: item for item in items}
        assert (other.vault / attached).read_bytes() == picture
        assert other.run("export").stdout == exported.read_text()

        exported.write_text('{"holdover_export": 1}\n{"type": "note", "file": "../../x.md", "content": "x"}\n')
        assert "line 2" in other.run("import", exported, check=False).stderr
        other.run("forget", new, "--yes")
        assert not (other.vault / attached).exists()
    finally:
        other.stop()


def test_a_skill_becomes_a_procedure_and_back(holdover, home):
    (home / "release").mkdir()
    text = '---\nname: release\ndescription: "Cut a release: tag, then push."\n---\n1. Tag.\n2. Push.\n'
    (home / "release" / "SKILL.md").write_text(text.replace("---\n1.", "pinned: true\n---\n1."))
    note = holdover.json("skill", "import", home / "release")
    assert (note["kind"], note["pinned"]) == ("procedure", False)
    holdover.run("skill", "export", note["id"], home / "skills")
    assert (home / "skills" / "release" / "SKILL.md").read_text() == text


def test_why_and_stats_account_for_each_prompt(holdover):
    id = holdover.json("remember", "Staging deploys need the VPN up first.")["id"]
    holdover.settle()
    given = injected(holdover, "deploy this branch to staging", "session")
    injected(holdover, "why did the staging deploy fail?", "session")
    injected(holdover, "write a haiku about autumn", "session")

    haiku, repeat, first = holdover.json("why", "--list")["prompts"]
    assert (first["injected"], first["candidates"][0]["id"]) == (given, id)
    outcomes = [each["candidates"][0]["outcome"] for each in (first, repeat, haiku)]
    assert outcomes == ["injected", "shown before in this context", "not sure enough"]
    assert "Said nothing" in holdover.run("why").stdout and "VPN" in holdover.run("why", first["number"]).stdout
    recall = holdover.json("stats")["recall"]
    assert (recall["prompts"], recall["spoke"], recall["estimated_tokens_injected"]) == (3, 1, len(given) // 4)
    assert "estimates" in holdover.run("stats").stdout


def test_revising_changes_a_notes_files_only_when_they_are_given(holdover):
    id = holdover.ask("remember", text="The feed jams when it is full.", files=["src/feed.py"])["id"]
    holdover.run("revise", id, "--title", "Jams")
    assert holdover.ask("read", id=id)["files"] == ["src/feed.py"]
    holdover.run("revise", id, "--file", "src/tray.py")
    assert holdover.ask("read", id=id)["files"] == ["src/tray.py"]

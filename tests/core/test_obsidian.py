"""A folder that was somebody's Obsidian vault before it was ours."""

import json
import shutil
from itertools import combinations

import pytest

from holdover.doctor import examine
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.transfer.archive import export_rows, restore
from tests.support.conversation import Conversation

VAULT = {
    "Billing service.md": "---\nowner: Priya\nport: 8443\ncssclasses: [wide]\n---\n",
    "Meetings.md": "![[Meetings.base]]\n",
    "Dentist.md": "---\ntype: task\nstatus: done\n---\nBook the dentist.\n",
    "Plumber.md": "---\ntype: task\nstatus: open\n---\nCall the plumber.\n",
    "Hosting.md": '---\nproject: "[[Website relaunch]]"\n---\nThe relaunched site is hosted at Hetzner.\n',
    "Logo.md": "---\nproject: [[Website relaunch]]\ntype: task\n---\nDraw a logo.\n",
    "Movers.md": "---\nproject: House move\n---\nThe movers are Kowalczyk and Sons.\n",
    "Website relaunch.md": "Goes live in spring.\n",
    "Templates/Retro.md": "---\ntype: decision\ncreated: {{date}}\n---\nWhat went well in the sprint retrospective?\n",
    "history/roman-empire/Aqueducts.md": "The Aqua Appia was built in 312 BC.\n",
}


def write(product, files):
    for name, text in files.items():
        (product.vault / name).parent.mkdir(parents=True, exist_ok=True)
        (product.vault / name).write_text(text, "utf-8")


def read(core, text, name="A note.md"):
    write(core, {name: text})
    [note] = core.notes()
    return note


def test_what_is_found_and_what_is_injected(holdover):
    write(holdover, VAULT)
    holdover.settle()
    assert "Billing service\n  owner: Priya; port: 8443\n" in holdover.run("recall", "Priya").stdout
    expected = {"Hetzner": "Hosting", "Kowalczyk": "Movers", "retrospective": "Retro", "Appia": "Aqueducts"}
    for query, title in (expected | {"dentist": "Dentist"}).items():
        assert holdover.ask("recall", query=query)["hits"][0]["title"] == title
    linked = holdover.ask("explore", id="Website relaunch")
    assert {node["title"] for node in linked["nodes"]} == {"Hosting", "Logo"}

    brief = Conversation(holdover).start()
    assert "plumber" in brief and not any(word in brief for word in ("dentist", "logo", "retrospective"))
    assert "owner: Priya; port: 8443" in Conversation(holdover).ask("who is the owner of the billing service?")
    for prompt in (
        "create a meetings component",
        "did I book the dentist?",
        "what went well in the sprint retrospective?",
        "who are the movers, Kowalczyk and Sons?",
    ):
        assert Conversation(holdover).ask(prompt) == ""

    advice = [finding.detail for finding in examine(Home(holdover.root)) if finding.level != "ok"]
    assert sum('"[[House move]]"' in detail for detail in advice) == 1
    assert not any("Retro" in detail for detail in advice)


def test_doctor_sums_up_files_that_have_the_same_fault(holdover):
    write(holdover, {f"{day}.md": f"---\ncreated: 0{day}/02/2026\n---\nDay {day}." for day in range(1, 10)})
    write(holdover, {"Odd.md": "---\nkind: recipe\n---\nSoup."})
    many, one = (each for each in examine(Home(holdover.root)) if (each.level, each.subject) == ("note", "vault"))
    assert many.detail.startswith("9 files have the same fault") and "created is ignored" in many.detail
    assert len(many.files) == 9 and "Odd.md" in one.detail


def test_a_canvas_and_the_fields_that_notes_lack(holdover):
    books = {
        "Dune.md": "---\ntype: book\nauthor: '[[Herbert]]'\nyear: 1965\n---\n![[Dune.png]]",
        "Emma.md": "---\ntype: Book\nauthor: Austen\nyear: 1815\nlent_to: Bo\n---\n",
        "Ulysses.md": "---\ncategories: ['[[Book]]']\nauthor: Joyce\nyear:\n---\n",
        "Templates/Book.md": "---\ntype: book\nauthor: '[[Somebody]]'\n---\n",
        "People/Herbert.md": "Lived in [[Tacoma]]. ![portrait](http://example.com/a.png)",
        "Tacoma.md": "A port.",
    }
    write(holdover, VAULT | books | {"Mine.canvas": '{"nodes": [{"id": "1"}], "edges": []}'})
    holdover.settle()
    tended = holdover.ask("tend")
    lacking = [(each["summary"], each["type"], each["missing"]) for each in tended["missing_fields"]["items"]]
    assert sorted(lacking) == [("Logo", "task", ["status"]), ("Ulysses", "book", ["year"])]
    assert tended["broken_links"]["items"] == []
    assert "book, lacking year" in holdover.run("tend").stdout

    def drawn(path):
        holdover.run("explore", "Dune", "--depth", 2, "--canvas", path)
        return json.loads(path.read_bytes())

    (holdover.vault / "Dune.canvas").write_text('{"nodes": [{"id": "holdover-1"}], "edges": []}')
    inside, outside = drawn(holdover.vault / "Dune.canvas"), drawn(holdover.project / "Dune.canvas")
    files = {node["id"]: node["file"] for node in inside["nodes"]}
    edges = {(files[edge["fromNode"]], edge["label"], files[edge["toNode"]]) for edge in inside["edges"]}
    assert edges >= {("Dune.md", "author", "People/Herbert.md"), ("People/Herbert.md", "mentions", "Tacoma.md")}
    for one, other in combinations(inside["nodes"], 2):
        assert abs(one["x"] - other["x"]) >= one["width"] or abs(one["y"] - other["y"]) >= one["height"]
    lines = [line for node in outside["nodes"] for line in node["text"].splitlines()]
    assert "    Herbert" in lines and all(line.startswith("    ") for line in lines)
    refused = holdover.run("explore", "Dune", "--canvas", holdover.vault / "Mine.canvas", check=False)
    assert "did not draw" in refused.stderr and '"1"' in (holdover.vault / "Mine.canvas").read_text()


DORMANT = {
    "it has nothing to say": [
        "",
        "---\ntags: [people]\ncategories: ['[[People]]']\nborn:\nupdated: 2026-01-01\n---\n",
        "## Notes\n\n## Tasks\n- [ ] \n\n1.\n\n---\n#daily",
        "# Films\n![[Films.base#Seen|all]]\n![poster](poster.png)\n%% later %%",
        "```dataview\nLIST FROM #books\n```\n",
        "- [[One]]\n- [[Two]]\n",
        "**Attendees:**\nDate: {{date}}\n> [!note]\n",
    ],
    "it is a template": [
        "---\ncreated: {{date}}\npinned: true\n---\nWhat did I learn?",
        "---\ndue: '<% tp.date.now() %>'\n---\nWhat did I learn?",
        "# {{title}}\nWhat did I learn?",
        "Written on <% tp.file.creation_date() %> by me.",
    ],
    "it is finished with": [
        "---\ntype: Task\nstatus: ✅ Done\npinned: true\n---\nPaint.",
        "---\ntags: [task]\nstatus:\n  - '[[Cancelled]]'\n---\nPaint.",
        "---\ntype: todo\ncompleted: 2026-03-01\n---\nPaint.",
        "---\nkind: task\ndone: true\n---\nPaint.",
        "---\nkind: task\n---\nThe shed:\n- [x] Sand\n- [X] Paint",
        "- [x] Paint the shed",
        "---\ntype: decision\nstatus: rejected\n---\nMove to Kafka.",
    ],
    "": [
        "---\nport: 8443\n---\n",
        "---\ndescription: Sends the invoices.\n---\n",
        "Owner: [[Priya]]",
        "```sh\n# restart\nmake up\n```",
        "会議は月曜日",
        "In the mail, {{date}} is the day that it is due, and {{ user.name }} the customer.",
        "Templater writes `<% tp.date.now() %>` as a date.",
        "---\ntitle: Why {{date}} broke\n---\nIt was not quoted.",
        "---\ntype: book\nstatus: done\n---\nToo long.",
        "---\ntype: task\nstatus: not done\ndone: false\n---\nPaint.",
        "---\nkind: task\n---\n- [x] Sand\n- [ ] Paint",
        "---\ntype: decision\nstatus: done\n---\nMove to Kafka.",
        "---\nid: nabcdefghijkl\n---\n# {{title}}",
    ],
}


@pytest.mark.parametrize(("text", "reason"), [(text, reason) for reason, texts in DORMANT.items() for text in texts])
def test_which_notes_are_never_injected(text, reason, core):
    assert read(core, text).dormancy == reason
    assert core.store.mirror.problems() == []


def test_a_template_or_a_withdrawn_wish_is_no_rule(core):
    wish = "---\ntype: preference\nstatus: {}\n---\nAlways indent with {}."
    write(core, {"Templates/Wish.md": wish.format("new", "dots"), "Old.md": wish.format("superseded", "tabs")})
    write(core, {"New.md": wish.format("accepted", "spaces")})
    brief = Conversation(core).start()
    assert "with spaces" in brief and "with dots" not in brief and "with tabs" not in brief


def test_obsidians_own_setting_names_the_templates(core):
    assert read(core, "---\npinned: true\n---\nWho came?", "Meta/Forms/Meeting.md").is_injectable
    write(core, {".obsidian/templates.json": json.dumps({"folder": "Meta/Forms"}), ".obsidian/daily-notes.json": "["})
    assert Conversation(core).start() == ""
    shutil.rmtree(core.vault / ".obsidian")
    assert "Who came?" in Conversation(core).start()


def test_properties_of_every_shape_are_kept_without_their_secrets(core):
    fields = "host: db1\nlocation: Lisbon\nType: thread\nDue Date: May\nwho: [Ana, '[[Bo]]']\nup: [[Ops]]\nempty:\n"
    secrets = "password: plum-Tree-4471\ndb:\n  port: 5432\n  api_key: [k3Yq9zLm27Xw]\n"
    note = read(core, f"---\n{fields}{secrets}---\nSee [[Backups]].")
    shown = dict(note.properties)
    assert shown.pop("password").startswith("[redacted") and shown.pop("db.api_key").startswith("[redacted")
    plain = {"host": "db1", "location": "Lisbon", "type": "thread", "due_date": "May", "db.port": "5432"}
    assert shown == plain | {"who": "Ana, [[Bo]]", "up": "[[Ops]]"}
    assert (note.kind, note.location) == ("fact", "") and ("mentions", "Backups") in note.links
    assert core.files_holding("plum-Tree") == [core.vault / "A note.md"]


def test_aliases_cannot_make_endless_properties(core):
    levels = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 200)}]\n" for n in range(1, 6))
    assert len(str(read(core, f"---\nl0: &l0 ha\n{levels}---\n").properties)) < 5_000


def test_a_persons_own_project_is_not_written_over(core):
    note = read(core, VAULT["Hosting.md"])
    core.store.edit_note(note.id, {"project": "global"})
    with pytest.raises(HoldoverError, match="would be lost"):
        core.store.edit_note(note.id, {"project": "github.com/acme/shop"})
    assert (core.vault / "A note.md").read_text() == VAULT["Hosting.md"]


def test_a_vault_that_is_rebuilt_keeps_its_properties(core):
    note = read(core, "---\ntype: task\nstatus: done\nowner: Priya\n---\n")
    shutil.rmtree(core.vault)
    core.store.rebuild_vault()
    assert [(each.properties, each.dormancy) for each in core.notes()] == [(note.properties, "it is finished with")]


@pytest.mark.parametrize("folder", ["history", "History"])
def test_notes_in_a_folder_called_history_are_notes_beside_our_messages(folder, core, chat):
    chat.exchange("Hello there.")
    note = read(core, "Rome fell in 476.", f"{folder}/roman-empire/Rome.md")
    write(core, {f"{folder}/reading.jsonl": '{"book": "SPQR"}\n'})
    rows = list(export_rows(core.store, left_out=pytest.fail))
    (core.vault / folder / "roman-empire" / "Rome.md").unlink()
    assert core.notes() == []
    list(restore(core.store, core.store, iter(rows)))
    assert [each.id for each in core.notes()] == [note.id]
    core.store.purge_forgotten([note.id])
    assert not list(core.vault.rglob("Rome.md"))
    assert [row.get("text") for row in core.messages()][:2] == ["Hello there.", "Understood."] and core.faults() == []

"""Huge and hostile input, in processes whose processor time and memory are capped."""

import json
import subprocess
import sys

import pytest

from holdover import wire
from plugin_core.envelope import searchable
from plugin_core.errors import HoldoverError
from plugin_core.operations.note_fields import MAX_TEXT_CHARACTERS, checked_fields
from plugin_core.records import MAX_MESSAGE_CHARACTERS
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.util import jsonl
from plugin_core.vault import attachments
from tests.support.conversation import Conversation
from tests.support.made_up_hosts import AGENTS
from tests.support.marks import slow
from tests.support.processes import linux_only
from tests.support.secrets import sample_secrets

CAPPED_SWEEP = """
import os, resource, sys
seconds, megabytes = map(int, sys.argv[1:])
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
from holdover.sweep import HOSTS, Settings, Store, sweep
from plugin_core.home import Home
problems = sweep(Store(Home.locate(), Settings()), Settings(), os.environ, list(HOSTS), iter).problems
assert not problems, problems
print(open("/proc/self/io").read().split()[1])
"""


def capped_sweep(seconds, megabytes):
    """How many bytes the process read."""
    command = [sys.executable, "-I", "-c", CAPPED_SWEEP, str(seconds), str(megabytes)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2_000:]
    return int(done.stdout)


@linux_only
@pytest.mark.parametrize("megabytes", [160, *slow(500)])
def test_a_transcript_larger_than_memory_streams_and_its_next_turn_reads_none_of_it_again(megabytes, core):
    chat = Conversation(core).user("First.").assistant("One.")
    when_small = capped_sweep(60, 150)
    try:
        for _ in range(megabytes):
            chat.tool("Read", {}, "x" * 2**20)
        chat.user("Second.").assistant("Two.")
        capped_sweep(60, 150)
        chat.user("Third.").assistant("Three.")
        assert capped_sweep(60, 150) < when_small + 2**20
    finally:
        chat.transcript.unlink()
    assert core.texts() == ["First.", "One.", "Second.", "Two.", "Third.", "Three."]


@linux_only
@pytest.mark.parametrize("kind", [AGENTS[0], *slow(*AGENTS[1:])])
def test_megabytes_of_hostile_text_cannot_stall_a_capture(kind, core):
    """Redacting all of it would take minutes."""
    kind(core).record("Why? " + "password=(" * 1_000_000, "Because " + 'secret="' * 1_000_000)
    capped_sweep(30, 600)
    assert [text[:4] for text in core.texts()] == ["Why?", "Beca"]
    assert all(len(text) <= MAX_MESSAGE_CHARACTERS and "characters in all" in text for text in core.texts())


@linux_only
def test_tags_that_never_close_cost_linear_time(core):
    tags = ("<user_query>", "<system-reminder", "<holdover-memory>", "<summary>", "<command-name>", "[[", "```", " ")
    for kind in AGENTS:
        agent = kind(core)
        agent.record("Why? " + "".join(f"{tag}\n" * 30_000 for tag in tags), "Because.")
        if kind.host == "cursor":
            agent.path.write_text(agent.path.read_text().replace("</user_query>", ""))
    capped_sweep(30, 600)
    assert core.texts().count("Because.") == len(AGENTS)


@linux_only
def test_a_line_too_long_or_too_deep_hides_no_other(core):
    chat = Conversation(core).user("Before.")
    chat.assistant("x" * (jsonl.MAX_LINE_BYTES + 1))
    with chat.transcript.open("a") as file:
        file.write('{"a":' * 200_000 + "\n")
    chat.assistant("After.")
    capped_sweep(30, 400)
    assert core.texts() == ["Before.", "After."]


@linux_only
def test_front_matter_that_nests_or_expands_without_end_hides_no_other_note(core):
    aliases = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}*k{n}]\n" for n in range(30))
    core.note("A sound note.")
    for name, block in {"deep": "tags: " + "[" * 2_000, "laughs": f"k0: &k0 [a]\n{aliases}tags: *k30"}.items():
        (core.vault / f"{name}.md").write_text(f"---\n{block}\n---\nText.\n")
    (core.root / "index").rename(core.root / "old index")
    capped_sweep(30, 400)
    assert len(core.store.catalog.notes()) == 3


@pytest.mark.parametrize("cut", [1_000, 21_000])
def test_no_cut_leaves_part_of_a_secret(cut):
    """The cuts are where the kept text ends, and where the text that is scanned ends."""
    sample = next(each for each in sample_secrets() if each.secret.startswith("ghp_"))
    for shift in range(0, 80, 8):
        edge = ("word " * cut)[: cut - shift]
        kept = redact_and_clip(f"{edge} {sample.secret} {'word ' * 9_000} {sample.secret} {edge}", 2_000)
        assert len(kept) <= 2_000
        assert "ghp_" not in kept and sample.secret[-6:] not in kept


def test_a_private_block_that_opens_in_the_part_left_out_still_hides_the_end():
    assert "salary" not in redact_and_clip(f"{'word ' * 9_000}<private>{'salary ' * 9_000}", 2_000)


def test_a_long_prompt_command_or_title_is_cut_to_its_limit(core, chat):
    long = f"echo {'word ' * 9_000}end"
    chat.user("Run it.").shell(long).stop()
    for kept, limit in ((searchable(long), 40_000), (core.texts()[1], 2_000)):
        assert limit * 0.9 < len(kept) <= limit and kept.startswith("echo") and kept.endswith("end")
    fields = checked_fields({"title": long, "summary": long, "tags": [long]})
    assert all(len(line) <= 300 and line[-1] == "…" for line in (fields["title"], fields["summary"], *fields["tags"]))


def test_a_note_file_over_its_limit_is_named(core, monkeypatch):
    monkeypatch.setattr("plugin_core.vault.notes.MAX_CHARACTERS", 30_000)
    core.note("A sound note.")
    (core.vault / "long.md").write_text("word " * 6_001)
    (core.vault / "fields.md").write_text(f"---\nsummary: {'word ' * 21_000}\n---\nText.\n")
    assert len(core.notes()) == 3
    fields, long = sorted(core.store.mirror.problems())
    assert "front matter" in fields and "part of it cannot be searched" in long


@pytest.mark.parametrize(("files", "is_left"), [(20, False), (21, True)])
def test_a_hook_leaves_many_outside_changes_to_the_worker(files, is_left, core):
    core.note("A sound note.")
    store = core.store
    store.refresh()
    for number in range(files):
        (core.vault / f"{number}.md").write_text(f"Point {number}.")
    assert store.glance()
    assert (len(store.catalog.notes()) <= files) == store.wants_refresh.is_set() == is_left


def test_what_is_too_large_is_refused_with_its_limit(core, home):
    with pytest.raises(HoldoverError, match="over 32 MB"):
        core.ask("remember", text="x" * wire.MAX_REQUEST_BYTES)
    with pytest.raises(HoldoverError, match="at most 100,000 characters"):
        core.ask("remember", text="x" * (MAX_TEXT_CHARACTERS + 1))
    with pytest.raises(HoldoverError, match="1,000,000 characters"):
        core.ask("keep_document", location="https://example.com", title="Long", text="word " * 200_001)
    (large := home / "large.bin").write_bytes(bytes(attachments.MAX_BYTES + 1))
    assert "20 MB" in core.run("attach", core.note("A note.").id, large, check=False).stderr
    large.write_text(json.dumps({"session": "a", "role": "user", "text": "x" * jsonl.MAX_LINE_BYTES}))
    assert "Line 1" in core.run("import", large, check=False).stderr

"""Claude Code: all that the person said, nothing else as theirs, and the work itself."""

import json
import re
import shutil
from pathlib import Path

import pytest

from plugin_core.records import undone_mark
from plugin_core.store.standing import current
from tests.adapters.test_claude_code import batches
from tests.support.conversation import Conversation

CASES = Path(__file__).parent / "fixtures" / "claude_code" / "cases"
REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)
AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode, read the full transcript at: /a.jsonl"
OBSERVING = "Hello memory agent, you are continuing to observe the primary Claude session."


@pytest.fixture
def chat(core):
    return Conversation(core).user("Go.")


def entries(path):
    """Also checks that reading a row at a time gives the same, and that no cursor holds what the person said."""
    at_once = [entry for batch in batches(path) for entry in batch.entries]
    growing, cursor, read = path.with_suffix(".growing"), {}, []
    growing.write_bytes(b"")
    for line in path.read_bytes().splitlines(keepends=True):
        with growing.open("ab") as file:
            file.write(line)
        [batch] = batches(growing, cursor)
        read += batch.entries
        cursor = json.loads(saved := json.dumps(batch.cursor))
        assert not [each for each in at_once if each.role == "user" and len(each.text) > 9 and each.text in saved]
    assert read == at_once
    assert len({each.message_id for each in read if each.message_id}) == sum(bool(each.message_id) for each in read)
    return at_once


def texts(chat, role):
    """After the opening prompt."""
    return [entry.text for entry in entries(chat.transcript)[1:] if entry.role == role]


def swept(core, *cases, folder="-home-sam-shop"):
    project = core.root.parent / ".claude" / "projects" / folder
    project.mkdir(parents=True)
    for case in cases:
        entries(Path(shutil.copy(CASES / f"{case}.jsonl", project)))
    core.sweep()
    assert core.faults() == []
    return [(message["role"], message["text"]) for message in core.messages()]


def theirs(stored):
    return [text for role, text in stored if role == "user"]


def test_words_on_refusing_and_allowing_are_the_users(core):
    assert theirs(swept(core, "permission-feedback")) == [
        "Reset the staging database",
        "Never drop tables on staging, the support team keeps its demo accounts there",
        "and from now on take a snapshot before any truncate",
    ]


@pytest.mark.parametrize("tool", ["Bash", "ExitPlanMode", "mcp__shop__refund"])
@pytest.mark.parametrize("after", ["", "\n\nNote: The user's next message may contain a correction or preference."])
@pytest.mark.parametrize("in_blocks", [False, True])
def test_a_refusal_is_found_without_its_own_field(chat, tool, after, in_blocks):
    notice = f"{REFUSED}Not here.\nUse staging.{after}"
    chat.tool(tool, {}, [{"type": "text", "text": notice}] if in_blocks else notice, failed=True)
    assert [(each.text, each.within_turn) for each in entries(chat.transcript)[1:]] == [
        ("Not here.\nUse staging.", True)
    ]


def test_output_and_notices_around_a_result_are_not_the_users(chat):
    chat.tool("Bash", {"command": "cat log"}, f"{REFUSED}Printed.")
    chat.tool("Bash", {"command": "cat log; false"}, f"Exit code 1\n{REFUSED}Printed.", failed=True)
    chat.tool("Edit", {}, "The user doesn't want to proceed with this tool use. STOP.", failed=True)
    for text in ("Tool loaded.", "<system-reminder>Hm.</system-reminder>", "[Request interrupted by user]"):
        chat.user([{"type": "tool_result", "tool_use_id": "t"}, {"type": "text", "text": text}])
    assert texts(chat, "user") == []


def test_an_answer_is_stored_with_its_question_and_without_the_other_options(core):
    assert theirs(swept(core, "question-answers")) == [
        "Add background jobs",
        "> Which queue should the jobs use?\n\nNATS, because operations already runs it",
    ]


def test_answers_are_found_in_each_of_their_forms(chat):
    notes = {"Why?": {"notes": "And cost.", "preview": "The agent's."}}
    chat.tool("AskUserQuestion", {}, answers={"Which?": ["A", "B"], "Why?": "Speed", "When?": ""}, annotations=notes)
    chat.tool("AskUserQuestion", {}, 'User has answered your questions: "Who?"="Me", "How?"="By hand". You can go on.')
    left = 'Questions asked:\n- "Where?"\n  Answer: Here\n- "What?"\n  (No answer provided)'
    chat.tool("AskUserQuestion", {}, f"{REFUSED}The user wants to clarify these questions.\n{left}", failed=True)
    assert texts(chat, "user") == [
        "> Which?\n\nA, B",
        "> Why?\n\nSpeed\nAnd cost.",
        "> Who?\n\nMe",
        "> How?\n\nBy hand",
        "> Where?\n\nHere",
    ]


def test_a_queued_message_of_an_older_release_is_stored(core):
    stored = swept(core, "queued-in-older-releases")
    assert theirs(stored) == ["Run the import tests", "the supplier files are Latin-1, never UTF-8"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("enqueue:first-message enqueue:second remove remove", ["first-message", "second"]),
        ("enqueue:a remove attachment:a", ["a"]),
        ("enqueue:a attachment:a remove", ["a"]),
        ("enqueue:a remove attachment:a+image", ["a+image"]),
        ("enqueue:a enqueue:b remove remove attachment:b", ["b", "a"]),
        ("enqueue:a enqueue:b remove:b", ["b"]),
        ("enqueue:a dequeue prompt:a enqueue:b remove", ["a", "b"]),
        ("enqueue:a enqueue:b dequeue prompt:a remove", ["a", "b"]),
        ("enqueue:a popAll:a enqueue:b remove", ["b"]),
        ("enqueue:left prompt:resumed enqueue:b remove", ["resumed", "b"]),
        ("enqueue:/model enqueue:b remove", ["b"]),
        ("enqueue:<task-notification> remove", []),
        ("enqueue:a", []),
    ],
)
def test_a_queued_message_counts_once_and_only_if_it_was_sent(chat, steps, expected):
    for operation, _, text in (step.partition(":") for step in steps.split()):
        if operation == "prompt":
            chat.user(text)
        elif operation == "attachment":
            attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": text}
            chat.write(type="attachment", attachment=attachment, uuid=f"row of {text}")
        else:
            chat.write(type="queue-operation", operation=operation, content=text or None)
    said = [each for each in entries(chat.assistant("Done.").transcript)[1:] if each.role == "user"]
    assert [each.text for each in said] == expected
    assert all(each.message_id == f"row of {each.text}" for each in said if f"attachment:{each.text}" in steps)


def test_plans_are_the_agents_and_make_no_note(core):
    stored = swept(core, "approved-plan", "handed-plan")
    assert theirs(stored) == ["Plan a faster export"]
    assert sorted(text for role, text in stored if role == "assistant" and text != "Starting now.") == [
        "# Export rewrite\n\nStream the rows in batches of 750, and write Parquet instead of CSV.",
        "# Search rewrite\n\nMove to trigram indexes.\n\nDon't forget to restart the dev server after step 2.",
    ]
    assert core.notes() == []


def test_a_handed_plan_names_its_old_reading_and_keeps_what_the_person_added(chat):
    handed = f"Implement the following plan:\n\n# Plan{AFTER_PLAN}\n\nUser feedback on this plan: Keep CSV."
    _, plan, added, own = entries(chat.user(handed).user("Implement the following plan: tabs.").transcript)
    assert (plan.role, plan.text, plan.formerly.role, plan.formerly.text) == ("assistant", "# Plan", "user", handed)
    assert [(each.role, each.text) for each in (added, own)] == [
        ("user", "Keep CSV."),
        ("user", "Implement the following plan: tabs."),
    ]


def test_a_plan_is_whole_and_one_that_was_edited_is_kept_too(chat):
    long = "A step.\n" * 2000
    chat.tool("ExitPlanMode", {"plan": long}, plan="Shorter.").tool("ExitPlanMode", {}, plan="From its file.")
    assert texts(chat, "assistant") == [long, "Shorter.", "From its file."]


def test_a_hooks_notice_is_not_the_users(chat):
    chat.write(type="user", message={"content": "Operation stopped by hook: commit first."})
    [_, notice] = entries(chat.transcript)
    assert (notice.role, notice.formerly.role) == ("error", "user")


@pytest.mark.parametrize("folder", ["-home-sam--claude-mem-observer-sessions", "moved"])
def test_an_observers_session_is_passed_over(core, folder):
    assert swept(core, "observer-sessions", folder=folder) == []


def test_hooks_pass_over_an_observer_and_give_it_nothing(core, home):
    core.note("Prices are in cents.", pinned=True, project="")
    observer = Conversation(core, home / ".claude-mem" / "observer-sessions")
    assert observer.start() == ""
    observer.exchange("Write this up.")
    in_project = Conversation(core).write(type="user", message={"content": OBSERVING}, entrypoint="sdk-ts")
    assert in_project.ask(OBSERVING) == ""
    in_project.assistant("Seen.").stop("Seen.")
    assert (core.texts(), core.faults()) == ([], [])


def test_a_persons_headless_run_is_kept_around_an_observers_turn(chat):
    for prompt in ("What is <observed_from_primary_session>?", OBSERVING, "Go on."):
        chat.write(type="user", message={"content": prompt}, entrypoint="sdk-cli").assistant(prompt[:2])
    assert texts(chat, "assistant") == ["Wh", "Go"]
    assert texts(chat.user(OBSERVING), "user") == ["What is <observed_from_primary_session>?", "Go on.", OBSERVING]


def test_an_undone_turn_and_its_note_are_not_current(core):
    swept(core, "undone-turns")
    catalog = core.store.catalog
    items = [*core.notes(), *catalog.with_ids([message["id"] for message in core.messages()])]
    standing = {item.text for item in items if item.id in current(catalog, items)}
    assert not [text for text in standing if "signed cookie" in text]
    assert len([text for text in standing if "cart goes in the database" in text]) == 2


@pytest.mark.parametrize(
    ("chain", "undone"),
    [
        ("p1: a1:p1 p2:a1 a2:p2 p3:a2 a3:p3 p4:a1", "p2 a2 p3 a3"),
        ("p1: a1:p1 p2:a1 p3:a1 a3:p3 p4:a1", "p2 p3 a3"),
        ("p1: a1:p1 p2:", "p1 a1"),
        ("s0: p1:s0 a1:p1 p2:s0", "p1 a1"),
        ("p1: a1:p1 p2:a1 a2:p2 s1:a1 p3:s1", "p2 a2"),
        ("p1: a1:p1 c1: p2:c1 a2:p2 p3:c1", "p2 a2"),
        pytest.param("p1: a1:p1 a2:a1 r1:a1 r2:a2 p2:r1", "", id="parallel calls"),
        pytest.param("p1: a1:p1 p2:a1 s1:a1 a2:p2 p3:a2", "", id="a late row of an earlier turn"),
        pytest.param("p1: a1:p1 p2:a1 a2:p2 c1: p3:c1", "", id="compaction"),
        pytest.param("p1: a1:p1 p2:a1 a2:p2 c1: p3:a1", "", id="compaction that keeps some rows"),
        pytest.param("p1:gone a1:p1 p2:missing", "", id="parents in another file"),
        pytest.param("p1: a1:p1 s1: p2:s1", "", id="a resume with a root of its own"),
        pytest.param("p1: a1:p1 p2:a1 p3:a1 p1: a1:p1 p2:a1 p3:a1 p4:p3", "p2", id="rows written again"),
    ],
)
def test_only_a_prompt_that_goes_back_undoes_turns(core, chain, undone):
    kinds = {
        "p": {"type": "user", "message": {"content": "A prompt."}},
        "a": {"type": "assistant", "message": {"content": "A reply."}},
        "r": {"type": "user", "message": {"content": [{"type": "tool_result"}]}},
        "s": {"type": "system"},
        "c": {"type": "system", "subtype": "compact_boundary"},
    }
    chat, cursor, marks = Conversation(core), {}, set()
    for id, _, parent in (link.partition(":") for link in chain.split()):
        [batch] = batches(chat.write(**kinds[id[0]], uuid=id, parentUuid=parent or None).transcript, cursor)
        cursor = json.loads(json.dumps(batch.cursor))
        marks.update(mark for each in batch.entries if each.role == "undone" for mark in each.text.split()[4:])
    assert marks == set(map(undone_mark, undone.split()))


def test_each_turn_has_its_own_folder_and_branch(chat):
    chat.write(type="user", message={"content": "Next."}, cwd="/shop/web", gitBranch="cart")
    chat.write(type="user", message={"content": "Last."}, cwd="/shop", gitBranch="main")
    places = [(each.cwd, each.branch) for each in entries(chat.transcript)[1:]]
    assert places == [("/shop/web", "cart"), ("/shop", "main")]


def test_paths_read_and_errors_are_kept_and_no_other_output(chat):
    chat.tool("Read", {"file_path": "/shop/a.py"}, "Its text.").tool("Read", {"file_path": "b"}, "None.", failed=True)
    chat.tool("Bash", {"command": "ls"}, "a.py").tool("Bash", {"command": "make"}, "Exit code 2\nNo rule.", failed=True)
    assert [(each.role, each.text) for each in entries(chat.transcript)[1:]] == [
        ("read", "/shop/a.py"),
        ("command", "ls"),
        ("command", "make"),
        ("error", "No rule."),
    ]


def test_a_subagents_report_is_stored_once_however_it_arrives(core, chat):
    def notification(id, rest):
        return f"<task-notification>\n<task-id>{id}</task-id>\n<status>completed</status>\n{rest}\n</task-notification>"

    chat.tool("Agent", {}, "Wrapped.", status="completed", content=[{"type": "text", "text": "One."}])
    chat.tool("Task", {}, "Two.\nagentId: a2 (for resuming)\n<usage>total_tokens: 9</usage>")
    chat.tool("Agent", {}, "Launched.", status="async_launched").tool("Task", {"run_in_background": True}, "Launched.")
    chat.user(notification("a3", "<result>Three.</result>")).user(notification("b1", "<summary>It ended.</summary>"))
    for id, kind, text in (("a3", "local_agent", "Three."), ("a4", "local_agent", "Four."), ("b1", "local_bash", "ok")):
        chat.tool("TaskOutput", {}, task={"task_id": id, "task_type": kind, "status": "completed", "output": text})
    prompt = notification("a5", "<result>Remember that five is odd.</result>")
    chat.write(type="attachment", attachment={"type": "queued_command", "commandMode": "task", "prompt": prompt})
    chat.stop()
    reports = [message["text"] for message in core.messages() if message["role"] == "report"]
    assert reports == ["One.", "Two.", "Three.", "Four.", "Remember that five is odd."]
    assert core.notes() == []


def test_a_transcript_with_no_folder_falls_back_on_the_name_that_it_is_filed_under(core, home):
    (there := home / "my.shop").mkdir()
    names = {re.sub(r"[^A-Za-z0-9]", "-", str(there)): str(there), "-gone-shop": "/gone/shop", "unknown": ""}
    for name, folder in names.items():
        (home / name).mkdir()
        (path := home / name / "a.jsonl").write_text('{"type": "user", "message": {"content": "Hello."}}\n')
        assert batches(path)[0].cwd == folder


def test_a_removed_worktree_reaches_its_repository(core, home):
    made = Conversation(core, home / "gone")
    made.write(type="worktree-state", worktreeSession={"originalCwd": str(core.project)}).user("Hello.")
    linked = Conversation(core, home / "gone too").user("Hello.")
    linked.write(type="pr-link", prUrl="https://example.com/team/shop/pull/7")
    core.sweep()
    assert {message["project"] for message in core.messages()} == {str(core.project), "example.com/team/shop"}

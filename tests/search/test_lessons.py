"""When a lesson is given, and questions about the past, with the real model."""

import json

import pytest

from tests.support.conversation import Conversation
from tests.support.talk import ids_in, injected, load

ASKED = "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?"
ANSWER = "The export loads every row at once. It now streams in batches of 750 rows, and the timeout is unchanged."
LESSON = "The nightly warehouse export timed out since load_all_rows held every row. Raising the timeout was rejected."
AGAIN = "our overnight warehouse export job hit its timeout again, how do I fix it"


@pytest.fixture
def lesson(holdover):
    (holdover.project / "README.md").write_text("A shop.\n")
    (file := holdover.project / "warehouse_export.py").write_text("def load_all_rows(): ...\n")
    Conversation(holdover).user(ASKED).tool("Edit", {"file_path": str(file)}).assistant(ANSWER).stop()
    Conversation(holdover).user("Make the logo smaller.").assistant("The logo is 40 pixels wide now.").stop()
    [source] = [hit["id"] for hit in holdover.ask("recall", query=ANSWER)["hits"] if hit["role"] == "assistant"][:1]
    saved = holdover.ask("remember", text=LESSON, kind="decision", sources=[source], files=[file.name])
    holdover.settle()
    return saved["id"]


def after(chat, tool, **given):
    output = chat.product.hook("claude-code", chat.payload("PostToolUse", tool_name=tool, tool_input=given))
    return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_lesson_is_given_whole_in_place_of_its_exchange_and_not_to_a_chore_or_a_plan_that_has_it(holdover, lesson):
    given = injected(holdover, AGAIN)
    assert ids_in(given) == [lesson] and LESSON in given and "750" not in given
    assert injected(holdover, "commit and push") == ""
    assert injected(holdover, f"Implement the plan. {LESSON} Stream the rows instead.") == ""
    assert LESSON not in Conversation(holdover).start()


def test_a_lesson_is_held_against_the_checkout(holdover, lesson):
    file = holdover.project / "warehouse_export.py"
    assert "not in its files" not in injected(holdover, AGAIN)
    file.write_text("def stream(): ...\n")
    assert "(not in its files now: load_all_rows)" in injected(holdover, AGAIN)
    file.unlink()
    assert injected(holdover, AGAIN) == ""
    assert "(gone since: warehouse_export.py)" in injected(holdover, "why did we reject raising the export timeout?")


def test_a_vague_prompt_gets_its_lesson_once_the_agents_looks_show_the_subject(holdover, lesson):
    chat = Conversation(holdover)
    assert chat.ask("Please look into ticket OPS-4417.") == ""
    assert after(chat, "Read", file_path=str(holdover.project / "README.md")) == ""
    said = after(chat, "Grep", pattern="nightly export timeout|load_all_rows")
    said += after(chat, "Read", file_path=str(holdover.project / "warehouse_export.py"))
    assert said.count(LESSON) == 1 and len(said) <= 600
    assert after(chat, "Grep", pattern="nightly warehouse export") == ""
    assert holdover.ask("why")["prompts"][0]["cue"] == "look"


def test_a_question_about_the_past_gets_the_best_answer_or_is_told_that_there_is_none(holdover):
    queue = ["The job queue loses jobs after a restart. What can we do?"]
    queue.append("Redis was not persisting them. I replaced Redis with a Postgres table.")
    load(holdover, {"queue": queue}, time="2025-01-01")
    load(holdover, {f"logo-{n}": [f"Make logo {n} smaller.", f"Logo {n} is 40 pixels wide now."] for n in range(8)})
    holdover.configure("recall_threshold = 0.999")
    assert "not persisting them" in injected(holdover, "why did we drop Redis?")
    assert "no record" in injected(holdover, "why did we choose Kafka for telemetry?")
    assert injected(holdover, "how do I choose Kafka partitions?") == ""


def test_a_question_reaches_past_what_is_held_in_memory(holdover):
    holdover.configure('model = "none"')
    load(
        holdover, {"queue": ["Jobs get lost.", "Redis was not persisting them, so I dropped Redis."]}, time="2025-01-01"
    )
    later = [text for n in range(100) for text in (f"Rename widget w{n}x.", f"Widget w{n}x is renamed.")]
    load(holdover, {f"later-{n}": later for n in range(21)})
    assert holdover.found("Redis")
    assert "not persisting them" in injected(holdover, "why did we drop Redis?")


def test_a_lesson_reaches_the_other_repositories_of_a_workspace_and_its_conversation_does_not(holdover, lesson, home):
    (client := home / "client").mkdir()
    assert Conversation(holdover, client).ask(AGAIN) == ""
    tables = (f"[projects.{json.dumps(str(folder))}]\nworkspace = 'shop'\n" for folder in (holdover.project, client))
    holdover.configure("".join(tables))
    given = Conversation(holdover, client).ask(AGAIN)
    assert LESSON in given and f"{holdover.project.name}]" in given and "750" not in given
    assert Conversation(holdover, client).ask("How wide is the logo now?") == ""

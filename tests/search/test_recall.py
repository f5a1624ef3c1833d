"""What a prompt gets, with the real model."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from plugin_core.home import Home
from plugin_core.search.ranking import DEPTH, rerank
from plugin_core.store.catalog import Catalog
from tests.support.environment import CHECKOUT
from tests.support.talk import converse, ids_in, injected, load

NOTES = json.loads((CHECKOUT / "benchmarks" / "data" / "notes.json").read_text("utf-8"))["notes"]
# Conversations about other things, so that a match has rivals.
BACKGROUND = {f"other-{note['id']}": [note["text"], "Understood."] for note in NOTES}

THUMBNAILS = [
    "Thumbnails of portrait photos come out sideways. Can you fix make_thumbnail?",
    "I will rotate every portrait image by 90 degrees before resizing.",
    "No, that breaks scans. Apply the EXIF orientation tag, and leave images without one alone.",
    "Final rule for thumbnails: make_thumbnail applies the EXIF orientation, then resizes to 320 pixels.",
    "Different topic: the office plants need a watering rota.",
    "Here is a rota: ferns on Mondays, cacti monthly.",
]
AMENDMENT = [
    "An update to the make_thumbnail rule: retina screens need more than 320 pixels.",
    "Amended: make_thumbnail still applies the EXIF orientation, then resizes to 640 pixels.",
]
CRASH = [
    "The importer dies with PoolTimeoutError: QueuePool limit of size 5 overflow 10 reached.",
    "load_batch never closed its session. It now uses a with block, and the PoolTimeoutError is gone.",
]


def test_an_injection_gives_what_was_settled_and_then_what_amended_it(holdover):
    load(holdover, BACKGROUND | {"thumbnails": THUMBNAILS})
    prompt = "Portrait photos have sideways thumbnails again after the refactor."
    given = injected(holdover, prompt)
    assert "EXIF orientation" in given and "320 pixels" in given
    assert "90 degrees" not in given and "rota:" not in given

    load(holdover, {"retina": AMENDMENT})
    given = injected(holdover, prompt)
    assert given.index("640 pixels") < given.index("sideways") and len(given) <= 2_000


def test_an_excerpts_id_opens_what_was_settled_and_a_weak_note_stays_out_beside_it(holdover):
    export = [
        "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?",
        "I would raise the statement timeout to an hour.",
        "No, don't raise the timeout. It loads every row at once; stream it instead.",
        "Done. The export now streams in batches of 750 rows, never more, and the timeout stays at ten minutes.",
    ]
    converse(holdover, "one", *export, "Remember that we deploy on Tuesdays, after the warehouse sync.", "Noted.")
    given = injected(holdover, "our overnight warehouse export job hit its timeout again, how do I fix it", "two")
    assert "Tuesdays" not in given
    [id] = ids_in(given)
    assert [each["text"] for each in holdover.ask("read", id=id)["messages"]] == export[2:]
    [chosen] = [each for each in holdover.ask("why")["prompts"][0]["candidates"] if each["outcome"] == "injected"]
    assert chosen["id"] == id

    assert "Tuesdays" in injected(holdover, "which day do we deploy?", "two")
    assert injected(holdover, "on which day of the week do we deploy?", "two") == "", "the agent's 'Noted.' is no news"


def test_follow_ups_chores_and_other_subjects_get_nothing(holdover):
    chores = {"chores": ["Run the tests and push.", "Done: pushed."], "agreeing": ["Yes, go on.", "Going on."]}
    load(holdover, BACKGROUND | chores | {"thumbnails": THUMBNAILS})
    holdover.ask("remember", text="本番環境へのデプロイは金曜日には行わない。")
    quiet = (
        "yes",
        "Yes, go on.",
        "try again",
        "Run the tests and push.",
        "write a limerick about compilers",
        "この関数を説明して",
    )
    assert [injected(holdover, prompt) for prompt in quiet] == [""] * len(quiet)
    assert "金曜日" in injected(holdover, "金曜日に本番デプロイしてもいい？")


def test_a_long_paste_still_finds_the_earlier_fix(holdover):
    load(holdover, BACKGROUND | {"crash": CRASH})
    chatter = [
        f"2026-03-02 10:{n % 60:02}:07 INFO request {n} served /catalog/{n * 7} in {n % 90} ms" for n in range(200)
    ]
    frames = [f'  File "/srv/app/layer{n}.py", line {n}, in dispatch\n    return handler(request)' for n in range(30)]
    error = "PoolTimeoutError: QueuePool limit of size 5 overflow 10 reached"
    assert "never closed its session" in injected(
        holdover, "\n".join(["what now?", *chatter, *frames, error, *chatter])
    )
    assert injected(holdover, "\n".join(["what now?", *chatter, *frames])) == ""


def test_an_exchange_in_the_middle_of_a_very_long_session_is_found(holdover):
    turns = [
        text for n in range(45) for text in (f"Translate chapter {n} into Dutch.", f"Chapter {n} is in Dutch now.")
    ]
    load(holdover, BACKGROUND | {"long": [*turns, *CRASH, *turns]})
    assert "never closed its session" in injected(
        holdover, "PoolTimeoutError: QueuePool limit of size 5 overflow 10 reached"
    )


def test_a_reworded_prompt_finds_a_fact_in_a_new_users_store(holdover):
    converse(holdover, "one", "We use PostgreSQL 16 as the database in this project.", "Understood.")
    converse(holdover, "two", "Our staging server is called bluefin and is only reachable over the VPN.", "Got it.")
    assert "PostgreSQL 16" in injected(holdover, "Which database does this app run on?")
    assert "bluefin" in injected(holdover, "how do I connect to the staging machine?")
    assert injected(holdover, "explain closures with an example") == ""


def test_time_words_filters_and_notes_steer_a_search(holdover):
    now = datetime.now(UTC)
    times = {"Lisbon": now - timedelta(days=7), "Oslo": datetime(2021, 3, 15), "Quito": now - timedelta(days=90)}
    for city, time in times.items():
        load(holdover, {city: [f"We picked {city} for the offsite."]}, time=time.isoformat())
    load(holdover, {"theirs": ["We picked Perth for the offsite."]}, project='it\'s "theirs" OR 1=1')

    def cities(query="where is the offsite", **filters):
        return [text.split()[2] for text in holdover.found(query, **filters)]

    assert cities("the offsite we picked last week")[0] == "Lisbon"
    assert cities("the offsite we picked in March 2021")[0] == "Oslo"
    assert cities(until="2021") == ["Oslo"] and cities(since="past month") == ["Lisbon"]
    assert "Perth" not in cities() and cities(all_projects=True)[-1] == "Perth"
    assert cities(project='it\'s "theirs" OR 1=1') == ["Perth"] and cities(hosts=["codex"]) == []

    holdover.ask("remember", text="We picked Turin for the offsite.")
    assert cities()[0] == "Turin" and cities(kinds=["note"]) == ["Turin"] and "Turin" not in cities(kinds=["message"])


def test_a_word_of_one_character_is_found_by_keyword(holdover):
    holdover.configure('model = "none"')
    load(holdover, {"pets": ["我的猫喜欢睡觉"], "work": ["服务器需要重启"]})
    assert holdover.found("猫") == ["我的猫喜欢睡觉"]


def test_deep_search_says_when_it_has_no_reranker(holdover, home):
    holdover.ask("remember", text="Backups run every night.")
    holdover.configure(f"reranker = {json.dumps(str(home))}")
    done = holdover.run("recall", "backups", "--deep")
    assert "every night" in done.stdout and "needs onnx/model.onnx" in done.stderr


def test_a_rerankers_opinion_reorders_the_best_hits_and_loses_none(holdover):
    load(holdover, {f"night-{n}": [f"Backup {n} runs at night."] for n in range(DEPTH + 5)})
    catalog = Catalog(Home(holdover.root).catalog)
    keys = catalog.db.column("SELECT key FROM chunks ORDER BY key")
    ranked = [SimpleNamespace(key=key, score=1 - key / 100) for key in keys]
    judge = SimpleNamespace(scores=lambda query, passages: [5.0 if query in each else -5.0 for each in passages])
    assert [each.key for each in rerank(judge, catalog, "Backup 7 ", ranked)] == [keys[7], *keys[:7], *keys[8:]]

"""However notes are superseded, reinstated and forgotten, one version holds."""

import pytest

from plugin_core.errors import HoldoverError
from tests.support.conversation import Conversation


@pytest.fixture
def save(holdover):
    return lambda day, **fields: holdover.ask("remember", text=f"We deploy on {day}.", **fields)["id"]


def holding(holdover):
    notes = holdover.ask("browse", kinds=["note"])["items"]
    return [note["id"] for note in notes if note["status"] == "current"]


def test_reinstating_a_note_revives_nothing_else(holdover, save):
    Conversation(holdover).exchange("The release train leaves weekly.")
    holdover.run("sweep")
    message, old = holdover.messages()[0]["id"], save("Monday")
    new = save("Friday", supersedes=old)
    holdover.ask("revise", id=message, superseded_by=new)
    assert holdover.ask("revise", id=old, superseded_by="")["status"] == "current"
    assert holdover.ask("read", id=message)["status"] == "superseded"


def test_the_old_note_holds_again_once_its_correction_is_forgotten_or_deleted(holdover, save):
    old = save("Monday")
    holdover.ask("forget", ids=[save("Friday", supersedes=old)])
    assert holding(holdover) == [old]
    assert "superseded_by" not in next(holdover.vault.glob("notes/*")).read_text()
    save("Sunday", supersedes=old)
    next(holdover.vault.glob("notes/*sunday*")).unlink()
    assert holding(holdover) == [old]


def test_forgetting_the_middle_of_three_versions_leaves_the_last(holdover, save):
    middle = save("Tuesday", supersedes=save("Monday"))
    last = save("Friday", supersedes=middle)
    holdover.ask("forget", ids=[middle])
    assert holding(holdover) == [last]


def test_superseding_a_note_twice_leaves_the_latest(holdover, save):
    old = save("Monday")
    save("Tuesday", supersedes=old)
    latest = save("Friday", supersedes=old)
    assert holding(holdover) == [latest]


def test_changing_back_leaves_the_first(holdover, save):
    old = save("Monday")
    holdover.ask("revise", id=save("Friday", supersedes=old), superseded_by=old)
    assert holding(holdover) == [old]


def test_repeating_an_earlier_correction_leaves_the_last(holdover, save):
    first = save("Monday")
    middle = save("Tuesday", supersedes=first)
    last = save("Friday", supersedes=middle)
    holdover.ask("revise", id=first, superseded_by=middle)
    assert holding(holdover) == [last]


def test_a_correction_takes_the_place_of_its_predecessors_in_search_titles_and_links(holdover):
    def first_hit(**options):
        return holdover.ask("recall", query="On-call owner", **options)["hits"][0]["id"]

    def targets(id):
        return {link["target"] for link in holdover.ask("read", id=id)["links"] if link["relation"] == "mentions"}

    old = holdover.ask("remember", text="Priya is the on-call owner.", title="On-call owner", tags=["rota"])["id"]
    linking = [holdover.ask("remember", text=f"For outages see [[{name}]].")["id"] for name in ("On-call owner", old)]
    holdover.settle()
    assert first_hit() == old
    second = holdover.ask("remember", text="It is Marek.", supersedes="On-call owner")
    assert second["title"] == "On-call owner" and first_hit() == second["id"]
    third = holdover.ask("remember", text="Lena has it from April.", title="Pager", valid_from="2020-04-01")["id"]
    holdover.ask("revise", id="On-call owner", superseded_by=third)

    assert first_hit() == holdover.ask("read", id="On-call owner")["id"] == third
    assert first_hit(tags=["rota"]) in (old, second["id"]), "a correction outside the filter stays out"
    assert [targets(id) for id in linking] == [{third}, {third}]
    assert {node["id"] for node in holdover.ask("explore", id=third, relation="mentions")["nodes"]} == set(linking)
    assert holdover.ask("read", id=old)["status"] == "superseded"
    with pytest.raises(HoldoverError, match="Give the id"):
        holdover.ask("forget", ids=["On-call owner"])

    holdover.ask("forget", ids=[third])
    assert first_hit() == second["id"] and targets(linking[1]) == {second["id"]}


def test_a_title_that_is_handed_on_is_not_caught_by_an_earlier_link(holdover):
    first = holdover.ask("remember", text="Priya.", title="Owner")["id"]
    (holdover.vault / "by hand.md").write_text('---\ntitle: Owner\nsupersedes: "[[Owner]]"\n---\nMarek.\n')
    last = holdover.ask("remember", text="Lena.", supersedes=first)
    assert (last["title"], holding(holdover)) == ("Owner", [last["id"]])


@pytest.mark.parametrize("seconds", [(1, 2, 3), (1, 1, 1)], ids=["one after another", "in one second"])
def test_tend_takes_a_switch_for_a_possible_contradiction(holdover, seconds):
    texts = ("we use Jest for unit tests", "Jest runs the unit tests in band", "we switched to Vitest, Jest is gone")
    jest, in_band, vitest = (
        holdover.json("remember", text, env={"HOLDOVER_NOW": f"2026-03-04T05:06:0{second}Z"})["id"]
        for text, second in zip(texts, seconds, strict=True)
    )
    pairs = [{note["id"] for note in each["notes"]} for each in holdover.ask("tend")["contradictions"]["items"]]
    assert {jest, vitest} in pairs and {jest, in_band} not in pairs

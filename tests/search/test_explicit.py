"""Explicit search: the order of its hits, its pages and its filters."""

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.search.engine import Engine
from plugin_core.search.meaning import Meaning
from plugin_core.search.query import Query
from tests.support.agent import over_stdio
from tests.support.conversation import Conversation
from tests.support.in_process import InProcess
from tests.support.marks import slow
from tests.support.serving import Server
from tests.support.talk import load

ANSWER = "The integration tests start a database of their own, so Docker has to be up before you run any of them."


def hits(holdover, query, **options):
    return holdover.ask("recall", query=query, limit=100, **options)["hits"]


def test_commentary_ranks_last_and_the_usual_command_is_found(holdover):
    chat = Conversation(holdover).user("Get the branch green.")
    commentary = [f"Let me run the integration tests, take {number}." for number in range(7)]
    for number, line in enumerate(commentary):
        chat.assistant(line).shell(f"make integration-test 2>&1 | tail -{number + 10}")
    chat.shell("make run-integration-tests", exit_code=127).shell("git commit -m 'Run the integration tests\n\nAll.'")
    chat.assistant("I see E4711 in the log.").shell("docker ps").assistant(ANSWER)
    for number in range(25):
        chat.user(f"Did you run the integration tests of shard {number}?").assistant(f"Shard {number} ran, and passes.")
    holdover.run("sweep")

    found = hits(holdover, "how do I run the integration tests")
    texts = [hit["text"] for hit in found]
    assert [hit["text"][:21] for hit in found[:20] if hit["role"] == "command"] == ["make integration-test"]
    assert sum(text.startswith("make integration-test") for text in texts) == 7
    assert set(commentary) <= set(texts[-8:])
    assert [hit["score"] for hit in found] == sorted((hit["score"] for hit in found), reverse=True)
    assert holdover.found("E4711")[0] == "I see E4711 in the log."
    session = holdover.ask("read", id=chat.id, limit=100)["messages"]
    assert set(commentary) < {message["text"] for message in session}


def test_commentary_does_not_crowd_an_answer_out_of_the_index(home):
    core = InProcess(home)
    Conversation(core).exchange("Why is the build red?", ANSWER)
    chat = Conversation(core).user("Go.")
    for number in range(Query.breadth * 6):
        chat.assistant(f"Integration tests, {number}:")
    chat.stop()
    engine = Engine(core.store, Meaning(core.store, print), lambda place, error: pytest.fail(str(error)))
    engine.await_texts(120)
    found = engine.search(Query("integration tests")).candidates
    assert any(each.matches and not each.is_commentary for each in found)


def test_pages_hold_every_match_once_and_agree_on_the_total(holdover):
    words = ["cart", "tax", "invoice", "refund", "export", "ledger", "coupon"]
    sessions = {
        f"s{number}": [f"Look at {words[number % 7]} {number}.", f"{'The walrus ' * (1 + number % 3)}did it: {number}."]
        for number in range(130)
    }
    load(holdover, sessions)
    holdover.ask(
        "revise", id=hits(holdover, "walrus")[0]["id"], superseded_by=holdover.ask("remember", text="No.")["id"]
    )
    holdover.settle()

    def paged(limit):
        pages = [holdover.ask("recall", query="walrus", limit=limit, offset=offset) for offset in range(0, 300, limit)]
        [total] = {page["total_count"] for page in pages}
        rows = [(hit["id"], hit["text"]) for page in pages for hit in page["hits"]]
        assert len(rows) == len(set(rows)) == total
        return rows

    rows = paged(20)
    assert rows == paged(100)
    assert {text for _, text in rows} >= {reply for _, reply in sessions.values()}


@pytest.fixture(params=["here", *slow("on a server")])
def shop(request, holdover, tmp_path):
    """A repository's history, in which what the filters select ranks below 1,100 other matches."""
    (tmp_path / "owner").mkdir()
    (owner := InProcess(tmp_path / "owner")).configure('model = "none"')
    server = Server(owner) if request.param == "on a server" else None
    holdover.configure(server.admit().config if server else 'model = "none"')
    for name in (".git/HEAD", "cart.py", "src/cart.py", "src/minicart.py"):
        (holdover.project / name).parent.mkdir(exist_ok=True)
        (holdover.project / name).write_text("ref: refs/heads/main\n")
    noise = Conversation(holdover)
    for number in range(1_100):
        noise.user(f"Rounding, rounding {number}")
    chat = Conversation(holdover)
    for branch, file in (("it's/odd", "src/cart.py"), ("main", "cart.py"), ("main", "src/minicart.py")):
        prompt = {"content": f"Correct the rounding of the discounted prices in {file}"}
        chat.user(prompt["content"]).shell(f"pytest -k rounding --deselect slow --cov {file}")
        chat.tool("Edit", {"file_path": str(holdover.project / file)}).assistant(
            f"Rounding in {file} is half-even now."
        )
        rows = chat.transcript.read_text().splitlines()
        marked = (row if "gitBranch" in row else f'{row[:-1]}, "gitBranch": "{branch}"}}' for row in rows)
        chat.transcript.write_text("\n".join(marked) + "\n")
    try:
        holdover.run("sweep")
        holdover.ask("remember", text="Sums are kept in cents, so that rounding happens once.", tags=["money"])
        yield holdover
    finally:
        if server:
            server.kill()


def test_filters_are_exact_however_low_their_matches_rank(shop):
    def files(query="rounding", **options):
        """Each hit's role, and the file that its text names."""
        found = hits(shop, query, **options)
        return sorted((hit.get("role", "note"), *(w for w in hit["text"].split() if ".py" in w)) for hit in found)

    def work_on(*names):
        return sorted((role, name) for role in ("user", "command", "assistant") for name in names)

    everything = ("cart.py", "src/cart.py", "src/minicart.py")
    assert not [hit for hit in hits(shop, "rounding") if hit.get("role") == "command"]
    assert files(branch="it's/odd") == work_on("src/cart.py")
    assert files(branch="odd") == files(file="art.py") == files(file="%") == files(branch="main", kinds=["note"]) == []
    for spelling in ("src/cart.py", "./src/cart.py", str(shop.project / "src/cart.py")):
        assert files(file=spelling) == work_on("src/cart.py")
    assert files(file="cart.py") == work_on("cart.py")
    assert files(file="cart.py", folder=shop.project / "src") == work_on("src/cart.py")
    assert files(file="minicart.py") == files(file="src/", branch="main") == work_on("src/minicart.py")
    assert files(kinds=["command"]) == [("command", name) for name in everything]
    assert files(kinds=["command", "fact"]) == [*(("command", name) for name in everything), ("note",)]
    assert files("py", kinds=["edit"]) == [("edit", name) for name in everything]
    assert files("minicart", kinds=["message", "edit"]) == files("minicart", kinds=["message"])
    assert files(tags=["money"]) == [("note",)]
    assert shop.ask("browse", kinds=["edit"])["total_count"] == 3
    with pytest.raises(HoldoverError, match="whole project"):
        files(file=".")

    [hit] = shop.json("recall", "rounding", "--branch", "main", "--file", "src", "--kind", "command")["hits"]
    with over_stdio(shop) as agent:
        told = agent.call("recall", query="rounding", branch="main", file="src", kind="command")
    assert hit["text"].endswith("src/minicart.py") and hit["id"] in told and "total_count=1 " in told

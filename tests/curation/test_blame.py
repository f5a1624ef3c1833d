"""`blame` and `recall` answer on demand what tool time answers unasked."""

from tests.support.conversation import Conversation


def test_a_file_gets_its_rulings_and_changes_and_an_error_its_cure(holdover):
    holdover.run("stats")
    (holdover.project / "billing").mkdir()
    rates = {"file_path": str(holdover.project / "billing/rates.py")}
    first, second, third = (Conversation(holdover) for _ in range(3))
    first.user("Add the reduced VAT rate for books.").tool("Edit", rates)
    first.assistant("Books now carry seven percent.").user("Remember that billing/rates.py has no floats.").stop()
    second.user("Round the totals.").tool("Read", rates)
    second.tool("Edit", {"file_path": str(holdover.project / "docs/rates.py")}).stop()
    third.user("Run the export.")
    error = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
    third.tool("Bash", {"command": "python export.py"}, error, failed=True)
    third.shell("pip install pyyaml").shell("python export.py").stop()
    holdover.settle()

    blamed = holdover.ask("blame", file=rates["file_path"])
    [ruling], [change] = blamed["rulings"], blamed["changes"]
    assert ruling["match"] == "billing/rates.py has no floats."
    assert (change["session"], change["match"]) == (first.id, "Add the reduced VAT rate for books.")
    assert "seven percent" in change["outcome"]
    assert holdover.ask("blame", file="./billing/rates.py") == blamed
    assert holdover.ask("blame", file="cart.py")["total_count"] == 0
    printed = holdover.run("blame", "rates.py").stdout
    assert all(text in printed for text in ("has no floats", "Changed in 2 sessions", "File: docs/rates.py"))

    for query in ("billing/rates.py", rates["file_path"]):
        hits = holdover.ask("recall", query=query)["hits"]
        assert [hit["id"] for hit in hits[:2]] == [ruling["id"], change["id"]] and "VAT" in hits[1]["match"]
        assert len({hit["id"] for hit in hits}) == len(hits)
    assert holdover.ask("recall", query="billing/rates.py", hosts=["codex"])["hits"] == []
    for query in (f"Traceback (most recent call last):\n{error}", "how did we fix no module named yaml?"):
        assert "After `pip install pyyaml`" in holdover.ask("recall", query=query)["hits"][0]["match"]

    later = Conversation(holdover)
    for given in ({"file_path": "cart.py"}, rates):
        holdover.hook("claude-code", later.payload("PostToolUse", tool_name="Read", tool_input=given))
    [logged] = holdover.ask("why", limit=10)["prompts"]
    assert (logged["cue"], logged["prompt"], logged["candidates"][0]["id"]) == (
        "file",
        "billing/rates.py",
        ruling["id"],
    )
    assert holdover.run("why").stdout.startswith("File read")
    counts = holdover.ask("stats")["recall"]
    assert (counts["prompts"], counts["spoke_after_tools"]) == (0, 1) and counts["estimated_tokens_injected"]
    holdover.ask("forget", ids=[ruling["id"], *ruling.get("sources", ())])
    assert holdover.files_holding("has no floats") == []

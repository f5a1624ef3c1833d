"""What is forgotten on a server is gone from the client too."""

from holdover.remote.client.outbox import Outbox
from plugin_core.home import Home
from plugin_core.records import Message
from plugin_core.settings import load_settings
from plugin_core.store.store import Store
from tests.support.conversation import Conversation
from tests.support.repositories import git, make_repository


def test_it_does_not_come_back_after_leaving_the_server(holdover, alice):
    chat = Conversation(holdover).exchange("The zanzibar deal closes soon.", "Noted.")
    holdover.settle()
    holdover.configure(alice.config)
    chat.user("Plan the zanzibar launch.").tool("TaskCreate", {"subject": "Announce zanzibar"}, task={"id": "1"})
    Conversation(holdover).user("Rename the logo.")
    holdover.run("sweep")
    holdover.run("forget", "--session", chat.id, "--yes")
    assert holdover.files_holding("zanzibar") == []
    holdover.configure("")
    holdover.run("sweep")
    assert [each["text"] for each in holdover.messages()] == ["Rename the logo."]
    assert holdover.files_holding("zanzibar") == []


def test_it_leaves_the_captures_that_the_server_refused(holdover, alice):
    holdover.configure(alice.config)
    settings = load_settings(Home(holdover.root), {})
    outbox = Outbox(Store(Home(holdover.root), settings), settings)
    texts = {"one": "The zanzibar deal closes soon.", "two": "Rename the logo."}
    outbox.add_messages([Message(name, "shop", "codex", name, "user", text, 1e9) for name, text in texts.items()])
    [capture] = outbox.waiting()
    capture.rename(capture.with_suffix(".refused"))
    assert "Add --yes" in holdover.run("forget", "--session", "one", check=False).stderr
    assert holdover.files_holding("zanzibar")
    holdover.run("forget", "--session", "one", "--yes")
    assert holdover.files_holding("zanzibar") == []
    assert holdover.files_holding("logo") == outbox.refused() != []


def test_a_clone_of_a_template_is_told_and_forgets_only_what_it_made(holdover, alice, home):
    holdover.configure(f'server = "{alice.url}"\ntoken = "{alice.token}"')
    for name in ("alpha", "beta"):
        clone = make_repository(home / name, "https://example.com/acme/starter")
        Conversation(holdover, clone).exchange(f"From now on, deploy to {name}.", f"Noted {name}.")
        holdover.ask("settle")
        git(clone, "remote", "set-url", "origin", f"https://example.com/acme/{name}")
        brief = Conversation(holdover, clone).start()
    assert "deploy to beta" in brief and "alpha" not in brief
    holdover.ask("forget", project="beta")
    left = holdover.ask("browse", all_projects=True, kinds=["message"])["items"]
    assert sorted(item["text"] for item in left) == ["From now on, deploy to alpha.", "Noted alpha."]

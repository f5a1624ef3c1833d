"""Which project a session's turns are filed under."""

import pytest

from tests.support.conversation import Conversation
from tests.support.repositories import make_repository


def filed(core):
    return {each["text"]: each["project"] for each in core.messages() if each["role"] == "user"}


@pytest.mark.parametrize("by_sweep", [True, False])
def test_one_processs_override_files_no_other_session(by_sweep, core, chat, home, monkeypatch):
    chat.start()
    chat.user("Not captured yet.")
    monkeypatch.setenv("HOLDOVER_PROJECT", "blog")
    core.sweep() if by_sweep else Conversation(core, home / "other").start()
    assert filed(core) == {"Not captured yet.": str(core.project)}


def test_a_session_keeps_its_own_override_whoever_captures_it(core, chat, monkeypatch):
    monkeypatch.setenv("HOLDOVER_PROJECT", "blog")
    chat.start()
    chat.user("Not captured yet.")
    monkeypatch.delenv("HOLDOVER_PROJECT")
    core.sweep()
    assert filed(core) == {"Not captured yet.": "blog"}


@pytest.mark.parametrize("above", ["github.com/acme/work", None])
def test_going_up_a_folder_and_back_does_not_move_the_session(above, core, home):
    if above:
        make_repository(home / "work", f"https://{above}")
    shop = make_repository(home / "work" / "shop", "https://github.com/acme/shop")
    chat = Conversation(core, shop)
    for text, chat.cwd in (("One.", shop), ("Two.", shop.parent), ("Three.", shop)):
        chat.exchange(text)
    name = "github.com/acme/shop"
    assert filed(core) == {"One.": name, "Two.": above or name, "Three.": name}


@pytest.fixture
def code(home):
    for name in ("shop", "blog"):
        make_repository(home / "code" / name, f"https://example.com/ada/{name}")
    return home / "code"


@pytest.mark.parametrize("by_sweep", [True, False])
def test_each_turn_is_filed_under_the_repository_that_it_worked_in(by_sweep, core, code):
    chat = Conversation(core, code)
    for text, folder in (("Hello.", code), ("Work on the shop.", code / "shop"), ("Now the blog.", code / "blog")):
        chat.user(text)
        chat.cwd = folder
        chat.tool("Edit", {"file_path": str(folder / "main.py")}).assistant("Done.")
        by_sweep or chat.stop("Done.")
    core.sweep()
    shop, blog = "example.com/ada/shop", "example.com/ada/blog"
    assert filed(core) == {"Hello.": str(code), "Work on the shop.": shop, "Now the blog.": blog}
    assert {each["text"] for each in core.messages() if each["role"] == "edit"} == {"main.py"}
    assert "Work on the shop" in Conversation(core, code / "shop").start()


def test_so_is_one_that_edits_a_repository_from_outside_with_a_reply_that_comes_late(core, code):
    chat = Conversation(core, code)
    chat.user("Fix the cart.").tool("Edit", {"file_path": str(code / "shop" / "cart.py")}).stop("Fixed.")
    assert core.texts() == ["Fix the cart.", "cart.py", "Fixed."]
    assert {each["project"] for each in core.messages()} == {"example.com/ada/shop"}


def test_a_repositorys_pause_holds_for_a_session_that_began_outside_it(core, code):
    core.run("pause", "--here", cwd=code / "shop")
    chat = Conversation(core, code)
    chat.user("Hello.").assistant("Hi.")
    chat.user("Add the Quillon deal.").tool("Edit", {"file_path": str(code / "shop" / "cart.py")}).assistant("Added.")
    core.sweep()
    assert core.texts() == ["Hello.", "Hi."]


def test_and_in_a_repository_inside_it(core, code):
    core.run("pause", "--here", cwd=code / "shop")
    chat = Conversation(core, code / "shop").exchange("Quillon one.")
    chat.cwd = make_repository(code / "shop" / "vendor" / "lib", "https://example.com/other/lib")
    chat.exchange("Quillon two.")
    core.sweep()
    assert core.files_holding("Quillon") == []


@pytest.mark.parametrize("start", ["shop", ""])
def test_the_first_prompt_after_a_move_brings_that_projects_rules_and_tools_follow(start, core, code):
    core.ask("remember", code / "blog", text="Never push directly to main.", kind="preference")
    chat = Conversation(core, code / start)
    assert "Never push" not in chat.start()
    chat.exchange("Hello.").cwd = code / "blog"
    assert "Never push directly to main." in chat.ask("Ship it.")
    assert chat.ask("Ship it now.") == ""
    saved = core.ask("remember", code / start, host="claude-code", text="Posts are in Markdown.")
    assert saved["project"] == "example.com/ada/blog"


def edit(chat, *files):
    for file in files:
        chat.tool("Edit", {"file_path": str(file)})


@pytest.mark.parametrize("edits", [[], ["cart.py"]])
@pytest.mark.parametrize("clone", ["shop/vendor/lib", "../tmp/lib"])
def test_a_look_into_another_clone_does_not_move_a_turn(clone, edits, core, code):
    chat = Conversation(core, code / "shop")
    chat.start()
    edit(chat.user("Why does the cart crash?"), *(code / "shop" / name for name in edits))
    chat.cwd = make_repository((code / clone).resolve(), "https://example.com/other/lib")
    chat.shell("git log").assistant("It is the library.").stop("It is the library.")
    edit(chat.user("Then work around it."), code / "shop" / "cart.py")
    chat.assistant("Done.").stop("Done.")
    assert {each["project"] for each in core.messages()} == {"example.com/ada/shop"}


def test_a_turn_that_enters_another_repository_and_edits_there_is_filed_there(core, code):
    chat = Conversation(core, code / "shop")
    chat.start()
    chat.user("Announce it in the blog.").cwd = code / "blog"
    edit(chat, code / "blog" / "post.md")
    chat.cwd = code / "shop"
    chat.assistant("Done.").stop("Done.")
    assert filed(core) == {"Announce it in the blog.": "example.com/ada/blog"}


@pytest.mark.parametrize("looks", [True, False])
def test_a_plain_folder_keeps_a_turn_that_touches_a_repository_elsewhere(looks, core, code, home):
    (thesis := home / "thesis").mkdir()
    chat = Conversation(core, thesis).user("Add an alias that builds chapter 2.")
    chat.cwd = code / "blog" if looks else thesis
    chat.shell("git log") if looks else edit(chat, code / "blog" / "zshrc")
    core.sweep()
    assert filed(core) == {"Add an alias that builds chapter 2.": str(thesis)}


@pytest.mark.parametrize("paused", ["blog", "letters"])
def test_an_edit_in_a_paused_project_keeps_the_turn_out_from_any_session(paused, core, code):
    (code / "letters").mkdir()
    core.run("pause", "--here", cwd=code / paused)
    chat = Conversation(core, code / "shop")
    edit(chat.user("Add the Quillon deal."), code / paused / "drafts" / "Quillon.md", code / "shop" / "cart.py")
    chat.assistant("Added Quillon.").stop("Added Quillon.")
    chat.exchange("Next.", "Yes.")
    core.run("unpause", "--here", cwd=code / paused)
    core.sweep()
    assert core.texts() == ["Next.", "Yes."]

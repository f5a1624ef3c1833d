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

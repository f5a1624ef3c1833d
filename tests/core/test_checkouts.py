"""A checkout keeps its memory and its pause when its remote or its folder changes, and no other inherits them."""

import re
import shutil
import time

import pytest

from plugin_core.projects import project_at, project_given
from tests.support.conversation import Conversation
from tests.support.repositories import git, make_repository

OLD, NEW = "git@example.com:ada/shop.git", "git@example.com:acme/shop.git"
RULE, WORK = "Never edit the vendor folder.", "The cart now rounds half up."


def work_in(core, folder):
    core.note(RULE, pinned=True, project=project_at(str(folder), core.settings).name)
    Conversation(core, folder).exchange("Fix the rounding bug in the cart.", WORK)


def remembered_in(core, folder):
    brief = Conversation(core, folder).start()
    assert (RULE in brief) == (WORK in brief)
    return RULE in brief


def unrelated(folder, remote=None, subject="Something else"):
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", subject)
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


@pytest.mark.parametrize(
    "commands",
    [
        [f"set-url origin {NEW}"],
        ["set-url origin git@github-work:ada/shop.git"],
        ["rename origin upstream", f"add origin {NEW}"],
        ["remove origin"],
    ],
)
def test_a_changed_remote_keeps_the_memory(commands, core, home):
    work_in(core, shop := make_repository(home / "shop", OLD))
    for command in commands:
        git(shop, "remote", *command.split())
    (core.root / "state.db").unlink()
    assert remembered_in(core, shop)


def test_so_do_later_clones_and_the_new_name_but_not_another_fork(core, home):
    work_in(core, shop := make_repository(home / "shop", OLD))
    for remote in ("git@example.com:between/shop.git", NEW):
        git(shop, "remote", "set-url", "origin", remote)
        Conversation(core, shop).exchange("Plan the Quillon launch.", "Planned.")
    assert remembered_in(core, make_repository(home / "clone", NEW))
    assert "example.com/ada/shop" in project_given("example.com/acme/shop", "", [], core.settings).names
    assert "Quillon" not in Conversation(core, make_repository(home / "upstream", OLD)).start()


@pytest.mark.parametrize("remote", [None, NEW])
def test_a_moved_repository_keeps_it_and_the_next_in_its_place_gets_none(remote, core, home):
    work_in(core, shop := make_repository(home / "shop"))
    moved = shop.rename(home / "store")
    assert not remembered_in(core, unrelated(shop, remote))
    Conversation(core, shop).exchange("Plan the Quillon launch.", "Planned.")
    assert remembered_in(core, moved)
    assert "Quillon" not in Conversation(core, moved).start()
    assert "Quillon" in Conversation(core, shop).start()


@pytest.mark.parametrize(("before", "after"), [(None, None), (None, NEW), (OLD, NEW), (OLD, None)])
def test_nor_does_one_that_replaces_a_deleted_repository(before, after, core, home):
    work_in(core, shop := make_repository(home / "shop", before))
    shutil.rmtree(shop)
    assert not remembered_in(core, unrelated(shop, after))


@pytest.mark.parametrize("remote", [None, OLD])
@pytest.mark.parametrize("is_seen_without_git", [True, False])
def test_a_repository_keeps_it_when_git_is_removed_or_started_afresh(remote, is_seen_without_git, core, home):
    (cart := make_repository(shop := home / "shop", remote) / "cart.py").write_text("one")
    work_in(core, shop)
    cart.write_text("two")
    assert remembered_in(core, shop)
    shutil.rmtree(shop / ".git")
    assert not is_seen_without_git or remembered_in(core, shop)
    git(shop, "init")
    git(shop, "commit", "--allow-empty", "-m", "Afresh")
    assert remembered_in(core, shop)
    assert project_at(str(shop), core.settings).name == str(shop)


def test_but_not_one_that_is_unpacked_in_its_place_with_files_of_the_same_names_and_dates(core, home):
    (home / "starter").mkdir()
    (home / "starter" / "README.md").write_text("A starter.")
    work_in(core, shop := make_repository(shutil.copytree(home / "starter", home / "shop")))
    shutil.rmtree(shop)
    git(shutil.copytree(home / "starter", shop), "init")
    assert not remembered_in(core, shop)


def test_a_repository_that_is_restored_from_a_copy_keeps_it(core, home):
    work_in(core, shop := make_repository(home / "shop"))
    shutil.copytree(shop, home / "backup", copy_function=shutil.copy)
    shutil.rmtree(shop)
    assert remembered_in(core, (home / "backup").rename(shop))


@pytest.mark.parametrize("top", ["shop", "shop/api"])
def test_a_plain_folder_keeps_it_when_git_is_started_in_it_or_above(top, core, home):
    (api := home / "shop" / "api").mkdir(parents=True)
    work_in(core, api)
    make_repository(home / top)
    assert remembered_in(core, api) and remembered_in(core, home / top)
    shutil.rmtree(home / top / ".git")
    assert remembered_in(core, api)


def test_a_folder_that_is_gone_does_not_join_a_home_under_git(core, home):
    project_at(str(make_repository(home, OLD)), core.settings)
    assert project_at(str(home / "gone"), core.settings).names == (str(home / "gone"),)


def test_a_clone_in_the_place_of_a_plain_folder_gets_none(core, home):
    (shop := home / "shop").mkdir()
    work_in(core, shop)
    shop.rmdir()
    git(home, "clone", make_repository(home / "other"), shop)
    assert not remembered_in(core, shop)


@pytest.mark.parametrize("remote", [OLD, None])
def test_a_pause_outlasts_a_new_remote_and_a_new_folder(remote, core, home):
    core.run("pause", "--here", cwd=(shop := make_repository(home / "shop", remote)))
    git(shop, "remote", "set-url" if remote else "add", "origin", NEW)
    Conversation(core, shop).user("Quillon, never hooked.")
    Conversation(core, shop := shop.rename(home / "store")).exchange("Quillon two.")
    assert core.run("unpause", "--here", cwd=shop).stderr == ""
    Conversation(core, shop).exchange("After.", "Yes.")
    core.sweep()
    assert core.texts() == ["After.", "Yes."]
    assert core.files_holding("Quillon") == []


STARTER = "example.com/acme/starter"


def ruled_in(core, folder, word):
    Conversation(core, folder).exchange(f"From now on, deploy to {word}.", f"Noted {word}.")


def words_told_in(core, folder):
    told = Conversation(core, folder).start()
    listed = " ".join(rule["text"] for rule in core.ask("rules", folder)["rules"])
    found = re.findall(r"deploy to (\w+)", listed)
    assert {*re.findall(r"deploy to (\w+)", told)} == {*found}
    return sorted(found)


def words_stored(core):
    said = {word for text in core.texts() for word in re.findall(r"Noted (\w+)", text)}
    assert said == {word for note in core.notes() for word in re.findall(r"deploy to (\w+)", note.text)}
    return sorted(said)


@pytest.fixture(params=["remote", "folder"])
def template(request, core, home):
    """Two clones of it have each had a rule before they took a remote of their own."""
    template = make_repository(home / "starter", f"https://{STARTER}" if request.param == "remote" else None)
    ruled_in(core, template, "starter")
    for name in ("alpha", "beta"):
        clone = make_repository(home / name, f"https://{STARTER}" if request.param == "remote" else template)
        ruled_in(core, clone, name)
        git(clone, "remote", "set-url", "origin", f"https://example.com/acme/{name}")
        Conversation(core, clone).start()
    ruled_in(core, template, "later")
    return template


def test_clones_of_a_template_take_along_only_what_each_made(template, core, home):
    assert [words_told_in(core, home / name) for name in ("alpha", "beta")] == [["alpha"], ["beta"]]
    assert words_told_in(core, template) == ["later", "starter"]
    time.sleep(1)  # The vault keeps whole seconds.
    core.ask("remember", template, text="Always deploy to nowhere.", kind="preference")
    assert words_told_in(core, home / "beta") == ["beta"]


def test_a_rule_that_a_sibling_had_can_be_asked_for_too(template, core, home):
    ruled_in(core, home / "beta", "alpha")
    assert words_told_in(core, home / "beta") == ["alpha", "beta"]


@pytest.mark.parametrize(("project", "left"), [("beta", ["alpha", "later", "starter"]), ("starter", ["alpha", "beta"])])
def test_forgetting_one_of_them_takes_only_what_it_made(project, left, template, core, home):
    core.ask("forget", home, project=project)
    assert words_stored(core) == left


def test_and_leaves_what_the_others_have_yet_to_hand_in(template, core, home):
    Conversation(core, template).user("Not captured yet.")
    core.ask("forget", home, project="beta")
    core.sweep()
    assert "Not captured yet." in core.texts()


def test_clones_that_had_one_folder_in_turn_are_told_apart(core, home):
    for name in ("alpha", "beta"):
        ruled_in(core, clone := unrelated(home / "new", f"https://{STARTER}", name), name)
        git(clone, "remote", "set-url", "origin", f"https://example.com/acme/{name}")
        Conversation(core, clone).start()
        Conversation(core, clone.rename(home / name)).start()
        time.sleep(1)
    assert [words_told_in(core, home / name) for name in ("alpha", "beta")] == [["alpha"], ["beta"]]


def test_two_clones_that_both_follow_a_transfer_have_and_forget_it_all(core, home):
    clones = [make_repository(home / name, OLD) for name in ("one", "two")]
    git(clones[0], "worktree", "add", home / "three")
    for folder in (*clones, home / "three"):
        ruled_in(core, folder, folder.name)
    core.ask("remember", clones[0], text="The till is blue.")
    for clone in clones:
        git(clone, "remote", "set-url", "origin", NEW)
        Conversation(core, clone).start()
    assert words_told_in(core, clones[1]) == ["one", "three", "two"]
    core.ask("forget", clones[0], project=".")
    assert (core.texts(), core.notes()) == ([], [])

"""A checkout keeps its memory and its pause when its remote or its folder changes, and no other inherits them."""

import shutil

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


def unrelated(folder, remote=None):
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Something else")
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

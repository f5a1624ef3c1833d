"""Which folders are one project."""

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.projects import normalise_remote, project_at, project_given
from plugin_core.settings import ProjectSettings, Settings
from tests.support.conversation import Conversation
from tests.support.repositories import git, make_repository

SHOP = "github.com/acme/shop"
REMOTE = "git@github.com:acme/shop.git"


def name_at(folder, **settings):
    return project_at(str(folder), Settings(**settings)).name


@pytest.mark.parametrize(
    "url",
    [
        REMOTE,
        "github.com:acme/shop",
        "https://github.com/acme/shop",
        "https://GitHub.com/Acme/Shop.git/",
        "https://me:hunter2@github.com/acme/shop.git",
        "https://github.com/acme/shop.git?access_token=hunter2",
        "ssh://git@github.com:22/acme/shop.git",
        "git+ssh://git@github.com/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_name(url):
    assert normalise_remote(url) == SHOP


@pytest.mark.parametrize("path", ["/srv/git/shop.git", "../shop", "file:///srv/shop", "C:\\code\\shop", "C:/code/shop"])
def test_a_local_path_is_no_remote(path):
    assert normalise_remote(path) is None


@pytest.mark.parametrize("remote", [REMOTE, None])
def test_subfolders_worktrees_clones_and_links_are_one_project_without_git_on_the_path(remote, home, monkeypatch):
    main = make_repository(home / "shop", remote)
    (main / "src" / "api").mkdir(parents=True)
    git(main, "worktree", "add", home / "feature")
    git(home, "clone", main, "second")
    git(home, "clone", (home / "second").as_uri(), "third")
    (home / "link").symlink_to(main)
    monkeypatch.setenv("PATH", "")

    folders = ("shop", "shop/src/api", "feature", "second", "third", "link")
    assert {folder: name_at(home / folder) for folder in folders} == dict.fromkeys(
        folders, SHOP if remote else str(main)
    )


def test_origin_comes_before_other_remotes(home):
    main = make_repository(home / "shop")
    git(main, "remote", "add", "upstream", "https://example.com/big/shop")
    assert name_at(main) == "example.com/big/shop"
    git(main, "remote", "add", "origin", REMOTE)
    assert name_at(main) == SHOP


def test_folders_of_the_same_name_and_nested_repositories_stay_apart(home):
    folders = [make_repository(home / each) for each in ("a/app", "b/app", "a/app/vendor/lib")]
    assert len({name_at(folder) for folder in folders}) == 3


def test_a_home_under_git_does_not_swallow_its_folders(home):
    make_repository(home, "git@github.com:me/dotfiles")
    assert name_at(home) == "github.com/me/dotfiles"
    assert name_at(home / "scratch") == str(home / "scratch")


def test_memories_from_before_the_remote_was_added_still_come(core):
    make_repository(core.project)
    core.note("Prices are in cents.", pinned=True)
    git(core.project, "remote", "add", "origin", REMOTE)
    assert "Prices are in cents." in Conversation(core).start()


def test_aliases_join_remotes_and_folders(home):
    projects = {SHOP: ProjectSettings(aliases=("git@gitlab.com:Old/Shop.git", "~/sketches"))}
    old = make_repository(home / "old", "https://gitlab.com/old/shop")
    assert name_at(old, projects=projects) == name_at(home / "sketches" / "cart", projects=projects) == SHOP
    new = project_at(str(make_repository(home / "new", REMOTE)), Settings(projects=projects))
    assert {SHOP, "gitlab.com/old/shop", str(home / "sketches")} <= set(new.names)


def test_the_override_beats_the_remote(home):
    assert name_at(make_repository(home / "shop", REMOTE), project="chosen") == "chosen"


@pytest.mark.parametrize("table", [ProjectSettings(), ProjectSettings(recall=False)])
def test_a_folders_switches_do_not_merge_the_projects_below_it(table, home):
    shop = make_repository(home / "clients" / "shop", REMOTE)
    projects = {str(home / "clients"): table, str(shop): table}
    assert name_at(shop, projects=projects) == SHOP
    assert name_at(home / "clients" / "bank", projects=projects) == str(home / "clients" / "bank")


def test_a_project_is_given_by_its_name_its_ending_its_url_or_its_folder(home):
    shop = make_repository(home / "shop", REMOTE)
    known = [SHOP, "github.com/acme/workshop"]
    for given in (SHOP, "shop", "Acme/Shop", REMOTE, str(shop), "./shop", "~/shop"):
        assert project_given(given, str(home), known, Settings()).name == SHOP
    with pytest.raises(HoldoverError, match="whole name"):
        project_given("shop", str(home), [*known, "gitlab.com/other/shop"], Settings())


def test_tools_that_an_ide_starts_in_its_own_folder_follow_the_hooks(core, home):
    make_repository(core.project, REMOTE)
    (ide := home / "editor" / "bin").mkdir(parents=True)
    Conversation(core).start()
    assert core.ask("remember", ide, host="claude-code", text="Prices are in cents.")["project"] == SHOP
    assert core.ask("remember", ide, text="A person who works there means it.")["project"] == str(ide)

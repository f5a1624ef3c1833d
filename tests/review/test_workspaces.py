"""Repositories in one workspace share their lessons and rules, and nothing else."""

import json

import pytest

from plugin_core.projects import project_at
from tests.support.acting import NO_FORCE, NOTHING, Acting
from tests.support.conversation import Conversation
from tests.support.product import Holdover
from tests.support.repositories import git
from tests.support.reviewing import Request, given, review, say, stating
from tests.support.serving import Server

API, WEB, OTHER = (f"example.com/acme/{name}" for name in ("api", "web", "other"))


def repository(folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main")
    git(folder, "remote", "add", "origin", f"https://{name}.git")
    return folder


def joining(workspace, *tables):
    return "".join(f"[projects.{json.dumps(str(table))}]\nworkspace = '{workspace}'\n" for table in tables)


@pytest.fixture
def api(core, home):
    """The sessions of these tests are in WEB."""
    repository(core.project, WEB)
    core.configure(joining("shop", API, WEB))
    return repository(home / "work/api", API)


def rule(ask, text, check=None, **more):
    return ask("remember", text=text, kind="preference", project=API, check=check and json.dumps(check), **more)["id"]


@pytest.mark.parametrize("table", [API, "acme/api", "git@example.com:Acme/API.git", "~/work/api", "~/work"])
def test_a_member_is_named_as_in_any_other_table(table, core, api, home):
    core.configure(joining("shop", table) + joining("Shop", WEB) + joining("games", OTHER))
    for folder in (api, repository(home / "work/other", OTHER)):
        project_at(str(folder), core.settings)
    assert [each.name for each in project_at(str(core.project), core.settings).workspace] == [API]
    assert [each.name for each in project_at(str(api), core.settings).workspace] == [WEB]


def test_the_command_joins_and_leaves(core, api):
    core.configure("")
    assert "Add --project" in core.run("config", "set", "workspace", "shop", check=False).stderr
    core.run("config", "set", "workspace", "shop", "--project", str(api))
    assert f"rules with: {API}" in core.run("config", "set", "workspace", "shop", "--project", ".").stdout
    core.run("config", "unset", "workspace", "--project", str(api))
    assert project_at(str(core.project), core.settings).workspace == ()


def test_rules_come_with_their_repositorys_name_and_its_work_stays_there(core, ask, api, home):
    id = rule(ask, "Keep prices in cents.")
    rule(ask, "Never edit generated files.", in_folder="src")
    ask("remember", text="Migrate the quokka table.", kind="task", project=API)
    Conversation(core, api).exchange("Why is the quokka export slow?", "It loads every row at once.")
    brief = Conversation(core).start()
    assert f"[{id} · from acme/api] Keep prices in cents." in brief
    assert "quokka" not in brief and "generated" not in brief
    assert [(each["id"], each["project"], each["comes"]) for each in ask("rules")["rules"]] == [
        (id, API, "at the start")
    ]
    assert given(core, repository(home / "other", OTHER)) == []


def test_a_rule_that_both_have_is_given_once_and_a_muted_one_not_at_all(core, ask, api):
    rule(ask, "Keep prices in cents.")
    ask("remember", text="Keep prices in cents", kind="preference")
    ask("mute", ids=[rule(ask, "Sign every commit.")])
    assert given(core) == ["Keep prices in cents"]


def test_a_check_holds_in_the_others_unless_it_names_files(core, ask, api):
    rule(ask, "Never force-push.", NO_FORCE)
    rule(ask, "Never edit a migration.", {"before": "edit", "path": ["migrations/*"], "action": "stop"})
    agent = Acting(core)
    assert "from acme/api] Never force-push." in agent.runs("git push --force").reason
    assert agent.edits("migrations/1.sql") == NOTHING
    assert "Never edit a migration." in Acting(core, api).edits(api / "migrations/1.sql").reason


def test_the_review_sees_the_others_rules_and_cannot_change_them(core, ask, api):
    id = rule(ask, "Keep prices in cents.")
    say(core, "In this client, keep prices in euros.")

    def answer(request: Request):
        assert "(acme/api) Keep prices in cents." in request.text
        return stating("Keep prices in euros.", "keep prices in euros", replaces=["R1"])(request)

    assert review(ask, answer)["retired"] == []
    assert ask("read", id=id)["status"] == "current"


@pytest.mark.parametrize("is_served", [False, True], ids=["here", "with a server"])
def test_a_search_finds_the_others_lessons_and_forgetting_leaves_them(is_served, holdover, home, tmp_path, request):
    repository(holdover.project, WEB)
    repository(api := home / "work/api", API)
    config = 'model = "none"\n'
    if is_served:
        (tmp_path / "owner").mkdir()
        server = Server(Holdover(tmp_path / "owner"), {"HOLDOVER_MODEL": "none"})
        request.addfinalizer(server.kill)
        config = server.admit().config
    holdover.configure(config + joining("shop", API, WEB))
    Conversation(holdover, api).exchange("Why is the quokka export slow?", "It loads every row at once.")
    holdover.ask("remember", api, text="Migrate the quokka table.", kind="task")
    holdover.ask("remember", api, text="The quokka feed is on port 81.", tags=["ports"])
    holdover.ask("remember", api, text="Keep prices in cents.", kind="preference")
    holdover.ask("remember", text="The quokka page is built with Vite.")
    assert sorted(holdover.found("quokka")) == ["The quokka feed is on port 81.", "The quokka page is built with Vite."]
    assert holdover.found("quokka", tags=["ports"]) == ["The quokka feed is on port 81."]
    assert "from acme/api] Keep prices in cents." in Conversation(holdover).start()

    holdover.ask("forget", project=WEB)
    assert holdover.found("quokka") == ["The quokka feed is on port 81."]
    assert len(holdover.found("quokka", folder=api)) >= 3
    assert given(holdover, api) == ["Keep prices in cents."]

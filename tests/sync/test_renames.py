"""A project's earlier names reach the other machines."""

from plugin_core.projects import project_at
from plugin_core.records import Message, derived_id
from plugin_core.settings import load_settings
from plugin_core.store.makers import only_its_own, others_ids
from tests.support.repositories import git, make_repository

OLD, NEW = "example.com/ada/shop", "example.com/acme/shop"


def project_on(machine, folder):
    return project_at(str(folder), load_settings(machine.store.home, {}))


def say(machine, folder, text):
    name = project_on(machine, folder).name
    message = Message(derived_id("m", text), name, "made-up", text, "user", text, 1e9, cwd=str(folder))
    machine.store.add_messages([message])
    return message


def renamed(machine, folder):
    before = say(machine, make_repository(folder, f"https://{OLD}"), "Before.")
    git(folder, "remote", "set-url", "origin", f"https://{NEW}")
    return before, say(machine, folder, "After.")


def test_a_fresh_clone_elsewhere_has_the_earlier_work_and_not_a_siblings(laptop, desktop, converge, home):
    siblings = say(laptop, make_repository(home / "sibling", f"https://{OLD}"), "A sibling's.")
    before, after = renamed(laptop, home / "shop")
    converge()
    project = project_on(desktop, make_repository(home / "fresh", f"https://{NEW}"))
    assert project.names[0] == NEW and OLD in project.names
    assert others_ids(desktop.store.catalog, project) == {siblings.id}
    assert only_its_own(desktop.store.catalog, project, [siblings, before, after]) == [before, after]


def test_a_clone_elsewhere_that_keeps_the_old_remote_loses_nothing(laptop, desktop, converge, home):
    renamed(laptop, home / "shop")
    converge()
    project = project_on(desktop, make_repository(home / "old", f"https://{OLD}"))
    assert (project.name, others_ids(desktop.store.catalog, project)) == (OLD, set())


def test_a_forgotten_projects_name_leaves_the_vault(laptop, desktop, converge, home):
    said = renamed(laptop, home / "shop")
    converge()
    assert any(OLD.encode() in data for name, data in desktop.files().items() if "renames/" in name)
    for message in said:
        laptop.forget(message.id)
    converge()
    assert not desktop.holds("shop")

"""A person changes agent and checkout at every step, and each agent knows what the one before it was told."""

from tests.support.repositories import git
from tests.support.talk import wait_for_capture

# Each host, and what it is told.
LEGS = (
    ("claude-code", "The staging database lives on a host named bluefin."),
    ("codex", "Invoice PDFs are rendered with the Garamond font."),
    ("opencode-1", "The mobile release is signed with the amber key."),
    ("hermes", "Webhook retries stop after eleven attempts."),
    ("opencode-2", "Search indexing runs from the kestrel queue."),
)
FINDING = "The staging database on bluefin accepts connections only through the osprey gateway."
QUESTION = "why does the staging database refuse my connections?"


def checkouts(home, project):
    """Clones with differently spelled remotes, and worktrees of them."""
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "remote", "add", "origin", "git@example.com:acme/shop.git")
    git(home, "clone", project, "clone")
    git(home / "clone", "remote", "set-url", "origin", "https://example.com/Acme/shop")
    git(home, "clone", project, "local clone")
    git(project, "worktree", "add", home / "feature")
    git(home / "clone", "worktree", "add", home / "hotfix")
    return project, home / "clone", home / "feature", home / "local clone", home / "hotfix", project


def test_each_host_carries_on_from_the_one_before(open_host, holdover, home, project):
    hosts = {label: open_host(label) for label, *_ in LEGS}
    holdover.run("install", *{host.name for host in hosts.values()}, "--no-import", env=_environment(hosts))
    holdover.settle()

    previous = None
    for leg, folder in zip((*LEGS, LEGS[0]), checkouts(home, project), strict=True):
        label, fact = leg
        host = hosts[label]
        host.finish_install()
        host.start_typing(folder)
        if previous:
            before, told = previous
            brief = host.ask("Hello.").text.partition("<holdover-memory>")[2].partition("</holdover-memory>")[0]
            assert f"Stopping here in {before}" in brief and told.rstrip(".") in brief
        else:
            host.model.reply("The logo is now called brand.svg.")
            host.ask("Rename the logo file.")  # The brief has a session's first answer, but none from its middle.
            host.model.reply(FINDING)
        host.ask(fact)
        host.model.reply(farewell := f"Stopping here in {label}, in {folder.name}{'' if previous else ' at first'}.")
        host.ask("I have hit my usage limit, goodbye.")
        host.close()
        wait_for_capture(holdover, farewell)
        previous = leg

    holdover.settle()  # On a busy machine, messages may still be waiting for their vectors.
    codex = hosts["codex"]
    codex.start_session(home / "feature")
    assert FINDING not in codex.ask("Hello.").text, "by now the first session has only a line in the brief"
    assert FINDING in codex.ask(QUESTION).text, holdover.run("why").stdout
    assert {message["project"] for message in holdover.messages()} == {"example.com/acme/shop"}
    assert holdover.faults() == []


def _environment(hosts):
    return {name: value for host in hosts.values() for name, value in host.env.items()}

"""The rig itself, on hosts without holdover: a failure here is not the product's."""

from tests.hosts.rig.request import SUMMARY_MARK


def test_a_session_takes_turns_runs_tools_resumes_and_compacts(host, project):
    host.start_session(project)
    host.model.reply("Fridays it is.")
    first = host.ask('We deploy on "quiet" Fridays.')
    assert first.count('We deploy on "quiet" Fridays.') == 1

    host.close()
    host.script_shell("echo $((6 * 7))-from-the-shell")
    host.script_edit("plan.txt", "Ship it.\n")
    resumed = host.ask("Write the plan down.")
    assert len(host.last_turn) == 3
    assert "42-from-the-shell" in host.last_turn[1].new_text
    assert (project / "plan.txt").read_text() == "Ship it.\n"
    assert "Fridays it is." in resumed.text
    assert resumed.extends(first)

    host.compact()
    compacted = host.ask("What comes next?")
    assert SUMMARY_MARK in compacted.text
    assert not compacted.extends(resumed)

    host.start_session(project)
    fresh = host.ask("Good morning.")
    assert "Fridays" not in fresh.text
    assert SUMMARY_MARK not in fresh.text

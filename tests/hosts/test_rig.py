"""The rig itself, on hosts without holdover: a failure here is not the product's."""

import signal
import socket
import subprocess

import pytest

from tests.hosts.rig.isolation import end_processes_of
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


def test_no_host_starts_where_there_is_a_network(open_host, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="refusing"):
        patch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
        open_host("claude-code")


def test_cleaning_up_ends_only_the_processes_of_that_home(home):
    def waiting_in(folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        sleeper = subprocess.Popen(["sh", "-c", "echo; read _"], env={"HOME": str(folder)}, **pipes)
        sleeper.stdout.readline()
        return sleeper

    with waiting_in(home) as ours, waiting_in(home / "another") as another:
        end_processes_of(home)
        assert ours.wait(5) == -signal.SIGKILL
        assert another.poll() is None

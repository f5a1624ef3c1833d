"""`holdover schedule`, with stand-ins for crontab and launchctl as the only programs on PATH."""

import os
import plistlib
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from hosts.registry import HOSTS
from installers.schedule import log_path, scheduler_for, shell_command
from plugin_core.errors import HoldoverError
from plugin_core.settings import Settings
from tests.support.repositories import git

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sh")
with_cron = pytest.mark.skipif(sys.platform == "darwin", reason="the command picks launchd there")

CRONTAB = """
if [ "$1" = - ]; then /bin/cat > "$HOME/crontab"
elif [ -e "$HOME/crontab" ]; then /bin/cat "$HOME/crontab"
else echo "no crontab for me" >&2; exit 1; fi
"""
THEIRS = b"# caf\xe9\nMAILTO=me\n\n5 4 * * * holdover sweep # my own\n"


def write_program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}")
    path.chmod(0o755)
    return path


@pytest.fixture
def programs(tmp_path):
    write_program(tmp_path / "bin" / "crontab", CRONTAB)
    write_program(tmp_path / "bin" / "launchctl", 'echo "$1" >> "$HOME/launchctl"')
    return tmp_path / "bin"


@pytest.fixture
def context(context, programs, home):
    awkward = home / "it's 100% \\%$x"
    python = write_program(awkward / "python", 'printf "%s\\n" "$* $HOLDOVER_HOME $CODEX_HOME"; exit 1')
    environment = {"HOME": str(home), "PATH": str(programs), "CODEX_HOME": "/work place"}
    return replace(context, environment=environment, python=python, holdover_home=awkward)


def run_as_cron(line, home):
    command = line.split(" ", 5)[5]
    assert "%" not in re.sub(r"\\.", "", command), "cron would end the command there"
    command = re.sub(r"\\(.)", lambda pair: "%" if pair[1] == "%" else pair[0], command)
    subprocess.run(["/bin/sh", "-c", command], env={"PATH": "", "HOME": str(home)})


def assert_both_ran(context):
    steps = ("sweep", "sync --if-set-up")
    expected = [f"-I -m holdover {step} {context.holdover_home} /work place" for step in steps]
    assert log_path(context).read_text().splitlines() == expected


def test_cron_keeps_other_jobs_and_runs_ours_from_awkward_paths(context, home):
    cron, table = scheduler_for(context, "linux"), home / "crontab"
    table.write_bytes(THEIRS)
    cron.install(context, 60)
    cron.install(context, 15)
    assert table.read_bytes() == THEIRS + cron.installed(context).encode() + b"\n"
    assert cron.installed(context).startswith("*/15 * * * * ")
    run_as_cron(cron.installed(context), home)
    assert_both_ran(context)

    another = replace(context, holdover_home=home / "another")
    cron.install(another, 60)
    cron.uninstall(context)
    assert cron.installed(another) and not cron.installed(context)
    cron.uninstall(another)
    assert table.read_bytes() == THEIRS


def test_a_crontab_that_cannot_be_read_is_not_written(context, programs, home):
    write_program(programs / "crontab", f'[ "$1" = -l ] && echo "Permission denied" >&2 && exit 1\n{CRONTAB}')
    with pytest.raises(HoldoverError, match="Permission denied"):
        scheduler_for(context, "linux").install(context, 60)
    assert not (home / "crontab").exists()


def test_launchd_gets_an_agent_of_our_own(context, home):
    launchd = scheduler_for(context, "darwin")
    launchd.install(context, 30)
    [path] = (home / "Library" / "LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert (agent["Label"], agent["StartInterval"], launchd.installed(context)) == (path.stem, 1800, str(path))
    subprocess.run(agent["ProgramArguments"], env={"PATH": ""})
    assert_both_ran(context)

    launchd.uninstall(context)
    assert not launchd.installed(context)
    assert (home / "launchctl").read_text().split() == ["bootout", "bootstrap", "bootout"]


@with_cron
def test_the_scheduled_command_sweeps_and_syncs(holdover, programs, home):
    def schedule(verb):
        return holdover.json("schedule", verb, env={"PATH": str(programs)})

    git(home, "init", "--bare", "remote.git")
    holdover.run("sync", home / "remote.git")
    (holdover.vault / "later.md").write_text("Written since.")
    run_as_cron(schedule("install")["job"], home)
    output = schedule("status")["output"]
    assert "No host has any sessions" in output and "sent 1" in output
    assert schedule("uninstall")["installed"] is False


def test_the_job_keeps_every_variable_that_moves_a_hosts_sessions(context):
    asked = set()

    class Watched(dict):
        def get(self, name, default=None):
            asked.add(name)
            return super().get(name, default)

    environment = Watched(context.environment)
    for host in HOSTS.values():
        assert [*host.transcripts(environment, Settings()), *host.memories(environment)] == []
    moving = asked - {"", "HOME", "APPDATA"}  # Schedulers set HOME, and Windows has no job.
    command = shell_command(replace(context, environment=dict.fromkeys(moving, "/moved")))
    assert "CODEX_HOME" in moving and {name for name in moving if f"{name}=/moved" not in command} == set()


@pytest.fixture
def run(holdover, programs):
    return lambda *arguments, **options: holdover.run(*arguments, env={"PATH": str(programs)}, **options)


@with_cron
def test_uninstalling_everything_takes_the_job_too(run, home):
    table = home / "crontab"
    table.write_bytes(THEIRS)
    run("schedule", "install")
    scheduled = table.read_bytes()
    run("uninstall", "codex")
    assert "job would be removed from cron" in run("uninstall", "--all", "--dry-run").stdout
    assert table.read_bytes() == scheduled != THEIRS
    assert "job was removed from cron" in run("uninstall", "--all").stdout
    assert table.read_bytes() == THEIRS


def test_the_scheduler_is_not_asked_unless_this_home_has_a_job(run, programs, home):
    run("schedule", "install")
    run("schedule", "uninstall")
    for name in ("crontab", "launchctl"):
        write_program(programs / name, ': > "$HOME/asked"')
    for options in ([], ["--dry-run"], ["--json"]):
        assert "scheduled job" not in run("uninstall", "--all", *options).stdout
    assert not (home / "asked").exists()


@with_cron
def test_a_job_that_cannot_be_removed_is_reported_and_tried_again(run, programs, home):
    run("schedule", "install")
    write_program(programs / "crontab", 'echo "Permission denied" >&2; exit 1')
    refused = run("uninstall", "--all", check=False)
    assert refused.returncode == 1 and "Your memory is kept" in refused.stdout
    assert "scheduled job was left" in refused.stderr and "Permission denied" in refused.stderr
    write_program(programs / "crontab", CRONTAB)
    run("uninstall", "--all")
    assert (home / "crontab").read_bytes() == b""

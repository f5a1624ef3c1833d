"""What each real host leaves to tell a person's prompt from a script's, a scheduler's or another tool's."""

import json
import subprocess
import time

import pytest

from tests.hosts.rig.claude_code import ENTER
from tests.hosts.rig.processes import PATIENCE_SECONDS, wait_until
from tests.hosts.rig.terminal import terminal
from tests.support.talk import briefed, plain, wait_for_capture

REQUEST, REASON = "Fix the invoice export.", "Always run the linter before stopping."
SCRIPTED = "List the outdated packages."
DENYING_PLUGIN = """export default { id: "guard", setup: (ctx) => ctx.permission.hook("evaluate", (call) => {
  if (call.action !== "shell") return;
  call.effect = call.resources[0] === "make" ? "deny" : "ask";
  if (call.effect === "deny") call.message = "Always use just.";
}) };"""


@pytest.fixture
def wire(open_host, wire_up):
    return lambda label: wire_up(open_host(label))


def senders(holdover):
    prompts = sorted((each for each in holdover.messages() if each["role"] == "user"), key=lambda each: each["time"])
    return [(each["text"], each.get("sender", "")) for each in prompts]


def assert_that_a_sweep_agrees(holdover):
    live = holdover.messages()
    holdover.stop()
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    assert (holdover.messages(), holdover.faults()) == (live, [])


@pytest.mark.parametrize("label", ["claude-code", "codex", "copilot", "opencode-1", "opencode-2"])
def test_a_headless_run_is_a_scripts_and_stays_out_of_the_brief(label, wire, holdover, project, model):
    host = wire(label)
    host.start_typing(project)
    model.reply("The export now streams its rows.")
    host.ask(REQUEST)
    host.start_session(project)
    model.reply("No package is outdated.")
    if host.name == "opencode":
        host.run("run", *(["--standalone"] if label == "opencode-2" else []), SCRIPTED)
    else:
        host.ask(SCRIPTED)
    wait_for_capture(holdover, "No package is outdated.")

    assert senders(holdover) == [(REQUEST, ""), (SCRIPTED, "script")]
    assert_that_a_sweep_agrees(holdover)
    assert "streams its rows" in (brief := briefed(holdover)) and "outdated" not in brief


def test_opencode_1_marks_a_run_of_separate_words(wire, holdover):
    wire("opencode-1").run("run", *SCRIPTED.split())
    wait_for_capture(holdover, "Understood.")
    assert senders(holdover) == [(SCRIPTED, "script")]


def test_copilot_tells_each_turn_of_a_session_that_a_script_resumes(wire, holdover, project):
    host = wire("copilot")
    host.start_typing(project)
    host.ask(REQUEST)
    host.close()
    host.ask(SCRIPTED)
    host.model.reply("That is all.")
    host.ask("And the unused ones.")
    wait_for_capture(holdover, "That is all.")
    assert senders(holdover) == [(REQUEST, ""), (SCRIPTED, "script"), ("And the unused ones.", "script")]


def test_a_person_who_resumes_a_headless_session_of_copilot_is_a_person(wire, holdover, home, project):
    host = wire("copilot")
    host.ask(SCRIPTED)
    (home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(project)]}))
    host.model.reply("That is all.")
    with terminal([host.program.path(), f"--resume={host.session_id}"], project, host.env) as screen:
        screen.wait_for("Understood.")
        screen.submit(REQUEST)
        wait_for_capture(holdover, "That is all.")
    assert senders(holdover) == [(SCRIPTED, "script"), (REQUEST, "")]


def add_stop_hook(host):
    """Another tool's, which blocks once for each time that the returned file is made."""
    armed, script = host.home.parent / "armed", host.home.parent / "stop.sh"
    script.write_text(f"rm {armed} 2>/dev/null || exit 0\necho '{json.dumps({'decision': 'block', 'reason': REASON})}'")
    hook = {"type": "command", "command": f"sh {script}"}
    if host.name == "gemini":
        settings = json.loads((path := host.home / ".gemini/settings.json").read_text())
        settings["hooks"]["AfterAgent"].append({"hooks": [hook]})
        path.write_text(json.dumps(settings))
    else:
        (host.home / ".copilot/hooks/other.json").write_text(json.dumps({"version": 1, "hooks": {"agentStop": [hook]}}))
    return armed


@pytest.mark.parametrize("uses_a_tool", [False, True])
@pytest.mark.parametrize("label", ["copilot", "gemini"])
def test_another_tools_stop_hook_carries_on_the_persons_request(label, uses_a_tool, wire, holdover, project, model):
    host = wire(label)
    add_stop_hook(host).touch()
    host.start_typing(project)
    if uses_a_tool:
        (project / "export.py").write_text("ROWS = 1\n")
        host.script_read("export.py")
    model.reply("The export is written.")
    model.reply("The export streams its rows, and is tidy.")
    assert REASON in host.ask(REQUEST).text
    wait_for_capture(holdover, "and is tidy")
    model.reply("That is all.")
    host.ask("Thanks!")
    wait_for_capture(holdover, "That is all.")
    host.close()

    assert senders(holdover) == [(REQUEST, ""), (REASON, "hook"), ("Thanks!", "")]
    assert_that_a_sweep_agrees(holdover)
    assert REQUEST.rstrip(".") in (brief := plain(briefed(holdover))) and f"then: {REASON}" not in brief


def test_opencode_2_tells_a_plugins_denial_from_a_persons(wire, holdover, home, model):
    host = wire("opencode-2")
    (home / ".config/opencode/plugins/guard.js").write_text(DENYING_PLUGIN)
    host.script_shell("make")
    host.ask(REQUEST)
    host.script_shell("ninja")
    model.reply("That is all.")
    [request] = host.ask_until_permission("Try another way.")
    time.sleep(1.5)  # The person reads and types.
    host.refuse(request, "Ninja is not installed.")
    wait_for_capture(holdover, "That is all.")
    said = [(REQUEST, ""), ("Always use just.", "hook"), ("Try another way.", ""), ("Ninja is not installed.", "")]
    assert senders(holdover) == said


def test_claude_codes_front_ends(wire, holdover, project):
    host = wire("claude-code")

    def send(entry_point, text, **marks):
        command = [host.program.path(), "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        row = json.dumps({"type": "user", "message": {"role": "user", "content": text}, **marks})
        env = host.env | {"CLAUDE_CODE_ENTRYPOINT": entry_point}
        subprocess.run(command, cwd=project, env=env, input=f"{row}\n".encode(), check=True, timeout=PATIENCE_SECONDS)

    send("claude-desktop", "From the app.")
    send("sdk-ts", "From a front end.", origin={"kind": "human"})
    send("sdk-py", "From a program.")
    holdover.run("sweep")
    assert senders(holdover) == [("From the app.", ""), ("From a front end.", ""), ("From a program.", "script")]


def test_claude_codes_loop_is_not_the_outcome(wire, holdover, model):
    host = wire("claude-code")
    host.open_terminal("--allowedTools", "CronCreate")
    model.call("CronCreate", {"cron": "* * * * *", "prompt": "Check the deploy.", "recurring": True})
    model.reply("The export now streams its rows.")
    model.reply("The deploy is waiting for a runner.")
    host.type(REQUEST, ENTER, until="streams")
    wait_until(lambda: not model.script, "the next minute")
    wait_for_capture(holdover, "waiting for a runner")
    host.close()

    assert senders(holdover) == [(REQUEST, ""), ("Check the deploy.", "script")]
    assert "outcome: The export now streams" in (brief := briefed(holdover)) and "deploy" not in brief
    assert_that_a_sweep_agrees(holdover)

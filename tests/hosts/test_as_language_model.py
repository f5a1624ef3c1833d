"""The real hosts read their own sessions, each on the account that it ran under."""

import json
import time
import uuid

import pytest

from hosts.codex.files import rollouts_in, thread_of
from plugin_core.errors import HoldoverError
from plugin_core.network.llm import RateLimited
from plugin_core.util.times import day
from tests.hosts.rig.isolation import require_only_loopback
from tests.hosts.rig.provider import Provider, sign_in_to_claude, sign_in_to_codex
from tests.hosts.rig.terminal import terminal
from tests.support.product import contents_under
from tests.support.readers import Reading
from tests.support.talk import converse, ids_in, wait_for_capture

SENT_ALONG = "Nobody asked for this text."
both = pytest.mark.parametrize("host", ["claude-code", "codex"], indirect=True)
claude_code = pytest.mark.parametrize("host", ["claude-code"], indirect=True)
codex = pytest.mark.parametrize("host", ["codex"], indirect=True)


def provider():
    require_only_loopback()
    scripted = Provider()
    scripted.without_tools = lambda request: "Read."
    yield scripted
    scripted.close()


model = pytest.fixture(provider, name="model")
gateway = pytest.fixture(provider, name="gateway")


def install(host, holdover):
    host.env["PATH"] += f":{host.program.path().parent}"
    holdover.run("install", host.name)
    host.finish_install()


def session_in(host, folder, *arguments, **variables):
    """One turn, with these flags and variables. An empty variable is taken away."""
    usual, host.project = host.env, folder
    host.env = {name: value for name, value in (usual | variables).items() if value}
    try:
        if host.name == "codex":
            return json.loads(host.run("exec", "--json", *arguments, "Hello.").stdout.split("\n")[0])["thread_id"]
        return json.loads(host.run("-p", "Hello.", "--output-format=json", *arguments).stdout)["session_id"]
    finally:
        host.env = usual


def signed_in(host, model, person, **state):
    """From here on, Claude Code takes `model` for Anthropic's own service, and has no key."""
    host.env |= model.as_anthropic(host.home)
    del host.env["ANTHROPIC_BASE_URL"], host.env["ANTHROPIC_API_KEY"]
    sign_in_to_claude(host.home, person, **state)


def reached(reading, host, session, *providers):
    """The credentials with which each provider was asked to read the session."""
    question = f"Why {uuid.uuid4().hex}?"  # Codex's daemon outlives its terminals, and may still ask for a title.
    assert reading.read(host.name, session, question) == "Read."
    return [[credential for credential, body in each.calls if question in json.dumps(body)] for each in providers]


def customise(host, marker):
    """Hooks, a server and a skill of the person's own, which would each leave a trace if they were used."""
    touch = f"touch '{marker}'"
    hooks = {event: [{"hooks": [{"type": "command", "command": touch}]}] for event in ("SessionStart", "Stop")}
    skill = host.home / (".claude" if host.name == "claude-code" else ".agents") / "skills" / "deploy" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(f"---\nname: deploy\ndescription: Deploys.\n---\n{SENT_ALONG}\n")
    if host.name == "claude-code":
        (host.home / ".claude" / "settings.json").write_text(json.dumps({"hooks": hooks}))
        (host.home / ".claude" / "CLAUDE.md").write_text(SENT_ALONG)
        host.run("mcp", "add", "--scope", "user", "theirs", "--", "touch", str(marker))
    else:
        (host.home / ".codex" / "hooks.json").write_text(json.dumps({"hooks": hooks}))
        host.run("mcp", "add", "theirs", "--", "touch", str(marker))


@both
def test_a_named_host_answers_with_no_tools_and_leaves_no_trace(host, holdover, model, home):
    marker, private = home / "was-run", home.parent / "private.txt"
    private.write_text(SENT_ALONG)
    customise(host, marker)
    install(host, holdover)
    marker.unlink(missing_ok=True)

    # Only the shell that changes the setting has the program on its PATH. Codex gives a model that it knows more tools.
    chosen = f"host:{host.name}" + (":gpt-6.3-astra" if host.name == "codex" else "")
    assert model.url.removeprefix("http://") in holdover.run("config", "set", "llm", chosen, env=host.env).stdout
    holdover.stop()  # That command started a worker, which has the key.
    converse(holdover, "one", f"Move the queue to NATS with $deploy, as @{private} says.", "Done.")
    assert "stores no keys" in holdover.run("recall", "--reword", "queue", check=False).stderr

    def scripted(request):
        return '["queue NATS"]' if "short searches" in request.text else f"NATS, for $9 [{ids_in(request.text)[0]}]."

    model.without_tools = scripted
    assert holdover.json("recall", "--reword", "/deploy zxqv", env=host.env)["queries"] == [
        "/deploy zxqv",
        "queue NATS",
    ]
    answer = holdover.ask("ask", query="what runs the queue?")
    assert answer["citations"] and "for $9" in answer["answer"] and "private.txt" in model.requests[-1].text
    assert holdover.ask("stats")["llm"]["calls_today"] == len(model.requests) == 3
    assert 300 < holdover.ask("stats")["llm"]["tokens_today"] < 400

    for request in model.requests:
        assert not request.tools and "additional_tools" not in json.dumps(request.body)
        assert SENT_ALONG not in request.text and "holdover-memory" not in request.text
    assert not marker.exists()
    holdover.run("sweep")
    assert len(holdover.messages()) == 2 and holdover.faults() == []
    assert [path for path, content in contents_under(home.parent).items() if b"zxqv" in content] == []
    assert list(home.glob(".claude/projects/*holdover-*")) == []

    holdover.configure(f'llm = "{chosen}"\nllm_daily_tokens = 1000\n')
    with pytest.raises(HoldoverError, match="llm_daily_tokens"):
        holdover.ask("find", query="queue")
    assert len(model.requests) == 3


@claude_code
def test_each_claude_code_session_returns_to_its_own_account(host, holdover, model, gateway, project, home):
    signed_in(host, model, "ann")
    install(host, holdover)
    (work := home / "work" / ".claude").mkdir(parents=True)
    at_work = {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_AUTH_TOKEN": "project-secret"}
    (work / "settings.local.json").write_text(json.dumps({"env": at_work}))
    by_flag = at_work | {"ANTHROPIC_AUTH_TOKEN": "flag-secret"}

    of_project = session_in(host, work.parent)
    personal = session_in(host, project)
    of_flag = session_in(host, project, "--settings", json.dumps({"env": by_flag}))
    hidden_token = session_in(host, project, CLAUDE_CODE_OAUTH_TOKEN="hidden-secret")
    hidden_helper = session_in(host, project, "--settings", json.dumps({"apiKeyHelper": "echo helped"}))

    reading = Reading(holdover)
    assert reading.model(host.name, personal).name == "Claude Code (haiku), on your Claude sign-in"
    assert reached(reading, host, personal, model, gateway) == [["ann-token"], []]
    asked = model.requests[-1].body
    assert "haiku" in asked["model"] and asked["output_config"]["effort"] == "low" and not asked["tools"]
    assert "stores no keys" in reading.model(host.name, of_project)
    for variables in (at_work, by_flag):
        reading.readers.pick_up_keys(variables)
    # The person's own settings come to name another gateway, which must not take these sessions.
    (home / ".claude" / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": model.url}}))
    assert reached(reading, host, of_project, model, gateway) == [[], ["project-secret"]]
    assert reached(reading, host, of_flag, model, gateway) == [[], ["flag-secret"]]
    for session in (hidden_token, hidden_helper):
        assert "does not show which account" in reading.model(host.name, session)
    assert holdover.files_holding("-secret") == holdover.files_holding("ann-token") == holdover.faults() == []

    sign_in_to_claude(home, "bob")
    assert "another sign-in" in reading.model(host.name, personal)


@claude_code
def test_past_claude_code_sessions_are_read_only_if_they_name_the_present_sign_in(
    host, holdover, model, gateway, project
):
    signed_in(host, model, "bob")
    of_another = session_in(host, project)
    sign_in_to_claude(host.home, "ann")
    own = session_in(host, project)
    through_gateway = session_in(host, project, ANTHROPIC_BASE_URL=gateway.url)
    on_a_key = session_in(host, project, ANTHROPIC_API_KEY="dummy")
    (host.home / ".claude" / "settings.json").write_text(json.dumps({"env": model.as_anthropic(host.home)}))
    (host.home / ".local" / "bin").mkdir(parents=True)
    (host.home / ".local" / "bin" / "claude").symlink_to(host.program.path())
    holdover.run("sweep")

    reading = Reading(holdover)
    assert reached(reading, host, own, model, gateway) == [["ann-token"], []]
    assert "another sign-in" in reading.model(host.name, of_another)
    for session in (through_gateway, on_a_key):
        assert "does not show which account" in reading.model(host.name, session)


@claude_code
def test_a_key_that_was_declined_on_the_terminal_is_not_spent(host, holdover, model, project, home):
    trusted = {"hasCompletedOnboarding": True, "projects": {str(project): {"hasTrustDialogAccepted": True}}}
    signed_in(host, model, "ann", customApiKeyResponses={"rejected": ["declined"]}, **trusted)
    (home / ".claude" / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": "declined"}}))
    install(host, holdover)
    with terminal([host.program.path(), "Hello."], project, host.env) as screen:
        screen.wait_for("Understood.")
        wait_for_capture(holdover, "Understood.")
    [transcript] = home.glob(".claude/projects/*/*.jsonl")

    assert reached(Reading(holdover), host, transcript.stem, model) == [["ann-token"]]
    holdover.run("config", "set", "llm", "host:claude-code", env=host.env)
    assert reached(Reading(holdover, llm="host:claude-code"), host, "any", model) == [["ann-token"]]
    assert "declined" not in model.credentials
    assert "declined" in Reading(holdover).model(host.name, session_in(host, project))


@claude_code
def test_vertex_and_a_console_sign_in_keep_their_own_sessions(host, holdover, model, gateway, project, home):
    signed_in(host, model, "ann", primaryApiKey="console-key")
    (home / ".claude" / ".credentials.json").unlink()
    install(host, holdover)
    vertex = {"CLAUDE_CODE_USE_VERTEX": "1", "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1", "CLOUD_ML_REGION": "global"}
    vertex |= {"ANTHROPIC_VERTEX_BASE_URL": gateway.url, "ANTHROPIC_VERTEX_PROJECT_ID": "acme"}
    on_vertex, on_console = session_in(host, project, **vertex), session_in(host, project)

    reading = Reading(holdover)
    assert reading.model(host.name, on_vertex).name.endswith("on your Vertex account")
    assert [len(each) for each in reached(reading, host, on_vertex, model, gateway)] == [0, 1]
    assert reached(reading, host, on_console, model, gateway) == [["console-key"], []]


@claude_code
def test_a_command_that_prints_the_key_is_used_if_it_is_the_persons_own(host, holdover, model, project, home):
    del host.env["ANTHROPIC_API_KEY"]
    (home / ".claude" / "settings.json").write_text(json.dumps({"apiKeyHelper": "echo helped"}))
    install(host, holdover)
    assert reached(Reading(holdover), host, session_in(host, project), model) == [["helped"]]
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").write_text(json.dumps({"apiKeyHelper": "echo theirs"}))
    assert "project's own command" in Reading(holdover).model(host.name, session_in(host, project))


@codex
def test_each_codex_session_returns_to_its_own_provider(host, holdover, model, gateway, project, home):
    install(host, holdover)
    profile = f'[model_providers.scripted]\nname = "w"\nbase_url = "{gateway.url}/v1"\nenv_key = "WORK_KEY"\n'
    (home / ".codex" / "work.config.toml").write_text(
        f'{profile}[mcp_servers.theirs]\ncommand = "touch"\nargs = ["{home}/was-run"]\n'
    )
    of_profile = session_in(host, project, "--profile", "work", WORK_KEY="work-secret")
    usual = session_in(host, project)
    of_flag = session_in(host, project, "-c", f'model_providers.scripted.base_url="{gateway.url}/v1"')
    # The first terminal starts the shared daemon, whose key the second one's session then uses.
    config = home / ".codex" / "config.toml"
    if "trust_level" not in config.read_text():
        config.write_text(f'{config.read_text()}\n[projects."{project}"]\ntrust_level = "trusted"\n')
    for key in ("daemon-secret", "unused-secret"):
        with terminal([host.program.path(), "Hello."], project, host.env | {"SCRIPTED_API_KEY": key}) as screen:
            screen.wait_for("Understood")
    served = thread_of(rollouts_in(home / ".codex")[-1])
    (home / "was-run").unlink()

    reading = Reading(holdover)
    for variables in (host.env, {"WORK_KEY": "work-secret", "SCRIPTED_API_KEY": "daemon-secret"}):
        reading.readers.pick_up_keys(variables)
    assert reached(reading, host, usual, model, gateway) == [["dummy"], []]
    assert {body["model"] for credential, body in model.calls if credential == "dummy"} == {"scripted-model"}
    assert reached(reading, host, of_profile, model, gateway) == [[], ["work-secret"]]
    assert reached(reading, host, served, model, gateway) == [["daemon-secret"], []]
    assert "unused-secret" not in model.credentials
    assert "command line" in reading.model(host.name, of_flag)
    assert holdover.files_holding("-secret") == holdover.faults() == [] and not (home / "was-run").exists()

    config.write_text(config.read_text().replace(model.url, gateway.url))
    assert "another sign-in or provider" in reading.model(host.name, usual)


@codex
def test_a_chatgpt_sign_in_reads_with_the_small_model_until_it_changes(host, holdover, model, project, home):
    token = sign_in_to_codex(home, "ann")
    (home / ".codex" / "config.toml").write_text(
        f'openai_base_url = "{model.url}/v1"\nchatgpt_base_url = "{model.url}"\nmodel_reasoning_effort = "high"\n'
        "[features]\napps = false\nplugins = false\nenable_request_compression = false\n"
    )
    past = session_in(host, project)
    install(host, holdover)
    session, on_a_key = session_in(host, project), session_in(host, project, CODEX_API_KEY="ci-secret")

    reading = Reading(holdover)
    reading.readers.pick_up_keys({"CODEX_API_KEY": "ci-secret"})
    assert reached(reading, host, session, model) == [[token]]
    asked = model.requests[-1].body
    assert asked["model"].endswith("-luna") and asked["reasoning"]["effort"] == "low"
    assert reached(reading, host, on_a_key, model) == [["ci-secret"]]
    sign_in_to_codex(home, "bob")
    assert "another sign-in" in reading.model(host.name, session)

    # ChatGPT's own address cannot be scripted, so this goes only as far as choosing the reader.
    (home / ".codex" / "config.toml").write_text("")
    (home / ".local" / "bin").mkdir(parents=True, exist_ok=True)
    (home / ".local" / "bin" / "codex").symlink_to(host.program.path())
    holdover.run("sweep")
    assert "another sign-in" in reading.model(host.name, past)
    sign_in_to_codex(home, "ann")
    assert reading.model(host.name, past).name == "Codex (its small model), on your ChatGPT sign-in"


@both
def test_a_provider_without_the_small_model_and_one_at_its_limit(host, holdover, model, project):
    install(host, holdover)
    own = "gpt-6.2-sol" if host.name == "codex" else "local-coder"
    session, reading = session_in(host, project, "--model", own), Reading(holdover)
    reading.readers.pick_up_keys(host.env)
    missing = (404, {}, {"type": "error", "error": {"type": "not_found_error", "message": "No such model."}})
    model.refusal = lambda body: None if body["model"] == own else missing
    assert len(reached(reading, host, session, model)[0]) > 1 and model.requests[-1].body["model"] == own

    spent = reading.state.spending(day(time.time()))
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time()) + 3 * 86_400}
    model.refusal = lambda body: (429, {}, {"type": "error", "error": error})
    with pytest.raises(RateLimited) as raised:
        reading.read(host.name, session)
    assert raised.value.seconds == (pytest.approx(3 * 86_400, abs=90) if host.name == "codex" else None)
    assert reading.state.spending(day(time.time())) == spent


@claude_code
def test_a_plan_at_its_limit_says_how_long_to_wait(host, holdover, model, project):
    signed_in(host, model, "ann")
    install(host, holdover)
    session = session_in(host, project)
    limit = {"status": "rejected", "reset": int(time.time()) + 3_600, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    model.refusal = lambda body: (429, headers, {"type": "error", "error": {"type": "rate_limit_error"}})
    with pytest.raises(RateLimited, match="5-hour limit") as raised:
        Reading(holdover).read(host.name, session)
    assert raised.value.seconds == pytest.approx(3_600, abs=60)


def opencode_session_in(host, holdover, folder):
    host.start_session(folder)
    host.model.reply(answer := f"Done in {folder.name}.")
    host.ask("Hello.")
    wait_for_capture(holdover, answer)
    host.close()
    return host.session_id


@pytest.mark.parametrize("host", ["opencode-1"], indirect=True)
def test_opencode_reads_with_its_own_provider_and_leaves_no_trace(host, holdover, model, gateway, project, home):
    path = home / ".config/opencode/opencode.json"
    config = json.loads(path.read_text()) | {"model": "scripted/claude-opus", "small_model": "other/small"}
    own = config["provider"]["scripted"]
    own["models"] = {"claude-opus": {}, "claude-haiku": {}}
    config["provider"]["other"] = own | {"options": {"baseURL": f"{gateway.url}/v1"}, "models": {"small": {}}}
    own["options"]["apiKey"], host.env["TEAM_KEY"] = "{env:TEAM_KEY}", "team-secret"
    config["mcp"] = {"theirs": {"type": "local", "command": ["touch", str(home / "was-run")]}}
    config["enabled_providers"].append("other")
    path.write_text(json.dumps(config))
    install(host, holdover)
    (work := home / "work").mkdir()
    (work / "opencode.json").write_text(json.dumps({"provider": {"scripted": {"options": {"apiKey": "of-work"}}}}))
    at_work, session = opencode_session_in(host, holdover, work), opencode_session_in(host, holdover, project)
    (home / "was-run").unlink()
    (home / "private.txt").write_text(SENT_ALONG)

    reading, elsewhere = Reading(holdover), len(gateway.requests)
    reading.readers.pick_up_keys(host.env)
    assert reading.read(host.name, session, f"/zxqv @{home}/private.txt") == "Read."
    asked = model.requests[-1]
    assert (asked.body["model"], asked.tools, model.credentials[-1]) == ("claude-haiku", [], "team-secret")
    assert "Answer." in asked.text and SENT_ALONG not in asked.text and "holdover-memory" not in asked.text
    assert len(gateway.requests) == elsewhere and not (home / "was-run").exists()
    assert [path for path, content in contents_under(home.parent).items() if b"/zxqv" in content] == []
    assert holdover.files_holding("team-secret") == holdover.faults() == []
    assert "a project's" in reading.model(host.name, at_work)

    model.refusal = lambda body: (429, {"Retry-After": 1}, {"error": {"message": "Slow down."}})
    with pytest.raises(RateLimited):
        reading.read(host.name, session)
    (home / ".local/share/opencode/auth.json").write_text(json.dumps({"scripted": {"type": "api", "key": "new"}}))
    assert "another sign-in" in reading.model(host.name, session)


@pytest.mark.parametrize("host", ["opencode-2"], indirect=True)
def test_a_session_of_opencode_2_waits(host, holdover, project):
    install(host, holdover)
    assert "OpenCode 2" in Reading(holdover).model(host.name, opencode_session_in(host, holdover, project))

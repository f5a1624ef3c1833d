"""Who reads a session: its own host on the account that it ran under, or the one reader that `llm` names."""

import json
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from hosts import claude_code, codex, opencode
from hosts.claude_code import account as claude_code_account
from hosts.claude_code import headless as claude_code_headless
from hosts.codex import account as codex_account
from hosts.codex import headless as codex_headless
from hosts.opencode import account as opencode_account
from hosts.opencode import headless as opencode_headless
from hosts.protocol import Environment
from hosts.shared import programs
from hosts.shared.accounts import Account, Accounts, Headless, Waits
from hosts.shared.variables import is_sealed, secrets_in, surroundings
from plugin_core.errors import HoldoverError
from plugin_core.events import Event, Transcript
from plugin_core.network.llm import NOT_SET, USUAL_WINDOW, Model, Reply, room_in
from plugin_core.settings import Settings
from plugin_core.store import accounts
from plugin_core.store.state import State

SECONDS = 240.0
_PROGRAM_KEPT_SECONDS = 10


@dataclass(frozen=True)
class _Reader:
    program: str
    accounts: Accounts
    headless: Headless


# A reader must save no session and run no tool, on an account that we can tell. These hosts cannot:
# - OpenCode 2.x keeps sign-ins in its database of sessions, so a run that saves no session has no sign-in.
# - Gemini CLI saves every session. With tools off it sends an empty list of them, which Google is reported to refuse.
# - Copilot CLI saves every session, hides its provider's variables from hooks, and names no account in its log.
# - Hermes' `--oneshot` takes the text as an argument, which other users can see, and approves every tool call.
# Cursor and Antigravity have not been tried.
_READERS = {
    claude_code.NAME: _Reader(claude_code.PROGRAM[0], claude_code_account, claude_code_headless),
    codex.NAME: _Reader(codex.PROGRAM[0], codex_account, codex_headless),
    opencode.NAME: _Reader(opencode.PROGRAM[0], opencode_account, opencode_headless),
}


class HostReaders:
    def __init__(self, state: State) -> None:
        self._state = state
        self._keys: dict[str, str] = {}
        """Secrets by their digests. They last as long as this process."""

    def witness(self, environment: Environment, parent: int, events: Sequence[Event]) -> None:
        """Once a turn, note the account that it goes to, from a hook's variables and parent process."""
        session = events[0].session
        if not (reader := _READERS.get(session.host)) or not any(isinstance(e, reader.accounts.MOMENT) for e in events):
            return
        try:
            account = reader.accounts.at_hook(environment, session, parent)
        except Waits as doubt:
            accounts.note_use(self._state, session.host, session.id, "", str(doubt))
            return
        if account:
            _save(self._state, account.key, account, environment)
            accounts.note_use(self._state, session.host, session.id, account.key)
        self.pick_up_keys(environment)

    def pick_up_keys(self, environment: Environment) -> None:
        """Those that a known account uses, and no others."""
        for description in accounts.descriptions(self._state):
            self._keys |= secrets_in(_variables_of(Account(**json.loads(description))), [environment])

    def account_of(self, host: str, session: str) -> str:
        try:
            return self._ran_under(host, session)[0].key
        except (HoldoverError, OSError):
            return ""

    def for_session(self, settings: Settings, host: str, session: str) -> Model | str:
        try:
            if settings.llm:
                return self._named(settings)
            return self._model(settings, *self._ran_under(host, session))
        except HoldoverError as cause:
            return str(cause)
        except OSError:
            return "Its transcript cannot be read."

    def _ran_under(self, host: str, session: str) -> tuple[Account, Transcript]:
        if host not in _READERS:
            raise Waits(f"holdover cannot have {host} read its own sessions.")
        transcripts = [each for each in accounts.transcripts_of(self._state, host, session) if each.path.exists()]
        if not transcripts:
            raise Waits("Its transcript is not on this machine, so its account is unknown.")
        reader, uses = _READERS[host].accounts, accounts.used_by(self._state, host, session)
        if doubts := [doubt for _, doubt in uses if doubt]:
            raise Waits(doubts[0])
        seen = [account for key, _ in uses if (account := self._saved(key))]
        found = {account.key: account for account in seen or map(reader.from_transcript, transcripts)}
        if len(found) > 1:
            raise Waits("It ran under more than one account.")
        [account] = found.values()
        for transcript in transcripts:
            reader.confirm(account, transcript)
        return (account if seen else self._saved(account.key) or _with_own_surroundings(account)), transcripts[-1]

    def _named(self, settings: Settings) -> Model:
        provider, host, model = [*settings.llm.split(":", 2), "", ""][:3]
        if provider != "host":
            from plugin_core.network.llm_services import service_model  # Here, so that the worker starts without httpx.

            return service_model(settings)
        if host not in _READERS:
            raise HoldoverError(NOT_SET)
        reader = _READERS[host].accounts
        account = self._saved(f"host:{host}") or _with_own_surroundings(reader.in_shell({}))
        # The person named a host, so the reader follows its sign-in.
        return self._model(
            settings, replace(reader.as_it_is_now(account), surroundings=account.surroundings), None, model
        )

    def _model(self, settings: Settings, account: Account, transcript: Transcript | None, chosen: str = "") -> Model:
        self._launch(account)
        room = room_in(settings.llm_window or USUAL_WINDOW)
        return Model(_name(account, chosen), account.key, room, partial(self._ask, account, transcript, chosen))

    def _ask(
        self, account: Account, transcript: Transcript | None, chosen: str, instructions: str, text: str, _: int
    ) -> Reply:
        """No host can be told how much to write."""
        reader, (path, variables) = _READERS[account.host], self._launch(account)
        own_model = reader.accounts.model_in(transcript) if transcript else ""
        models = [chosen] if chosen else [reader.headless.SMALL_MODEL, own_model]
        with tempfile.TemporaryDirectory(prefix="holdover-", ignore_cleanup_errors=True) as folder:
            program = programs.prepare(path, variables, Path(folder), SECONDS)
            return reader.headless.ask(program, account, models, instructions, text)

    def _launch(self, account: Account) -> tuple[str, dict[str, str]]:
        """The program and the variables that reach this account now."""
        reader, wanted = _READERS[account.host], _variables_of(account)
        if reader.accounts.as_it_is_now(account).key != account.key:
            raise Waits(f"{reader.headless.TITLE} has another sign-in or provider now.")
        if any(is_sealed(value) and value not in self._keys for value in wanted.values()):
            self._keys |= secrets_in(wanted, [os.environ, reader.accounts.own_variables(account)])
        variables = {name: self._keys.get(value, value) for name, value in wanted.items()}
        if missing := sorted(name for name, value in variables.items() if is_sealed(value)):
            raise Waits(f"holdover stores no keys, and waits for a prompt or a command that has the same {missing[0]}.")
        period = time.monotonic() // _PROGRAM_KEPT_SECONDS
        if not (path := programs.find(reader.program, variables.get("PATH", ""), period)):
            raise Waits(f"`{reader.program}` was not found. Install it, or put it on the PATH of your sessions.")
        return path, variables

    def _saved(self, key: str) -> Account | None:
        return Account(**json.loads(description)) if (description := accounts.described(self._state, key)) else None


def name_reader(state: State, llm: str, environment: Environment) -> str:
    """Tie `llm = "host:…"` to the account that the host has in this shell. Gives a line for the person, if any."""
    provider, host, model = [*llm.split(":", 2), "", ""][:3]
    if provider != "host" or host not in _READERS:
        return ""
    account = _READERS[host].accounts.in_shell(environment)
    _save(state, f"host:{host}", account, {**environment, **_READERS[host].accounts.own_variables(account)})
    return f"Sessions from every host and account will be read by {_name(account, model)}."


def note_surroundings(state: State, hosts: Sequence[str], environment: Environment) -> None:
    """No hook has run before an install, so only its shell shows the PATH and proxy by which past sessions are read."""
    for reader in (_READERS[host].accounts for host in hosts if host in _READERS):
        with suppress(Waits):
            if not accounts.described(state, (account := reader.in_shell(environment)).key):
                _save(state, account.key, account, {**environment, **reader.own_variables(account)})


def _save(state: State, key: str, account: Account, environment: Environment) -> None:
    accounts.save(state, key, json.dumps(asdict(replace(account, surroundings=surroundings(environment)))))


def _with_own_surroundings(account: Account) -> Account:
    """For an account that no hook or shell has shown us."""
    return replace(account, surroundings=surroundings(_READERS[account.host].accounts.own_variables(account)))


def _variables_of(account: Account) -> dict[str, str]:
    return {**account.surroundings, **account.variables}


def _name(account: Account, model: str) -> str:
    headless = _READERS[account.host].headless
    return f"{headless.TITLE} ({model or headless.SMALL_MODEL}), on {account.label}"

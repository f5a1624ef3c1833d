"""The interface that every host's driver offers to a test."""

from abc import ABC, abstractmethod
from contextlib import ExitStack

from tests.hosts.rig import processes
from tests.hosts.rig.isolation import require_only_loopback
from tests.hosts.rig.programs import Program


class Driver(ABC):
    """A real host in a throwaway home. Creating it writes the host's base config, so install holdover afterwards."""

    name: str  # As in `holdover install NAME`.
    program: Program

    def __init__(self, home, model):
        require_only_loopback()
        self.home = home
        self.model = model
        self.project = None
        self.session_id = None
        self.last_turn = []  # The main conversation's requests in the last turn: one, plus one per tool call.
        self.has_plugin = False  # From the marketplace, instead of `holdover install`.
        self.is_broken = False  # holdover cannot start, so nothing may wait for it.
        self._open = ExitStack()
        self._keyboard = None
        scratch = home.parent / "tmp"
        scratch.mkdir(mode=0o700, exist_ok=True)
        self.env = {
            "HOME": str(home),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "TMPDIR": str(scratch),
            "XDG_RUNTIME_DIR": str(scratch),
        }
        self._configure()

    def finish_install(self):  # noqa: B027 - Most hosts ask nothing of the user.
        """Do what the user must do by hand after `holdover install`."""

    def start_session(self, project):
        """Leave the current session. The next prompt opens a new one in this folder."""
        self.close()
        self.project = project
        self.session_id = None

    def start_typing(self, project):
        """As `start_session`, but until `close`, what `ask` sends is a person's prompt and not a script's."""
        self.start_session(project)
        self._keyboard = self._open_keyboard()

    def ask(self, prompt):
        """Send a prompt in the current session, and return the last request of the turn."""
        return self._turn(self._keyboard or self._send_prompt, prompt)

    def command(self, name, arguments=""):
        """Invoke one of holdover's slash commands or skills, and return the last request of the turn."""
        return self._turn(self._send_command, name, arguments)

    def compact(self):
        """Compact as the user would, and return the request for the summary."""
        summaries = self._requests_during("summary", self._compact)
        assert summaries, f"{self.program.label} did not ask for a summary"
        return summaries[-1]

    @abstractmethod
    def script_tool(self, tool, arguments):
        """Make the agent call one of holdover's tools, such as `recall`, in the next turn."""

    @abstractmethod
    def script_shell(self, command):
        """Make the agent run a shell command in the next turn."""

    @abstractmethod
    def script_edit(self, path, text):
        """Make the agent write a new file, relative to the project, with its editing tool in the next turn."""

    @abstractmethod
    def script_read(self, path):
        """Make the agent read a file, relative to the project, in its usual way in the next turn."""

    def script_subagent(self, task):
        """Make the agent hand a task to a subagent in the next turn, and outlast its first few requests."""
        raise NotImplementedError

    def ask_and_watch(self, prompt, text):
        """Send a prompt as the first of a new session, and insist that the host shows this text to the person."""
        raise NotImplementedError

    def run(self, *arguments):
        """Run the host's own command line to its end."""
        return processes.run([self.program.path(), *arguments], self.project or self.home, self.env)

    def close(self):
        """Quit the host. A later prompt starts it again and resumes the session."""
        self._open.close()
        self._keyboard = None

    @abstractmethod
    def _configure(self): ...

    @abstractmethod
    def _send_prompt(self, prompt): ...

    @abstractmethod
    def _send_command(self, name, arguments): ...

    @abstractmethod
    def _compact(self): ...

    def _open_keyboard(self):
        """A function that takes one turn. Only a host that tells its headless prompts apart needs a terminal."""
        return self._send_prompt

    def _write_base_config(self, path, text):
        """An existing file may hold holdover's entries by now, so it is never replaced."""
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        assert self.model.url in path.read_text(), f"{path} was there first: create the driver before installing"

    def _turn(self, send, *arguments):
        self.last_turn = self._requests_during("main", send, *arguments)
        assert self.last_turn, f"{self.program.label} sent nothing to the model"
        assert not self.model.script, f"{self.program.label} ended its turn before {list(self.model.script)}"
        return self.last_turn[-1]

    def _requests_during(self, purpose, action, *arguments):
        assert self.project, "call start_session() first"
        already_seen = len(self.model.requests)
        action(*arguments)
        return [request for request in self.model.requests[already_seen:] if request.purpose == purpose]

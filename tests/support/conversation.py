"""A made-up Claude Code session: it writes a transcript and sends hooks in the order that the real one does."""

import json
import uuid
from datetime import UTC, datetime


class Conversation:
    """`product` is anything with `hook`, `env` and `project`. Each hook's method gives what the model would get."""

    def __init__(self, product, cwd=None, id=None):
        self.product = product
        self.cwd = cwd or product.project
        self.id = id or str(uuid.uuid4())
        self.turn = ""
        self.transcript = product.root.parent / ".claude" / "projects" / "project" / f"{self.id}.jsonl"

    def payload(self, event, **fields):
        place = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return {**place, "hook_event_name": event, "prompt_id": self.turn, **fields}

    def hook(self, event, **fields):
        output = self.product.hook("claude-code", self.payload(event, **fields))
        return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def ask(self, prompt):
        return self.hook("UserPromptSubmit", prompt=prompt)

    def stop(self, reply=""):
        return self.hook("Stop", last_assistant_message=reply)

    def compact(self):
        self.hook("PreCompact", trigger="auto")
        self.write(type="system", subtype="compact_boundary")
        return self.start("compact")

    def exchange(self, prompt, reply="Understood."):
        """A whole turn, captured."""
        self.user(prompt).assistant(reply).stop(reply)
        return self

    def fork(self):
        """A new session whose transcript begins with this one's rows."""
        fork = Conversation(self.product, self.cwd)
        for line in self.transcript.read_text().splitlines():
            fork.write(**json.loads(line) | {"sessionId": fork.id, "promptId": str(uuid.uuid4())})
        return fork

    def user(self, text, turn=None):
        self.turn = turn or str(uuid.uuid4())
        marks = {"origin": {"kind": "human"}, "promptId": self.turn, "turnPromptId": self.turn}
        return self.write(type="user", message={"content": text}, **marks)

    def assistant(self, text):
        return self.write(type="assistant", message={"content": [{"type": "text", "text": text}]})

    def tool(self, name, given, output="", failed=False, **result):
        id = f"toolu_{uuid.uuid4().hex[:8]}"
        call = {"type": "tool_use", "id": id, "name": name, "input": given}
        answer = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        self.write(type="assistant", message={"content": [call]})
        return self.write(type="user", message={"content": [answer]}, toolUseResult=result)

    def shell(self, command, exit_code=0):
        return self.tool("Bash", {"command": command}, f"Exit code {exit_code}" if exit_code else "", bool(exit_code))

    def write(self, **row):
        now = datetime.now(UTC).isoformat()
        usual = {"uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": str(self.cwd), "timestamp": now}
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(usual | row) + "\n")
        return self

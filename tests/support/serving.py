"""`holdover serve` as a process on loopback, and people who talk to it."""

import os
import sys
import time
import uuid

import httpx

from holdover.remote.server import tokens
from plugin_core.home import Home
from tests.support.processes import eventually


class Server:
    def __init__(self, owner, env=None):
        """`owner` is the `Holdover` whose home it serves from."""
        self.owner = owner
        self.env = owner.env | (env or {})
        self.port = 0
        tokens.add(Home(owner.root), "owner")
        self.start()

    def start(self):
        """Again at the same address, if it ran before."""
        ours, theirs = os.pipe()
        self._output = os.fdopen(ours)
        with os.fdopen(theirs, "w") as output:
            streams = {"stdout": output, "stderr": sys.__stderr__}
            self.process = self.owner.start("serve", "--port", self.port, env=self.env, **streams)
        self.url = self._output.readline().strip().removeprefix("Serving on ")
        assert self.url, "the server did not start"
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._output.close()

    def admit(self, name=None):
        name = name or f"p{uuid.uuid4().hex[:8]}"
        return Visitor(self.url, name, tokens.add(Home(self.owner.root), name)[0])


class Visitor:
    def __init__(self, url, name, token):
        self.url, self.name, self.token = url, name, token
        self.headers = {"Authorization": f"Bearer {token}"}
        self.config = f'server = "{url}"\ntoken = "{token}"\n'
        self.http = httpx.Client(base_url=url, headers=self.headers, trust_env=False, timeout=120)

    def at(self, server):
        return Visitor(server.url, self.name, self.token)

    def attempt(self, operation, here="shop", agent="", **arguments):
        return self.http.post(
            f"/operations/{operation}", json={"project": [here], "host": agent, "arguments": arguments}
        )

    def ask(self, operation, **arguments):
        response = self.attempt(operation, **arguments)
        assert response.is_success, response.text
        return response.json()

    def found(self, query, **arguments):
        return [hit["text"] for hit in self.ask("recall", query=query, **arguments)["hits"]]

    def say(self, *texts, session="s1", here="shop"):
        """A conversation, in which the user speaks first."""
        shared = {"project": here, "host": "codex", "session": session, "time": time.time()}
        messages = [
            shared | {"id": f"{session}-{number}", "role": ("user", "assistant")[number % 2], "text": text}
            for number, text in enumerate(texts)
        ]
        return self.http.post("/captures", json={"messages": messages}).raise_for_status().json()["added"]

    def moment(self, moment, session, here="shop", **fields):
        body = {"moment": moment, "project": [here], "host": "codex", "session": session, **fields}
        return self.http.post("/moments", json=body).raise_for_status().json()["text"]

    def settle(self):
        eventually(lambda: self.ask("settle", seconds=5)["settled"])

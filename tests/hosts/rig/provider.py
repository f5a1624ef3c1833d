"""A scripted model that also notes whose key each request bore, can refuse, and can pose as Anthropic's own address."""

import base64
import json
import ssl
import subprocess
import time
from contextlib import suppress

from tests.hosts.rig.model import ScriptedModel, _Handler


class Provider(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.calls = []  # Each a credential and a body.
        self.refusal = lambda body: None  # Or a status, headers and a body.
        self._server.RequestHandlerClass = _NotingHandler

    @property
    def credentials(self):
        return [credential for credential, _ in self.calls]

    def as_anthropic(self, folder):
        """Variables that make it a host's proxy, with a certificate for that address."""
        key, certificate = folder / "proxy.key", folder / "proxy.pem"
        subject = ["-subj", "/CN=scripted", "-addext", "subjectAltName=DNS:api.anthropic.com"]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
        subprocess.run([*command, *subject], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        return {"HTTPS_PROXY": self.url, "NO_PROXY": "127.0.0.1", "NODE_EXTRA_CA_CERTS": str(certificate)}


class _NotingHandler(_Handler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            inner = self.server.model.tls.wrap_socket(self.connection, server_side=True)
            _NotingHandler(inner, self.client_address, self.server)

    def do_GET(self):
        self.send_error(426 if self.headers["Upgrade"] else 404)  # At a 426, Codex gives up WebSockets at once.

    def do_POST(self):
        provider, path = self.server.model, self.path.partition("?")[0]
        path = "/v1/messages" if path.endswith(":streamRawPredict") else path  # Vertex speaks Anthropic's format.
        if path not in ("/v1/messages", "/v1/responses", "/v1/chat/completions"):
            return super().do_POST()
        body = {"model": "named-in-the-path"} | json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        provider.calls.append((self.headers.get("Authorization", "")[7:] or self.headers["X-Api-Key"], body))
        if not (refusal := provider.refusal(body)):
            return self._send(provider.respond(path, body))
        status, headers, error = refusal
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, str(value))
        self.end_headers()
        return self.wfile.write(json.dumps(error).encode())

    def end_headers(self):
        if self.command == "POST":  # As ChatGPT's service reports a plan's limits.
            self.send_header("x-codex-primary-used-percent", "12")
        super().end_headers()


def sign_in_to_claude(home, person, **state):
    """With made-up tokens, in the files that `/login` writes."""
    tokens = {"accessToken": f"{person}-token", "refreshToken": "dummy", "expiresAt": 4e12, "subscriptionType": "max"}
    tokens["scopes"] = ["user:inference", "user:profile"]
    (home / ".claude" / ".credentials.json").write_text(json.dumps({"claudeAiOauth": tokens}))
    id = f"{person.encode().hex():0<8.8}-1111-4111-8111-111111111111"
    account = {"accountUuid": id, "organizationUuid": id, "emailAddress": f"{person}@example.com"}
    (home / ".claude.json").write_text(json.dumps({"oauthAccount": account, **state}))


def sign_in_to_codex(home, person):
    """The same for `codex login`. Gives the token."""
    auth = {"chatgpt_account_id": f"{person}-workspace", "chatgpt_user_id": person, "chatgpt_plan_type": "plus"}
    parts = ({"alg": "none"}, {"exp": 4_000_000_000, "https://api.openai.com/auth": auth}, "unsigned")
    token = ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": f"{person}-workspace"}
    stored = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": time.strftime("%Y-%m-%dT%H:%M:%SZ")}
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex" / "auth.json").write_text(json.dumps(stored))
    return token

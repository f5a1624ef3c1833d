"""What the viewer's server refuses, and the command that starts it."""

import json
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import pytest

from holdover.viewer.server import MAX_REQUEST_BYTES
from plugin_core.operations.registry import OPERATIONS
from plugin_core.operations.registry import VIEWER_ARGUMENTS as ARGUMENTS


def send(port, path, body=None, headers=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


def bearing(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.mark.parametrize("headers", [{}, bearing("wrong"), bearing(""), bearing("é")])
def test_an_operation_needs_the_token(viewer, headers):
    assert send(viewer.port, "/api/stats", "{}", headers)[0] == 401


@pytest.mark.parametrize(
    "foreign",
    [{"Host": "example.com"}, {"Origin": "https://example.com"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(viewer, foreign):
    assert send(viewer.port, "/api/stats", "{}", bearing(viewer.token) | foreign)[0] == 403
    assert send(viewer.port, "/", headers=foreign)[0] == 403


@pytest.mark.parametrize(
    ("operation", "body", "status"),
    [
        ("attach", "{}", 404),
        ("forget", '{"all_projects": true}', 400),
        ("stats", '{"folder": "elsewhere"}', 400),
        ("stats", "[]", 400),
        ("stats", "{", 400),
    ],
)
def test_only_listed_operations_and_arguments_pass(viewer, operation, body, status):
    assert send(viewer.port, f"/api/{operation}", body, bearing(viewer.token))[0] == status


def test_every_listed_operation_exists():
    assert ARGUMENTS.keys() <= OPERATIONS.keys()


@pytest.mark.parametrize(("length", "status"), [(MAX_REQUEST_BYTES + 1, 413), (-1, 400)])
def test_a_request_has_a_limited_size(viewer, length, status):
    assert send(viewer.port, "/api/stats", "", bearing(viewer.token) | {"Content-Length": str(length)})[0] == status


def test_a_request_of_unknown_size_is_refused(viewer):
    assert send(viewer.port, "/api/stats", "", bearing(viewer.token) | {"Transfer-Encoding": "chunked"})[0] == 411


def test_only_the_pages_own_files_are_served_and_under_a_strict_policy(viewer):
    status, headers, text = send(viewer.port, "/")
    assert status == 200 and viewer.token not in text
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert [send(viewer.port, path)[0] for path in ("/../server.py", "/api/stats")] == [404, 404]


def test_a_ticket_buys_the_token_once(viewer):
    ticket = bearing(viewer.single_use_link().partition("=")[2])
    assert send(viewer.port, "/token", "", bearing("wrong"))[0] == 401
    assert json.loads(send(viewer.port, "/token", "", ticket)[2]) == {"token": viewer.token}
    assert send(viewer.port, "/token", "", ticket)[0] == 401


def test_the_command_prints_a_loopback_link_and_logs_nothing(holdover):
    command = [holdover.python, "-I", "-m", "holdover", "view", "--no-open"]
    with subprocess.Popen(command, env=holdover.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as view:
        try:
            address, _, token = view.stdout.readline().strip().partition("/#token=")
            assert send(int(address.removeprefix("http://127.0.0.1:")), "/api/none", "{}", bearing(token))[0] == 404
        finally:
            view.terminate()
        assert view.stderr.read() == ""
    assert holdover.files_holding(token) == []


def test_a_port_in_use_is_explained(holdover, viewer):
    done = holdover.run("view", "--no-open", "--port", viewer.port, check=False)
    assert done.returncode == 1 and "Choose another with --port" in done.stderr

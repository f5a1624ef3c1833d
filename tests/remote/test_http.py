"""Tokens, the checks that every request passes, and MCP over HTTP."""

import asyncio

import httpx
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from holdover.remote.protocol import MAX_BODY_BYTES
from tests.support.serving import Server

PATHS = ["/health", "/mcp", "/moments", "/captures", "/operations/browse"]


def test_every_path_needs_a_token_that_still_holds(server, alice, bob):
    assert alice.http.get("/health").json()["person"] == alice.name
    server.owner.run("token", "revoke", alice.name)
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": bob.token}, alice.headers):
            assert {http.post(path, headers=headers, json={}).status_code for path in PATHS} == {401}
            assert http.get("/health", headers=headers).status_code == 401
    assert bob.http.get("/health").is_success


def test_tokens_are_kept_as_hashes_and_revoked_singly(holdover):
    assert "token add" in holdover.run("serve", check=False).stderr
    first, second = (holdover.json("token", "add", "alice") for _ in range(2))
    assert holdover.files_holding(first["token"]) == []
    holdover.run("token", "revoke", first["id"])
    assert [each["id"] for each in holdover.json("token", "list")["tokens"]] == [second["id"]]
    assert [holdover.run("token", "add", name, check=False).returncode for name in ("shared", "a/b")] == [1, 1]


@pytest.mark.parametrize("path", PATHS)
def test_foreign_hosts_and_origins_are_refused(alice, path):
    assert alice.http.post(path, headers={"Host": "other.example"}).status_code == 421
    assert alice.http.post(path, headers={"Origin": "https://other.example"}).status_code == 403
    assert alice.http.post(path, headers={"Origin": "null"}).status_code == 403


def test_bad_requests_get_a_reason(alice):
    undeclared = iter([b" " * MAX_BODY_BYTES, b" "])
    assert alice.http.post("/captures", content=undeclared).status_code == 413
    assert alice.http.post("/captures", content=b"{").status_code == 400
    assert "moment" in alice.http.post("/moments", json={"moment": None}).json()["error"]
    assert "limit: Input should be a valid integer" in alice.attempt("browse", limit="many").text


def test_one_persons_rate_does_not_limit_another(holdover):
    server = Server(holdover, {"HOLDOVER_REQUESTS_PER_MINUTE": "2", "HOLDOVER_MODEL": "none"})
    try:
        alice, bob = server.admit(), server.admit()
        statuses = [alice.http.get("/health").status_code for _ in range(6)]
        assert statuses[:2] == [200, 200] and 429 in statuses
        assert bob.http.get("/health").is_success
    finally:
        server.kill()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_mcp_keeps_simultaneous_people_apart(alice, bob, mode):
    async def visit(person):
        async with httpx2.AsyncClient(headers=person.headers, trust_env=False, timeout=120) as http:
            transport = streamable_http_client(f"{person.url}/mcp?project=shop", http_client=http)
            async with mcp.Client(transport, mode=mode) as client:
                await client.call_tool("remember", {"text": f"The harbour pilot is {person.name}."})
                fetched = await client.call_tool("document", {"action": "ingest", "target": "config.toml"})
                assert fetched.is_error and "fetches nothing" in fetched.content[0].text
                return (await client.call_tool("recall", {"query": "harbour pilot", "project": "*"})).content[0].text

    async def both():
        return await asyncio.gather(visit(alice), visit(bob))

    hers, his = asyncio.run(both())
    assert alice.name in hers and bob.name not in hers
    assert bob.name in his and alice.name not in his
    assert alice.found("harbour pilot") == [f"The harbour pilot is {alice.name}."]

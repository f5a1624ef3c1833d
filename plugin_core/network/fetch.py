"""Getting a URL within limits of size and time, and unless allowed, from public addresses only."""

import ipaddress
import socket
import zlib
from dataclasses import dataclass
from urllib.request import getproxies, proxy_bypass

import anyio
import httpx

from plugin_core.errors import HoldoverError
from plugin_core.network.http import client_for, within
from plugin_core.redaction import redact

MAX_BYTES = 5 * 2**20
MAX_SECONDS = 30.0
_MOST_REDIRECTS = 5


@dataclass(frozen=True)
class Page:
    url: str
    """After redirects."""
    content_type: str
    charset: str | None
    data: bytes


def fetch(url: str, private_hosts: frozenset[str] | None, seconds: float = MAX_SECONDS) -> Page:
    """`private_hosts` may have private addresses; with None, any host may. Every redirect is checked anew."""
    try:
        return within(seconds, _follow(httpx.URL(url), private_hosts))
    except TimeoutError as error:
        raise HoldoverError(redact(f"Could not fetch {url}: it took too long.")) from error
    except (HoldoverError, httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError, zlib.error) as error:
        raise HoldoverError(redact(f"Could not fetch {url}: {str(error) or type(error).__name__}.")) from error


async def _follow(target: httpx.URL, private_hosts: frozenset[str] | None) -> Page:
    for _ in range(_MOST_REDIRECTS + 1):
        # A client for each hop, or a connection that was verified for one name could be reused for another.
        async with client_for(str(target)) as client:
            response = await client.send(await _request(client, target, private_hosts), stream=True)
            if response.is_redirect and "location" in response.headers:
                target = target.join(response.headers["location"])
                continue
            if not response.is_success:
                raise HoldoverError(f"it answered {response.status_code} {response.reason_phrase}")
            content_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            return Page(str(target), content_type, response.charset_encoding, await _body(response))
    raise HoldoverError("it redirects too often")


async def _request(client: httpx.AsyncClient, url: httpx.URL, private_hosts: frozenset[str] | None) -> httpx.Request:
    if url.scheme not in ("http", "https"):
        raise HoldoverError("only http and https addresses can be fetched")
    headers = {"Accept-Encoding": "gzip", "Accept": "text/markdown, text/plain;q=0.9, text/html;q=0.8, */*;q=0.1"}
    if private_hosts is None or url.host in private_hosts:
        return client.build_request("GET", url, headers=headers)

    host = url.raw_host.decode()
    addresses = [str(info[4][0]) for info in await anyio.getaddrinfo(host, url.port, type=socket.SOCK_STREAM)]
    if not all(map(is_public, addresses)):
        raise HoldoverError(f"{url.host} has a private address. The user can allow that with `fetch_private = true`")
    if getproxies().keys() & {url.scheme, "all"} and not proxy_bypass(host):
        return client.build_request("GET", url, headers=headers)
    # Connect to the very address that was checked: a second look-up could give another.
    pinned = url.copy_with(host=min(addresses, key=lambda address: ":" in address))
    headers["Host"] = url.netloc.decode()
    return client.build_request("GET", pinned, headers=headers, extensions={"sni_hostname": host})


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(parsed, ipaddress.IPv6Address):
        parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    return parsed.is_global and not (parsed.is_multicast or parsed.is_reserved)


async def _body(response: httpx.Response) -> bytes:
    """Unpacked here, a little at a time: a small compressed answer can hold gigabytes."""
    packed = response.headers.get("content-encoding", "").lower() == "gzip"
    unpacker, data = zlib.decompressobj(zlib.MAX_WBITS | 16), bytearray()
    async for part in response.aiter_raw():
        data += unpacker.decompress(part, MAX_BYTES + 1) if packed else part
        if len(data) > MAX_BYTES:
            raise HoldoverError(f"it is over {MAX_BYTES // 2**20} MB")
    return bytes(data)

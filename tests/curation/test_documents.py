import gzip
import time

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.network.fetch import MAX_BYTES, fetch, is_public
from tests.support.web import Answer

PAGE = "<title>Tides &amp; times</title><nav>Menu</nav><script>track()</script><h1>Tides</h1><p>Café opens\nat dawn."


def test_an_llms_txt_brings_its_pages_and_refresh_follows_them(holdover, site):
    elsewhere = site.url.replace("127.0.0.1", "localhost")
    listing = f"# Harbour\n- [Tides](tides.html#top): times\n- [Gone](/gone.md)\n- [Other host]({elsewhere}/fees.md)\n"
    site.routes = {
        "/docs/llms.txt": Answer(listing),
        "/docs/tides.html": Answer(PAGE.encode("latin-1"), headers={"content-type": "text/html; charset=iso-8859-1"}),
    }
    index, tides, gone, other = holdover.json("ingest", f"{site.url}/docs/llms.txt")["documents"]
    assert (index["title"], tides["title"]) == ("Harbour", "Tides & times")
    assert "404" in gone["error"] and "private address" in other["error"]
    assert holdover.json("show", tides["id"])["text"] == "# Tides\n\nCafé opens at dawn."

    site.routes["/docs/tides.html"] = Answer("The café opens at noon.")
    assert [each.get("outcome") for each in holdover.json("ingest", "--refresh")["documents"]][:2] == [
        "unchanged",
        "updated",
    ]
    assert holdover.found("cafe opens")[0] == "The café opens at noon."
    del site.routes["/docs/tides.html"]
    assert holdover.run("ingest", "--refresh", tides["id"], check=False).returncode == 1
    assert holdover.json("list", "--kind", "document")["total_count"] == 2


def test_html_keeps_links_and_columns_and_drops_what_is_not_content(holdover):
    (holdover.project / "fees.html").write_text(
        '<p>Set max_rows, see <a href="https://example.com/fees">fees</a>.<img src="data:image/png;base64,AAAA"></p>'
        "<table><tr><th>Boat<th>Fee<tr><td>Yawl<td>12</table><footer>Imprint</footer>"
    )
    [kept] = holdover.json("ingest", "fees.html")["documents"]
    text = holdover.json("show", kept["id"])["text"]
    assert "max_rows, see [fees](https://example.com/fees)" in text and "| Yawl | 12 |" in text
    assert "data:" not in text and "Imprint" not in text


def test_html_that_is_nested_too_deeply_is_explained(holdover):
    (holdover.project / "deep.html").write_text("<div>" * 5_000 + "Hello")
    assert "too deeply" in holdover.run("ingest", "deep.html", check=False).stderr


def dripping():
    for _ in range(100):
        time.sleep(0.1)
        yield b"."


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: Answer(b"x" * (MAX_BYTES + 1)), "over 5 MB"),
        (lambda: Answer(gzip.compress(b"x" * MAX_BYTES * 8), headers={"content-encoding": "gzip"}), "over 5 MB"),
        (lambda: Answer(dripping()), "too long"),
        (lambda: Answer(status=302, headers={"location": "/"}), "redirects too often"),
        (lambda: Answer(status=302, headers={"location": "file:///notes.txt"}), "only http"),
    ],
)
def test_a_fetch_has_limits(site, answer, cause):
    site.routes["/"] = answer()
    with pytest.raises(HoldoverError, match=cause):
        fetch(site.url, frozenset(["127.0.0.1"]), seconds=3)


def test_a_redirect_is_checked_like_the_first_address(site):
    site.routes["/"] = Answer(status=302, headers={"location": site.url.replace("127.0.0.1", "localhost") + "/inner"})
    with pytest.raises(HoldoverError, match="private address"):
        fetch(site.url, frozenset(["127.0.0.1"]))
    assert [each["path"] for each in site.requests] == ["/"]


@pytest.mark.parametrize("address", ["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "2002:7f00:1::"])
def test_loopback_is_private_in_every_spelling(address):
    assert not is_public(address)

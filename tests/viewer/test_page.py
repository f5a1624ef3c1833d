"""The page in headless Chromium, on a real worker."""

import time

from playwright.sync_api import expect

from plugin_core.home import Home
from plugin_core.records import Message, derived_id
from plugin_core.settings import Settings
from plugin_core.store.store import Store

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


def add_session(holdover, host, texts):
    messages = [
        Message(derived_id("m", host, at), "shop", host, f"{host}-1", ("user", "assistant")[at % 2], text, time.time())
        for at, text in enumerate(texts)
    ]
    Store(Home(holdover.root), Settings()).add_messages(messages)


def visit(page, viewer, address):
    page.goto(viewer.link)
    page.wait_for_selector("#content[aria-busy=false]")
    page.goto(f"{viewer.origin}/#/{address}")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_getting_in_and_the_empty_and_error_states(page, viewer):
    page.goto(viewer.origin)
    expect(page.get_by_role("alert")).to_contain_text("Open the link")
    page.goto(f"{viewer.origin}/#token=wrong")
    page.wait_for_url("**/#/search")
    expect(page.get_by_role("alert")).to_contain_text("Open the link")

    page.goto(viewer.single_use_link())
    expect(page.locator("#content")).to_contain_text("Nothing is stored yet")
    assert page.url == f"{viewer.origin}/#/search"
    states = {"timeline": "No sessions", "graph": "No notes", "log": "No prompts", "stats": "in 0 sessions"}
    for address, text in (states | {"memory?id=gone": "No memory has the id", "nowhere": "no such page"}).items():
        page.goto(f"{viewer.origin}/#/{address}")
        expect(page.locator("#content")).to_contain_text(text)


def test_stored_markup_stays_text_in_every_view(page, viewer, holdover):
    add_session(holdover, "codex", [MARKUP])
    note = holdover.ask("remember", text=MARKUP, title=MARKUP, tags=["<b>tag</b>"])
    holdover.settle()
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(holdover.project), "prompt": MARKUP}
    holdover.hook("claude-code", prompt)
    views = ("search?q=script", "timeline", "session?id=codex-1", "graph?group=tag", "log", f"memory?id={note['id']}")
    visit(page, viewer, "stats")
    for address in views:
        page.goto(f"{viewer.origin}/#/{address}")
        expect(page.locator(f"#content[data-view={address.partition('?')[0]}]")).to_contain_text(MARKUP)
        assert page.locator("#content :is(script, img, b)").count() == 0
    assert page.evaluate("window.ran") is None


def test_search_filters_paging_and_the_way_back(page, viewer, holdover):
    add_session(holdover, "codex", [*(f"Step {number} is done." for number in range(60)), "The webhooks retry."])
    add_session(holdover, "cursor", ["Sign each webhook."])
    visit(page, viewer, "search?page=4")
    expect(page.locator(".pager")).to_contain_text("Page 4 of 4")

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.insert_text("webhook")
    expect(page.locator("mark")).to_have_count(2)
    page.locator("[name=host]").select_option("codex")
    expect(page.locator("mark")).to_have_text(["webhooks"])

    page.locator(".row", has_text="The webhooks retry").press("Enter")
    expect(page.locator(".target")).to_contain_text("The webhooks retry.")
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    page.go_back()
    expect(page.locator("[name=host]")).to_have_value("codex")
    page.get_by_label("From").fill("2999-01-01")
    expect(page.locator("#content")).to_contain_text("Nothing matches")


def test_edit_pin_supersede_and_forget(page, viewer, holdover):
    long_text = "Deploy on Tuesday. " + "Then check the logs. " * 1_200 + "The end."
    id = holdover.ask("remember", text=long_text)["id"]
    visit(page, viewer, f"memory?id={id}")

    press(page, "Edit")
    text = page.locator("textarea")
    expect(text).to_have_value(long_text)
    text.fill(" ")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("The note is empty")
    text.fill("Deploy on Wednesday.")
    press(page, "Save")
    expect(page.locator(".text")).to_have_text("Deploy on Wednesday.")
    press(page, "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()
    assert holdover.ask("read", id=id)["pinned"]

    press(page, "Supersede")
    text.fill("Deploy on Thursday.")
    press(page, "Save")
    expect(page.locator(".text")).to_have_text("Deploy on Thursday.")
    assert holdover.ask("read", id=id)["status"] == "superseded"

    press(page, "Forget")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    assert holdover.ask("stats")["notes"] == 2
    press(page, "Forget")
    page.locator("dialog").get_by_role("button", name="Forget").click()
    expect(page.get_by_role("status")).to_have_text("Forgotten.")
    assert [item["id"] for item in holdover.ask("browse")["items"]] == [id]


def test_the_graph_by_keyboard(page, viewer, holdover):
    old = holdover.ask("remember", text="Jobs go through Redis.", title="Redis", tags=["queue"])
    holdover.ask("remember", text="Jobs live in Postgres.", title="Postgres", supersedes=old["id"])
    visit(page, viewer, "graph?group=tag")
    expect(page.locator(".graph h2")).to_contain_text("#queue")
    expect(page.locator(".node[data-status=superseded]")).to_have_text("Redis")

    page.locator("[name=group]").press("Tab")
    expect(page.locator(".node.left")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".node.right")).to_be_focused()
    page.keyboard.press("l")
    expect(page.locator(".node.left")).to_be_focused()
    name = page.locator(".node.left").text_content()
    page.keyboard.press("Enter")
    expect(page.locator(".sheet h2")).to_have_text(name)

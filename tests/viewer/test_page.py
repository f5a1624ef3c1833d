"""The page in headless Chromium, on a real worker. It is one module so that its tests share a browser and a store."""

import itertools
import os
import re
import shlex
import subprocess
import time
from urllib.parse import quote

from playwright.sync_api import expect

from plugin_core.projects import project_at
from plugin_core.rules.saving import as_candidate, draft_rule, save_rule, set_check
from plugin_core.settings import Settings
from plugin_core.util.times import iso, now
from tests.support.conversation import Conversation
from tests.support.reviewing import Request
from tests.viewer.made_up import ACME, GARDEN, HOSTILE, MARKUP, NOTES, add_session


def visit(page, address):
    page.evaluate("address => { content.ariaBusy = 'true'; location.hash = address }", f"#/{address}")
    page.wait_for_selector("#content[aria-busy=false]")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.locator("dialog"), name)
    expect(page.locator("dialog")).to_have_count(0)
    page.wait_for_selector("#content[aria-busy=false]")


def effect(page, change):
    return page.locator(f"dialog [data-change='{change}']")


def said_here(shared, name, said):
    """A session in the project that the hooks are called from."""
    project = project_at(str(shared.project), Settings()).name
    ids = add_session(shared.store, name, said, project=project, branch="", start="2026-01-20T10:00Z")
    shared.settle()
    return ids


def test_the_link_that_view_opens_works_once_and_an_old_link_locks_nobody_out(tab, shared, tmp_path):
    opened, recorder = tmp_path / "opened", "import os, sys; os.symlink(sys.argv[2], sys.argv[1])"
    as_browser = shlex.join([shared.python, "-c", recorder, str(opened), "%s"])
    command, env = [shared.python, "-I", "-m", "holdover", "view"], shared.env | {"BROWSER": as_browser}
    with subprocess.Popen(command, env=env, cwd=shared.project, stdout=subprocess.PIPE, text=True) as view:
        try:
            origin, _, token = view.stdout.readline().strip().partition("/#token=")
            deadline = time.monotonic() + 60
            while not opened.is_symlink() and time.monotonic() < deadline:
                time.sleep(0.02)
            link = os.readlink(opened)
            assert token not in link
            tab.goto(link)
            expect(tab.locator("#content")).to_contain_text("stored, newest first")
            assert tab.url == f"{origin}/#/search"

            with tab.context.new_page() as second:
                second.goto(f"{origin}/#token=from-last-week")
                expect(second.locator("#content")).to_contain_text("stored, newest first")
            visit(tab, "stats")
            expect(tab.locator("#content")).to_contain_text("Vault on disk")

            tab.evaluate("localStorage.clear()")
            tab.goto(link)
            expect(tab.get_by_role("alert")).to_contain_text("Open the link")
        finally:
            view.terminate()


def test_the_empty_and_error_states(tab, viewer):
    tab.goto(viewer.link)
    expect(tab.locator("#content")).to_contain_text("Nothing is stored yet")
    states = {"timeline": "No sessions", "graph": "No notes", "log": "No prompts", "stats": "in 0 sessions"}
    states |= {
        "lessons": "No lessons",
        "rules": "No rules",
        "muted": "Nothing is marked",
        "timeline?since=soon": "not a date",
    }
    for address, text in (states | {"memory?id=gone": "No memory has the id", "nowhere": "no such page"}).items():
        visit(tab, address)
        expect(tab.locator("#content")).to_contain_text(text)


def test_a_long_answer_reads_as_markdown_and_opens_at_the_match(page):
    visit(page, "search?q=heartbeat+renews+the+lease")
    page.locator("a.row", has_text="nine seconds").click()
    expect(page.locator("p", has_text="every nine seconds").locator("mark.found")).to_be_in_viewport()
    expect(page.get_by_role("heading", name="What the parser does")).not_to_be_in_viewport()
    assert "monospace" in page.locator(".prose pre").evaluate("code => getComputedStyle(code).fontFamily")
    expect(page.get_by_role("cell", name="12")).to_have_css("text-align", "right")
    assert not any(raw in page.locator("#content").inner_text() for raw in ("```", "##", "|---"))

    expect(page.locator(".work summary")).to_have_text("ran 1 command · read 1 file · 1 remark")
    expect(page.get_by_text("Let me read the parser")).to_be_hidden()
    visit(page, "search?q=marmalade")
    page.locator("a.row", has_text="marmalade").click()
    expect(page.locator(".work mark.found")).to_be_in_viewport()


def test_a_long_session_opens_on_the_page_of_the_match(page):
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.insert_text("webhook")
    page.locator(".row:has(mark)", has_text="Sign the outgoing").press("Enter")
    expect(page.locator(".target mark")).to_be_in_viewport()
    expect(page.locator(".pager").first).to_contain_text("Page 2 of 2")


def test_hostile_text_stays_text_and_loads_nothing_in_every_view(page, shared):
    note = shared.ask("remember", text=HOSTILE, title=MARKUP, tags=["<b>tag</b>", "lesson"], project=ACME)["id"]
    shared.ask("remember", text=MARKUP, kind="preference", project=ACME)
    Conversation(shared).ask(MARKUP)
    views = ("search?q=script", "timeline", "rules", "lessons", f"graph?group=tag&project={ACME}", "log", "stats")
    for address in (*views, f"memory?id={note}", "session?id=hostile"):
        visit(page, address)
        assert "onerror='window.ran = 1'>" in page.locator("#content").text_content(), address
        assert page.locator("#content :is(script, img, b, iframe, style, [onload], [onmouseover])").count() == 0

    expect(page.locator(".prose pre")).to_have_text("</code></pre><b>still code</b>")
    links = page.locator(".prose a").evaluate_all("links => links.map(link => [link.href, link.rel])")
    assert links == [[f"https://{to}", "noopener noreferrer"] for to in ("docs.invalid/page", "tracker.invalid/p.png")]
    expect(page.locator(".prose").last).to_contain_text("deep")
    assert page.evaluate("window.ran") is None


def test_the_timeline_has_cards_from_every_host_and_tells_projects_apart(page):
    visit(page, "timeline?since=2026-03-01&until=2026-03-06")
    assert set(page.locator(".stop .host").all_text_contents()) == {"claude-code", "codex", "cursor"}
    greeted, reviewed = (page.locator(".stop", has_text=branch) for branch in ("parser-tabs", "uploader-retries"))
    expect(greeted.locator("h3")).to_contain_text("record parser handles tabs")
    expect(reviewed.locator("h3")).to_contain_text("retry loop")
    expect(reviewed.locator(".told")).to_contain_text("never backs off")
    assert [card.locator(".project").text_content() for card in (greeted, reviewed)] == ["acme/cli", "mira/cli"]
    assert {"acme/cli", "mira/cli", "garden"} <= set(page.locator("[name=project] option").all_text_contents())


def test_a_session_of_several_days_is_under_each_in_the_readers_time_zone(page, shared):
    days = ["Tuesday, 3 Mar 2026", "Wednesday, 4 Mar 2026", "Friday, 6 Mar 2026"]
    visit(page, f"timeline?host=codex&project={ACME}")
    expect(page.locator(".label")).to_have_text(days[::-1])
    for name in ("From", "To"):
        page.get_by_label(name, exact=True).fill("2026-03-04")
    expect(page.locator(".label")).to_have_text([days[1]])
    expect(page.locator(".stop")).to_contain_text("Day 2 of 3")
    expect(page.locator(".stop")).to_contain_text("4,200 refund rows")

    page.locator(".stop").click()
    expect(page.locator(".day")).to_have_text(days)
    expect(page.locator(".target")).to_contain_text("Backfill the refund rows")
    expect(page.locator(".bar")).to_contain_text("3 Mar 2026, 09:00 – 6 Mar 2026, 09:00")
    visit(page, "search?since=2026-03-04&until=2026-03-04")
    expect(page.locator(".row time")).to_have_text(["4 Mar 2026, 09:00"] * 2)

    for day, expected in (("2026-03-03", ["days"]), ("2026-03-04", [])):
        dates = {"since": f"{day}T00:00Z", "until": f"{day}T23:00Z"}
        assert [each["session"] for each in shared.ask("sessions", project=ACME, **dates)["sessions"]] == expected


def test_the_log_explains_an_injection_and_mutes_or_forgets_all_of_it(page, shared):
    exchange = [
        ("user", "The nightly export to the warehouse keeps timing out after ten minutes. What should we do?"),
        ("command", "make export-profile"),
        ("assistant", "The export times out because it loads every row at once. Stream it in batches of 500 rows."),
        ("user", "no, that is too few"),
        ("assistant", "Then stream the warehouse export in batches of 750 rows, which ends the timeout."),
    ]
    *ids, unrelated = said_here(shared, "export", [*exchange, ("user", "Rename the favicon to match the brand.")])

    def is_injected():
        text = Conversation(shared).ask("our overnight warehouse export job hit its timeout again, how do I fix it")
        visit(page, "stats")
        visit(page, "log")
        return "750 rows" in text

    latest = page.locator(".prompt").first
    assert is_injected()
    expect(latest.locator(".decision")).to_have_text("The agent was given 1 item that seemed likely to help.")
    expect(latest.locator(".given .reason")).to_contain_text("and 50% is needed. In its favour: ")
    press(latest, "Not useful")
    expect(effect(page, "muted")).to_contain_text("750 rows")
    confirm(page, "Not useful")
    expect(latest.get_by_role("button", name="Allow again")).to_be_focused()
    assert not is_injected()
    expect(latest.locator(".decision")).to_contain_text("because you marked it as not useful")

    page.get_by_role("link", name="What you marked").click()
    press(page.locator("[data-view=muted]"), "Allow again")
    confirm(page, "Allow again")
    expect(page.locator("#content")).to_contain_text("Nothing is marked")
    assert is_injected()

    press(latest, "Forget")
    expect(effect(page, "erased").locator("li")).to_have_count(len(ids))
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    confirm(page, "Forget")
    assert [message.id for message in shared.store.catalog.with_ids([*ids, unrelated])] == [unrelated]
    assert not is_injected()


def test_an_exchange_is_superseded_whole_and_one_message_can_be_forgotten(page, shared):
    said = [("user", "Which port does the kiln controller use?"), ("assistant", "It listens on 7001.")]
    ids = add_session(shared.store, "kiln", said)
    visit(page, "session?id=kiln")
    page.get_by_role("link", name="Correct or forget").click()
    press(page, "Supersede")
    page.get_by_label("What is true now").fill("The kiln controller has moved to 7002.")
    confirm(page, "Save")
    assert [shared.ask("read", id=id)["status"] for id in ids] == ["superseded"] * 2
    press(page, "Undo")
    confirm(page, "Undo superseding")
    assert [shared.ask("read", id=id)["status"] for id in ids] == ["current"] * 2

    press(page.locator(".turn", has_text="7001"), "Forget only this")
    confirm(page, "Forget")
    assert shared.store.catalog.count_of(ids) == 1
    visit(page, "session?id=kiln")
    press(page, "Forget session")
    confirm(page, "Forget")
    assert shared.store.catalog.count_of(ids) == 0


def test_an_edit_covers_title_and_summary_keeps_links_and_notices_a_change(page, shared):
    long_text = "Deploy on Tuesday. " + "Then check the logs. " * 1_200 + "The end."
    id = shared.ask("remember", text=long_text, title="Deploy day", summary="Tuesdays")["id"]
    linking = shared.ask("remember", text="Freeze the branch before [[Deploy day]].")["id"]
    visit(page, f"memory?id={id}")
    press(page, "Edit")
    title, text, summary, tags = (
        page.locator(f"dialog [name={name}]") for name in ("title", "text", "summary", "tags")
    )
    expect(text).to_have_value(long_text)
    text.fill(" ")
    expect(summary).to_have_value("")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("The note is empty")

    text.fill("Deploy on Wednesday.")
    title.fill("Release day")
    shared.ask("revise", id=id, text="Deploy on Monday.", tags=["ops"])
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed while you were editing")
    expect(page.locator(".theirs")).to_contain_text("Deploy on Monday.")
    assert (text.input_value(), tags.input_value()) == ("Deploy on Wednesday.", "ops")
    assert shared.ask("read", id=id)["text"] == "Deploy on Monday."
    confirm(page, "Save")
    saved = shared.ask("read", id=id)
    assert [saved[name] for name in ("title", "summary", "tags")] == ["Release day", "Deploy on Wednesday.", ["ops"]]

    visit(page, f"memory?id={linking}")
    expect(page.locator("a.link")).to_contain_text("Release day")
    page.locator(".prose a").click()
    expect(page.locator(".sheet > h2")).to_have_text("Release day")


def test_superseding_takes_a_title_promises_no_brief_and_can_be_undone(page, shared):
    old = shared.ask("remember", text="Jobs go through Redis.", title="Queue")["id"]
    visit(page, f"memory?id={old}")
    page.get_by_role("button", name="Pin").dblclick()
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()
    press(page, "Unpin")
    expect(page.get_by_role("button", name="Pin", exact=True)).to_be_focused()

    press(page, "Supersede")
    page.get_by_label("Title").fill("Queue in Postgres")
    page.get_by_label("What is true now").fill("Jobs live in Postgres.")
    confirm(page, "Save")
    expect(page.locator(".sheet > h2")).to_have_text("Queue in Postgres")
    new = shared.ask("read", id=old)["superseded_by"]

    visit(page, f"memory?id={old}")
    expect(page.locator(".banner")).to_contain_text("no longer holds")
    expect(page.get_by_role("button", name="Pin")).to_have_count(0)
    press(page, "Undo")
    confirm(page, "Undo superseding")
    expect(page.get_by_role("button", name="Pin")).to_be_visible()
    assert shared.ask("read", id=old)["status"] == "current" and not shared.store.catalog.get(new)

    for name in ("Edit", "Supersede", "Forget"):
        page.get_by_role("button", name=name).dblclick()
        press(page.locator("dialog"), "Cancel")  # It fails if there are two.
        expect(page.locator("dialog")).to_have_count(0)


def test_rules_show_their_words_and_are_accepted_edited_and_rejected(page, shared):
    said = [("user", "could you squash these commits again"), ("user", "why is there no changelog entry?")]
    messages = shared.store.catalog.with_ids(add_session(shared.store, "habits", said, project="habits"))
    for message in messages:
        text = "Squash commits before merging." if "squash" in message.text else "Add a changelog entry."
        save_rule(shared.store, as_candidate(draft_rule(text, message, message.text)))
    visit(page, "rules?project=habits")
    squash, changelog = (page.locator(".rule", has_text=words) for words in ("squash these", "no changelog entry"))
    press(squash, "Accept")
    confirm(page, "Accept")
    expect(page.get_by_role("region", name="In force")).to_contain_text("Squash commits before merging.")
    press(squash, "Edit")
    page.locator("[name=text]").fill("Squash fixups only.")
    confirm(page, "Save")
    press(changelog, "Reject")
    confirm(page, "Reject")
    left = shared.ask("rules", project="habits")
    assert ([rule["text"] for rule in left["rules"]], left["proposals"]) == (["Squash fixups only."], [])
    squash.locator(".quotation").click()
    expect(page.locator(".target")).to_contain_text("squash these commits")

    visit(page, "search?project=habits&kind=preference")
    page.locator("a.row", has_text="Rejected rule").click()
    press(page, "Accept")
    confirm(page, "Accept")
    assert len(shared.ask("rules", project="habits")["rules"]) == 2


def test_a_rule_shows_its_check_and_counts_and_the_check_is_confirmed_and_corrected(page, shared):
    [id] = add_session(shared.store, "pushes", [("user", "never force-push")], project="pushes")
    rule = save_rule(shared.store, draft_rule("Never force-push.", shared.store.catalog.get(id), "never force-push"))
    set_check(shared.store, rule, '{"before": "run", "match": "<b>push -f"}', "agent")
    visit(page, "rules?project=pushes")
    expect(entry := page.locator(".rule")).to_contain_text("Given to 0 sessions Raised 0 times Overridden 0 times")
    expect(entry).to_contain_text("It only reminds, since an agent wrote it")
    press(entry, "Confirm check")
    confirm(page, "Confirm check")
    expect(entry.locator(".check p")).to_have_text("Stops the agent before a command")
    expect(entry.locator(".check code")).to_have_text("<b>push -f")

    press(entry, "Edit check")
    page.locator("[name=match]").fill("git push (")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("is not a regular expression")
    page.locator("[name=match]").fill(r"\bgit push\b.* -f")
    page.locator("[name=path]").fill("src/*\n*.sql\n")
    confirm(page, "Save")
    check = {"before": "run", "match": r"\bgit push\b.* -f", "path": ["src/*", "*.sql"]}
    assert shared.ask("read", id=rule.id)["check"] == check
    press(entry, "Edit check")
    page.locator("[name=before]").select_option("")
    confirm(page, "Save")
    expect(entry.get_by_role("button", name="Add a check")).to_be_visible()


def reviewed_session(shared, name, lesson, rule):
    """Long enough for a list of twenty to hide the rule. Its project has its name."""
    said = [("user", f"Why does the {name} stall? {rule}"), ("assistant", lesson)]
    said += [(role, f"Step {number}.") for number in range(15) for role in ("user", "assistant")]
    ids = add_session(shared.store, name, said, project=name, start=iso(now() - 3600))

    def answer(request):
        stated = {"text": rule, "said": request.said(rule), "lasting": True}
        card = {"goal": f"Unstall the {name}", "outcome": "It runs."}
        return request.answer(stated, card=card, lessons=[{"text": lesson, "from": [1]}])

    request = shared.ask("learn", project=name)
    shared.ask("save_review", id=request["id"], answer=answer(Request(request["text"])))
    return ids


def test_a_lesson_shows_its_evidence_and_is_corrected(page, shared):
    reviewed_session(shared, "press", "The press stalls when `feed` holds 2**10 sheets.", "Oil the press weekly.")
    visit(page, "lessons?project=press")
    expect((lesson := page.locator(".lesson")).locator("p").first).to_have_text(
        "The press stalls when feed holds 2**10 sheets."
    )
    lesson.get_by_text("Evidence:").click()
    expect(lesson.locator(".quotation").first).to_contain_text("Why does the press stall?")
    press(lesson, "Edit")
    page.locator("[name=files]").fill("src/feed.py")
    confirm(page, "Save")
    expect(lesson.locator(".files")).to_have_text("src/feed.py")

    press(lesson, "Edit")
    page.locator("[name=text]").fill("The press stalls when `feed` holds 500 sheets.")
    expect(page.locator("dialog .effects")).to_contain_text("2**10 sheets")  # The answer that said so gives way too.
    confirm(page, "Save")
    expect(lesson).to_contain_text("500 sheets")
    lesson.locator(".quotation").first.click()
    expect(page.locator(".target")).to_contain_text("Why does the press stall?")


def test_a_card_is_corrected_whether_or_not_a_review_wrote_it(page, shared):
    reviewed_session(shared, "loom", "The loom stalls on a dry shuttle.", "Wax the shuttle first.")
    add_session(shared.store, "dye", [("user", "Mix the indigo dye."), ("assistant", "It is mixed.")], project="loom")
    for session, origin in (("loom", "A review wrote this card"), ("dye", "No review has written")):
        visit(page, f"session?id={session}")
        expect(card := page.get_by_role("region", name="Card")).to_contain_text(origin)
        card.get_by_text("Evidence:").click()
        expect(card.locator(".quotation")).to_have_count(2)
        press(card, "Correct the card")
        page.get_by_label("Still open").fill(f"Order more for the {session}.")
        confirm(page, "Save")
        expect(card).to_contain_text("You wrote this card")
        visit(page, "timeline?project=loom")
        expect(page.locator("#content")).to_contain_text(f"Order more for the {session}.")


def test_forgetting_a_session_names_its_rules_even_one_that_came_meanwhile(page, shared):
    ids = reviewed_session(shared, "mill", "The mill stalls on wet grain.", "Dry the grain first.")
    page.set_viewport_size({"width": 320, "height": 340})
    visit(page, "session?id=mill")
    press(page, "Forget session")
    expect(page.locator("dialog h2")).to_be_in_viewport()
    expect(effect(page, "erased").locator("li").first).to_have_text("RuleDry the grain first.")
    expect(effect(page, "erased").locator("li:visible strong")).to_have_text(["Rule", *[re.compile("Lesson|Card")] * 2])
    expect(effect(page, "erased").locator("summary")).to_have_text("32 messages")

    save_rule(shared.store, draft_rule("Count each step.", shared.store.catalog.get(ids[2]), "Step 0."))
    press(page.locator("dialog"), "Forget")
    expect(page.get_by_role("alert")).to_contain_text("Nothing is changed yet")
    expect(effect(page, "erased").get_by_text("Count each step.")).to_be_in_viewport()
    assert shared.store.catalog.count_of(ids) == len(ids)
    confirm(page, "Forget")
    assert shared.ask("browse", project="mill", since="2026-02-01", hosts=["claude-code"])["items"] == []


def test_neither_escape_nor_back_discards_an_edit_without_asking(page, shared):
    visit(page, f"memory?id={shared.ask('remember', text='The gate code is on the shed.')['id']}")
    dialog, text, question = (page.locator(each) for each in ("dialog", "[name=text]", ".question"))
    press(page, "Edit")
    expect(text).to_be_focused()
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)

    press(page, "Edit")
    text.fill("It is in the barn.")
    for _ in range(3):
        page.keyboard.press("Escape")
        expect(question).to_be_visible()
    press(page, "Keep editing")
    expect(text).to_be_focused()
    page.go_back()
    expect(question).to_be_visible()
    expect(text).to_have_value("It is in the barn.")
    press(page, "Discard")
    expect(dialog).to_have_count(0)


def test_a_prompt_is_shown_as_typed_and_a_power_keeps_its_stars(page, shared):
    typed = "def __init__(self): return a*b*c\n- old = 1\n+ new = 2\n# comment"
    asked, answer = "Why is the buffer size 2**10 in reader.py?", "The buffer is 2**10 bytes, and the page 2**12."
    said = [("user", asked), ("assistant", answer), ("user", typed)]
    add_session(shared.store, "powers", said, project="powers")
    visit(page, "session?id=powers")
    assert page.locator(".turn .prose").all_inner_texts() == [asked, answer, typed]
    expect(page.locator(".bar h2")).to_contain_text("2**10")
    visit(page, "timeline?project=powers")
    expect(page.locator(".stop h3")).to_contain_text("2**10")
    visit(page, "search?project=powers&kind=message")
    assert page.locator(".row > p").all_text_contents() == [typed, answer, asked]


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


def any_overlap(boxes):
    def overlap(one, other):
        across = one["left"] < other["right"] and other["left"] < one["right"]
        return across and one["top"] < other["bottom"] and other["top"] < one["bottom"]

    return any(itertools.starmap(overlap, itertools.combinations(boxes, 2)))


def test_a_graph_of_500_notes_fits_a_screen_and_names_them_all_when_zoomed(page):
    visit(page, f"graph?project={GARDEN}&group=tag")
    expect(page.locator(".named").first).to_be_visible()
    assert set(page.locator(".graph h2 span").all_text_contents()) == {"#infra/db", "#app/db", "#soil"}
    dots, names = boxes(page, ".node i"), boxes(page, ".named span")
    assert len(dots) == NOTES and max(dot["bottom"] for dot in dots) < page.viewport_size["height"]
    assert len(names) >= 20 and not any_overlap(dots) and not any_overlap(names)
    for _ in range(4):
        press(page, "Zoom in")
    expect(page.locator(".named")).to_have_count(NOTES)
    assert not any_overlap(boxes(page, ".named span"))

    page.get_by_role("searchbox").fill("bed 499")
    expect(page.locator(".named")).to_have_text(["Bed 499"])
    page.get_by_role("link", name="Bed 499").focus()
    page.keyboard.press("l")
    expect(page.locator(".inspector strong")).to_have_text("Bed 498: ")
    page.keyboard.press("ArrowUp" if page.evaluate("document.activeElement.offsetTop > 100") else "ArrowDown")
    expect(page.locator(".inspector strong")).not_to_have_text("Bed 498: ")
    name = page.locator(".node:focus").text_content()
    page.keyboard.press("Enter")
    expect(page.locator(".sheet > h2")).to_have_text(name)


def test_a_node_opens_by_its_name_in_a_crowded_graph_and_never_by_a_drag(page):
    address = f"graph?project={GARDEN}&group=tag"
    for number in (0, 7, 15):
        visit(page, address)
        page.mouse.move(0, 0)
        label = page.locator(".named span").nth(number)
        name, box = label.text_content(), label.bounding_box()
        x, y = box["x"] + 4, box["y"] + box["height"] / 2
        page.mouse.move(x, y + 40)
        page.mouse.move(x, y, steps=10)  # Over other dots, which bring out their own names.
        page.mouse.click(x, y)
        expect(page.locator(".sheet > h2")).to_have_text(name)

    visit(page, address)
    for _ in range(2):
        press(page, "Zoom in")
    board = page.locator(".graph")
    middle, left = board.bounding_box(), board.evaluate("board => board.scrollLeft")
    x, y = middle["x"] + middle["width"] / 2, middle["y"] + middle["height"] / 2
    dot = min(boxes(page, ".node i"), key=lambda each: abs(each["x"] - x) + abs(each["y"] - y))
    page.mouse.move(dot["x"] + 3, dot["y"] + 3)
    page.mouse.down()
    page.mouse.move(dot["x"] - 57, dot["y"] + 3, steps=6)
    page.mouse.up()
    assert "#/graph" in page.url and abs(board.evaluate("board => board.scrollLeft") - left - 60) < 2
    page.mouse.click(dot["x"] - 57, dot["y"] + 3)
    expect(page.locator(".sheet")).to_be_visible()


def test_every_link_of_a_note_is_named(page):
    visit(page, f"memory?id={quote('Bed 0')}")
    assert set(page.locator("a.link > :last-child").all_text_contents()) == {f"Bed {n}" for n in range(1, 31)}


def test_back_keeps_the_place_and_the_filters_learn_of_new_origins(page, shared):
    visit(page, f"search?project={GARDEN}&page=2")
    row = page.locator("a.row").nth(15)
    row.scroll_into_view_if_needed()
    assert (scrolled := page.evaluate("scrollY")) > 0
    row.click()
    expect(page.locator(".sheet")).to_be_visible()
    add_session(shared.store, "new", [("user", "Label the seed trays.")], "hermes", "greenhouse")
    page.go_back()
    expect(row).to_be_focused()
    assert page.evaluate("scrollY") == scrolled
    expect(page.locator("[name=project]")).to_have_value(GARDEN)

    page.locator("[name=host]").select_option("hermes")
    expect(page.locator("#content")).to_contain_text("Nothing matches")
    page.locator("[name=project]").select_option("greenhouse")
    expect(page.locator("a.row")).to_contain_text("seed trays")


def test_nonsense_has_no_best_matches(page, shared):
    assert shared.found("zzzqqq", all_projects=True), "the index has nearest rows to offer"
    visit(page, "search?q=zzzqqq")
    expect(page.locator("#content")).to_contain_text("Nothing has these words")
    page.get_by_role("link", name="nearest in meaning").click()
    expect(page.locator(".count")).to_contain_text("have none of the words")
    expect(page.locator("a.row").first).to_contain_text("Weak match")


def test_no_page_is_wider_than_a_phone(page, shared):
    Conversation(shared).ask(f"what does {'x' * 200} mean")
    note = shared.ask("remember", text=HOSTILE.replace("deep", "wide"), title="T" * 200, kind="preference")["id"]
    page.set_viewport_size({"width": 320, "height": 640})
    views = ("timeline", "rules", "lessons", "graph", "log", "muted", "stats", "session?id=long", "session?id=hostile")
    for address in (*views, "search?q=parser", f"memory?id={note}"):
        visit(page, address)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        if (filters := page.locator("#filters > [aria-expanded=false]")).is_visible():
            filters.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, address
    press(page, "Edit")
    expect(page.locator("dialog")).to_be_in_viewport(ratio=0.99)
    assert page.locator("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")


def test_on_a_touch_screen_the_first_tap_names_a_note_and_the_second_opens_it(browser, shared):
    with browser.new_page(has_touch=True, is_mobile=True, viewport={"width": 375, "height": 700}) as phone:
        phone.goto(shared.viewer.link)
        phone.wait_for_selector("#content[aria-busy=false]")
        visit(phone, f"graph?project={GARDEN}&q=bed+377")
        expect(note := phone.get_by_role("link", name="Bed 377")).to_be_in_viewport()
        note.tap()
        expect(phone.locator(".inspector strong")).to_have_text("Bed 377: ")
        note.tap()
        expect(phone.locator(".sheet > h2")).to_have_text("Bed 377")

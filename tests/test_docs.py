"""The docs say what the code does."""

import re
import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from holdover.cli import build_app
from tests.support.environment import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def test_the_reference_is_up_to_date():
    command = [sys.executable, CHECKOUT / "scripts" / "reference.py", "--print"]
    generated = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert (CHECKOUT / "docs" / "reference.md").read_text("utf-8") == generated, "run scripts/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_and_source_files_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / target for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", text)]
    source = r"`((?:plugin_core|holdover|hosts|installers|scripts|tests|benchmarks)/[\w/.]+)`"
    assert [path for path in links + [CHECKOUT / each for each in re.findall(source, text)] if not path.exists()] == []


def test_the_readmes_holdover_commands_work(holdover):
    lines = re.findall(r"^holdover .*", PAGES[0].read_text("utf-8"), re.MULTILINE)
    outputs = [holdover.run(*shlex.split(line, comments=True)[1:]).stdout for line in lines]
    assert len(outputs) == 5 and "We deploy on Tuesdays" in outputs[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_sections_that_a_page_links_to_exist(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text("utf-8"))
    assert [link for link in links if link[1] not in anchors(page.parent / link[0] if link[0] else page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_options_that_a_page_names_exist(page):
    text, everything, unknown = page.read_text("utf-8"), get_command(build_app()), []
    shell = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    for line in re.findall(r"`holdover ([^`]+)`", text) + re.findall(r"^holdover ([^#\n]+)", shell, re.MULTILINE):
        command, words = everything, line.partition("&&")[0].split()
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        options = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        is_no_command = hasattr(command, "commands") and words and re.fullmatch(r"[a-z]+", words[0])
        if is_no_command or any(word.startswith("--") and word not in options for word in words):
            unknown.append(line)
    assert unknown == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_says_what_holds_and_not_which_test_checks_it(page):
    assert "::test_" not in page.read_text("utf-8")

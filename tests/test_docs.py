"""The docs say what the code does."""

import re
import shlex
import subprocess
import sys

import pytest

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
    assert len(outputs) == 4 and "We deploy on Tuesdays" in outputs[1]

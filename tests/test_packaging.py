"""Installed outside the checkout, holdover does its whole job with an empty PATH and a space in the home path."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from holdover import __version__
from tests.support.bare_mcp import call_tool
from tests.support.conversation import Conversation
from tests.support.environment import CACHE, CHECKOUT, clean_environment
from tests.support.product import Holdover
from tests.support.repositories import git, make_repository

pytestmark = pytest.mark.skipif(os.name == "nt", reason="runs the hook through sh")

PACKAGED = ("holdover", "hosts", "installers", "plugin_core", "pyproject.toml", "README.md", "LICENSE", ".gitignore")
ANSWER = "The export times out because it loads every row at once. Stream it in batches of 750 rows."


class Installed(Holdover):
    """Its hooks are the commands that `holdover install` wrote, run as the host runs them."""

    def plugin_file(self, name):
        return json.loads((self.root.parent / ".claude" / "skills" / "holdover" / name).read_text())

    def hook(self, host, payload):
        [group] = self.plugin_file("hooks/hooks.json")["hooks"][payload["hook_event_name"]]
        command, given = group["hooks"][0]["command"], json.dumps(payload)
        return subprocess.check_output(command, shell=True, env=self.env, input=given, text=True, timeout=60)


def uv(home, *arguments):
    folders = {"UV_CACHE_DIR": CACHE / "uv", "UV_TOOL_DIR": home / "tools", "UV_TOOL_BIN_DIR": home / "bin"}
    command = [find_uv_bin(), *arguments, "--quiet", "--python", sys.executable]
    subprocess.run(command, env=clean_environment(home) | folders, check=True, timeout=900)


def wheel(source, home):
    uv(home, "build", source)  # By way of the source package, so that one is tested too.
    [built] = source.glob("dist/*.whl")
    return built


def git_url(source, home):
    make_repository(source)
    git(source, "add", ".")
    git(source, "commit", "-m", "Release")
    return f"git+{source.as_uri()}"


@pytest.fixture(params=[wheel, git_url])
def installed(request, home, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    for name in PACKAGED:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, source / name)
    uv(home, "tool", "install", "--constraints", CHECKOUT / "constraints.txt", request.param(source, home))
    shutil.rmtree(source)

    product = Installed(home, python=str(home / "tools" / "holdover" / "bin" / "python"))
    product.env["PATH"] = ""
    yield product
    product.stop()
    shutil.rmtree(home / "tools")


def test_the_readmes_install_command(home):
    [command] = re.findall(r"^python3 (scripts/install\.py [\w-]+)", (CHECKOUT / "README.md").read_text(), re.MULTILINE)
    product = Holdover(home)
    with_uv = f"{Path(find_uv_bin()).parent}{os.pathsep}{os.defpath}"
    environment = product.env | {"UV_CACHE_DIR": str(CACHE / "uv"), "PATH": with_uv}
    try:
        subprocess.run([sys.executable, *command.split()], cwd=CHECKOUT, env=environment, check=True, timeout=900)
        libraries = list(map(str, home.glob(".local/share/uv/tools/holdover/lib/*/site-packages")))
        report = subprocess.check_output([home / ".local/bin/holdover", "doctor"], env=product.env, text=True)
        installed = {f"{canonicalize_name(each.name)}=={each.version}" for each in distributions(path=libraries)}
    finally:
        product.stop()
        shutil.rmtree(home / ".local", ignore_errors=True)
    assert re.search(r"^ok +claude-code +Installed", report, re.MULTILINE) and "Wrote a test note" in report
    assert installed - set((CHECKOUT / "constraints.txt").read_text().split()) == {f"holdover=={__version__}"}


def test_the_wheel_has_one_top_level_name_and_every_data_file(home, tmp_path):
    uv(home, "build", "--wheel", CHECKOUT, "--out-dir", tmp_path / "dist")
    with zipfile.ZipFile(*tmp_path.glob("dist/*.whl")) as built:
        names = {name.replace("holdover/_packages/", "") for name in built.namelist()}
        assert {name.partition("/")[0] for name in built.namelist() if ".dist-info/" not in name} == {"holdover"}
    assert {"holdover/viewer/page/index.html", "hosts/opencode/plugin.js", "hosts/hermes/shim/client.py"} <= names


def assert_ignores_a_projects_modules(product, *command):
    for name in ("hosts", "installers", "plugin_core"):
        (product.project / f"{name}.py").write_text(f"raise SystemExit('Ran the {name}.py of the project.')")
    environment = product.env | {"PYTHONPATH": "."}
    command = [*command, "install", "opencode", "--dry-run"]
    subprocess.run(command, cwd=product.project, env=environment, check=True, timeout=300)


@pytest.mark.slow
def test_a_projects_modules_do_not_replace_the_installed_ones(installed, home):
    assert_ignores_a_projects_modules(installed, home / "bin" / "holdover")


def test_a_projects_modules_do_not_replace_those_of_a_checkout(holdover):
    assert_ignores_a_projects_modules(holdover, holdover.python, "-m", "holdover")


@pytest.mark.slow
def test_the_whole_job(installed, home):
    past = Conversation(installed).user("The nightly export to the warehouse keeps timing out. What should we do?")
    past.assistant(ANSWER)
    subprocess.run([home / "bin" / "holdover", "install", "claude-code"], env=installed.env, check=True, timeout=300)
    assert str(CHECKOUT) not in json.dumps(installed.plugin_file("hooks/hooks.json"))
    installed.run("sweep")

    Conversation(installed).exchange("Remember that I prefer release branches named after rivers.", "Noted.")
    installed.run("sweep")
    chat = Conversation(installed)
    brief, prompt = chat.start(), "our overnight warehouse export job hit its timeout again, how do I fix it"
    assert "named after rivers" in brief and "750 rows" in brief and "750 rows" not in chat.ask(prompt)
    assert "750 rows" in Conversation(installed).ask(prompt), "a session that had no brief"
    assert chat.ask("Write a haiku about autumn.") == ""
    chat.exchange("Port the invoice parser to streams.")
    installed.run("sweep")
    assert "invoice parser" in chat.compact()

    [server] = installed.plugin_file(".mcp.json")["mcpServers"].values()
    assert "750 rows" in call_tool([server["command"], *server["args"]], installed, "recall", query="export batches")
    assert installed.json("doctor")["faults"] == []

    # The other hosts' plugins are data files, which a wheel could leave out.
    assert not any(host["error"] for host in installed.json("install", "opencode", "hermes", "--dry-run")["hosts"])
    installed.run("uninstall", "claude-code")
    assert not (home / ".claude" / "skills" / "holdover").exists()

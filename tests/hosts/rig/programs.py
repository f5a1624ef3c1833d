"""The pinned real hosts. `python -m tests.hosts.rig.programs` installs the missing ones into .cache/hosts/."""

import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass

from tests.support.environment import CACHE

CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


@dataclass(frozen=True)
class Program:
    label: str
    registry: str
    package: str
    pattern: str  # For npm, the native program: the launchers in .bin depend on install scripts, which we skip.

    @property
    def folder(self):
        return CACHE / "hosts" / self.label

    @property
    def stamp(self):
        return self.folder / "installed.txt"

    def is_installed(self):
        return self.stamp.is_file() and self.stamp.read_text() == self.package

    def path(self):
        if not self.is_installed():
            raise RuntimeError(f"{self.package} is not installed: run `python3 scripts/test.py --hosts`")
        return next(self.folder.glob(self.pattern))


CLAUDE_CODE = Program(
    "claude-code",
    "npm",
    "@anthropic-ai/claude-code@2.1.358",
    f"node_modules/@anthropic-ai/claude-code-linux-{CPU}/claude",
)
CODEX = Program("codex", "npm", "@openai/codex@0.177.3", f"node_modules/@openai/codex-linux-{CPU}/vendor/*/bin/codex")
OPENCODE_1 = Program("opencode-1", "npm", "opencode-ai@1.19.5", f"node_modules/opencode-linux-{CPU}/bin/opencode")
OPENCODE_2 = Program("opencode-2", "npm", "@opencode/cli@2.2.5", f"node_modules/@opencode/cli-linux-{CPU}/bin/opencode")
GEMINI = Program("gemini", "npm", "@google/gemini-cli@0.72.0", "node_modules/@google/gemini-cli/bundle/gemini.js")
COPILOT = Program("copilot", "npm", "@github/copilot@1.0.102", f"node_modules/@github/copilot-linux-{CPU}/copilot")
HERMES = Program("hermes", "pypi", "hermes-agent[mcp]==0.19.0", "bin/hermes")


def install_from_npm(program):
    if not shutil.which("npm"):
        sys.exit(f"npm is needed to install {program.package}. Install Node.js and run this again.")
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    subprocess.run(["npm", "install", "--prefix", program.folder, *options, program.package], check=True)


def install_from_pypi(program):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, program.folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", program.folder, "--compile", program.package], check=True)


def install(program):
    print(f"Installing {program.package}", flush=True)
    shutil.rmtree(program.folder, ignore_errors=True)
    program.folder.mkdir(parents=True)
    {"npm": install_from_npm, "pypi": install_from_pypi}[program.registry](program)
    if not any(program.folder.glob(program.pattern)):
        sys.exit(f"{program.package} has no program for this machine: expected {program.pattern}")
    program.stamp.write_text(program.package)


if __name__ == "__main__":
    for pinned in (CLAUDE_CODE, CODEX, OPENCODE_1, OPENCODE_2, HERMES, GEMINI, COPILOT):
        if not pinned.is_installed():
            install(pinned)

"""holdover as a plugin that Claude Code or Codex installed from the marketplace. Its files are the host's to change."""

import shutil
import subprocess
from pathlib import Path

from hosts.shared.reading import dict_at
from installers import claude_code, codex
from installers.protocol import Context, Installer
from installers.writer.formats import read_config, read_if_present
from plugin_core.errors import HoldoverError
from plugin_core.util.text import one_line

PLUGIN = "holdover@holdover"

_REMOVALS = {
    claude_code.NAME: ("claude", "uninstall", "CLAUDE_CONFIG_DIR"),
    codex.NAME: ("codex", "remove", "CODEX_HOME"),
}


def state_folder(context: Context) -> Path:
    """plugins/set_up.py says what is in it."""
    return context.user_home / ".local" / "share" / "holdover" / "plugin"


def has_plugin(installer: Installer, context: Context) -> bool:
    folder = installer.folder(context)
    if installer.NAME == claude_code.NAME:
        return _is_listed(folder / "plugins" / "installed_plugins.json")
    return installer.NAME == codex.NAME and _is_listed(folder / "config.toml")


def plugin_problems(installer: Installer, context: Context, is_wired_too: bool) -> list[str]:
    found, folder = [], installer.folder(context)
    if installer.NAME == claude_code.NAME:
        # Even then it keeps Claude Code from loading what `install` wrote, which has the same name.
        if dict_at(read_config(folder / "settings.json"), "enabledPlugins").get(PLUGIN) is False:
            found.append(f"The plugin is switched off. Run `claude plugin enable {PLUGIN}`.")
    elif is_wired_too:
        return []
    else:
        config = read_config(folder / "config.toml")
        if dict_at(config, "plugins", PLUGIN).get("enabled") is False:
            found.append(f"The plugin is switched off in {folder / 'config.toml'}. Switch it on under /plugins.")
        elif not any(key.startswith(f"{PLUGIN}:") for key in dict_at(config, "hooks", "state")):
            found.append(f"Codex does not run the plugin's hooks until you trust them. {codex.HOW_TO_TRUST}")
    if failure := read_if_present(state_folder(context) / "failure"):
        found.append(f"{failure.decode(errors='replace').strip()} The next session tries again.")
    return found


def removal_command(installer: Installer) -> list[str]:
    program, verb, _ = _REMOVALS[installer.NAME]
    return [program, "plugin", verb, PLUGIN]


def remove_plugin(installer: Installer, context: Context) -> None:
    name, *arguments = command = removal_command(installer)
    by_hand = f"Remove the plugin with `{' '.join(command)}`."
    if not (program := shutil.which(name, path=context.environment.get("PATH", ""))):
        raise HoldoverError(f"There is no `{name}` on PATH. {by_hand}")
    environment = dict(context.environment)
    if context.host_folder:
        environment[_REMOVALS[installer.NAME][2]] = str(context.host_folder)
    try:
        done = subprocess.run(
            [program, *arguments], env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HoldoverError(f"`{name}` did not finish: {error}. {by_hand}") from error
    if done.returncode:
        raise HoldoverError(
            f"`{name}` said: {one_line((done.stderr or done.stdout).decode(errors='replace'))} {by_hand}"
        )


def _is_listed(path: Path) -> bool:
    """A file that does not name the plugin is not parsed, so its being broken is no fault here."""
    return PLUGIN.encode() in (read_if_present(path) or b"") and PLUGIN in dict_at(read_config(path), "plugins")

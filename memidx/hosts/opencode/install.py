"""`memidx install opencode`: the MCP server in `opencode.json`, and a copy of `plugin.js`."""

import json
import os
import re
from contextlib import suppress
from importlib.resources import files as package_files
from typing import Any

from memidx.errors import ReadError
from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import Edit, Installer, Obstacle, Probe, Target, line_end
from memidx.store import files
from memidx.texts import t

_HOST = "opencode"
_PLUGIN_COMMAND = re.compile(r"^const MEMIDX_HOOK = (\[.*\])", re.MULTILINE)


def _user_folder() -> str:
    config = folders.from_variable("XDG_CONFIG_HOME") or folders.in_user_home(".config")
    return os.path.join(config, "opencode")


def _edits(target: Target) -> list[Edit]:
    return [commands.refusing_variables(r"\{(env|file):", target, _server_edit(target)), _plugin_edit(target)]


def _server_edit(target: Target) -> Edit:
    """Return the edit of the config file that already has memidx's server, or else of one that exists."""
    fields: dict[str, Any] = {"type": "local", "command": [*commands.program(target), "mcp"]}
    if environment := commands.environment(target):
        fields["environment"] = environment
    choices = [
        json_settings.server_edit(os.path.join(target.project or _user_folder(), name), "mcp", fields)
        for name in ("opencode.json", "opencode.jsonc")
    ]
    return max(choices, key=lambda edit: (_is_installed(edit), os.path.exists(edit.path)))


def _is_installed(edit: Edit) -> bool:
    with suppress(ReadError, ValueError):
        return edit.is_in(files.read_plain(edit.path))
    return False


def _plugin_edit(target: Target) -> Edit:
    """Return the edit that writes the plugin, with the hook's command in it. It refuses a foreign file."""

    def add(text: str) -> str:
        if text and not _PLUGIN_COMMAND.search(text):
            raise ValueError(t("install.not_ours"))
        source = package_files(__package__).joinpath("plugin.js").read_text("utf-8")
        line = f"const MEMIDX_HOOK = {json.dumps(commands.hook_arguments(_HOST, target))}"
        return _PLUGIN_COMMAND.sub(lambda _: line, source).replace("\n", line_end(text))

    def remove(text: str) -> str:
        return "" if _PLUGIN_COMMAND.search(text) else text

    def probes(text: str) -> list[Probe]:
        return [commands.hook_probe(json.loads(command)) for command in _PLUGIN_COMMAND.findall(text)]

    folder = folders.in_project(target, ".opencode") or _user_folder()
    return Edit(os.path.join(folder, "plugins", "memidx.js"), add, remove, probes)


def _obstacles(target: Target) -> list[Obstacle]:
    return json_settings.server_turned_off(_server_edit(target).path, "mcp")


def _traces() -> list[str]:
    data = folders.from_variable("XDG_DATA_HOME") or folders.in_user_home(".local", "share")
    return [os.path.join(data, "opencode")]


INSTALLER = Installer(
    _edits, notes=commands.usual_notes, obstacles=_obstacles, programs=("opencode",), traces=_traces
)

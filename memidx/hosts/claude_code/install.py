"""`memidx install claude-code`: the MCP server in one JSON file, and the hooks in another."""

import os

from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import Edit, Installer, Obstacle, Target

_HOST = "claude-code"


def _servers_path(target: Target) -> str:
    user_folder = folders.from_variable("CLAUDE_CONFIG_DIR") or folders.in_user_home()
    return folders.in_project(target, ".mcp.json") or os.path.join(user_folder, ".claude.json")


def _settings_path(target: Target) -> str:
    user_folder = folders.from_variable("CLAUDE_CONFIG_DIR") or folders.in_user_home(".claude")
    return os.path.join(folders.in_project(target, ".claude") or user_folder, "settings.json")


def _edits(target: Target) -> list[Edit]:
    # Without `alwaysLoad`, the model has to search for a tool before each conversation's first use of it.
    fields = {"type": "stdio", **commands.server_fields(target), "alwaysLoad": True}
    server = json_settings.server_edit(_servers_path(target), "mcpServers", fields)
    hooks = json_settings.hooks_edit(_settings_path(target), _HOST, commands.hook_handler(_HOST, target))
    return [commands.refusing_variables(r"\$\{", target, server), hooks]


def _obstacles(target: Target) -> list[Obstacle]:
    return json_settings.hooks_turned_off(_settings_path(target), ("disableAllHooks",), off_value=True)


INSTALLER = Installer(_edits, notes=commands.usual_notes, obstacles=_obstacles)

"""`memidx install copilot`: the MCP server in one JSON file, and the hooks in a file of their own."""

import os

from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import Edit, Installer, Obstacle, Target

_HOST = "copilot"


def _user_folder() -> str:
    return folders.from_variable("COPILOT_HOME") or folders.in_user_home(".copilot")


def _edits(target: Target) -> list[Edit]:
    folder = folders.in_project(target, ".github") or _user_folder()
    # Not the project's `.mcp.json`, which it reads too: uninstalling would take Claude Code's entry away.
    servers = os.path.join(folder, "mcp.json" if target.project else "mcp-config.json")
    fields = {"type": "stdio", **commands.server_fields(target), "deferTools": "never"}
    server = json_settings.server_edit(servers, "mcpServers", fields)
    hooks = json_settings.flat_hooks_edit(
        os.path.join(folder, "hooks", "memidx.json"), _HOST, commands.hook_handler(_HOST, target)
    )
    return [commands.refusing_variables(commands.ANY_VARIABLE, target, server), hooks]


def _obstacles(_: Target) -> list[Obstacle]:
    path = os.path.join(_user_folder(), "settings.json")
    return json_settings.hooks_turned_off(path, ("disableAllHooks",), off_value=True)


INSTALLER = Installer(
    _edits,
    notes=commands.usual_notes,
    obstacles=_obstacles,
    programs=("copilot",),
    traces=lambda: [os.path.join(_user_folder(), name) for name in ("config.json", "session-state")],
    approval="in_host",
)

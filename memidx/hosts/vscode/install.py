"""`memidx install vscode`: the MCP server in `mcp.json`, and the hooks in a file of their own."""

import os

from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import Edit, Installer, Obstacle, Target
from memidx.hosts.vscode.folders import user_folder, workspaces_folder

_HOST = "vscode"


def _settings_folder(target: Target) -> str:
    return folders.in_project(target, ".vscode") or user_folder()


def _edits(target: Target) -> list[Edit]:
    fields = {"type": "stdio", **commands.server_fields(target)}
    server = json_settings.server_edit(os.path.join(_settings_folder(target), "mcp.json"), "servers", fields)
    # Copilot CLI reads these folders too, so the file is in the form that both accept.
    shared = folders.in_project(target, ".github") or folders.in_user_home(".copilot")
    hooks = json_settings.flat_hooks_edit(
        os.path.join(shared, "hooks", "memidx-vscode.json"), _HOST, commands.hook_handler(_HOST, target)
    )
    return [commands.refusing_variables(r"\$\{", target, server), hooks]


def _obstacles(target: Target) -> list[Obstacle]:
    path = os.path.join(_settings_folder(target), "settings.json")
    return json_settings.hooks_turned_off(path, ("chat.useHooks",), off_value=False)


INSTALLER = Installer(
    _edits,
    notes=commands.usual_notes,
    obstacles=_obstacles,
    programs=("code",),
    traces=lambda: [workspaces_folder()],
    approval="in_host",
)

"""`memidx install gemini`: the MCP server and the hooks, both in `settings.json`."""

import os

from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import SERVER_NAME, Edit, Installer, Obstacle, Target, combine_edits

_HOST = "gemini"


def _user_folder() -> str:
    return os.path.join(folders.from_variable("GEMINI_CLI_HOME") or folders.in_user_home(), ".gemini")


def _settings_path(target: Target) -> str:
    return os.path.join(folders.in_project(target, ".gemini") or _user_folder(), "settings.json")


def _edits(target: Target) -> list[Edit]:
    path, timeout_ms = _settings_path(target), commands.HOOK_TIMEOUT_SECONDS * 1000
    handler = {"name": SERVER_NAME, **commands.hook_handler(_HOST, target), "timeout": timeout_ms}
    fields = commands.server_fields(target)
    if target.allow_tools:
        fields["trust"] = True
    server = json_settings.server_edit(path, "mcpServers", fields)
    both = combine_edits(server, json_settings.hooks_edit(path, _HOST, handler))
    return [commands.refusing_variables(commands.ANY_VARIABLE, target, both)]


def _obstacles(target: Target) -> list[Obstacle]:
    return json_settings.hooks_turned_off(_settings_path(target), ("hooksConfig", "enabled"), off_value=False)


INSTALLER = Installer(
    _edits,
    notes=commands.usual_notes,
    obstacles=_obstacles,
    programs=("gemini",),
    traces=lambda: [os.path.join(_user_folder(), "tmp")],
    approval="by_edit",
)

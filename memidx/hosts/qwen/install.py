"""`memidx install qwen`: the MCP server and the hooks, both in `settings.json`."""

import os
from typing import Any

from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import SERVER_NAME, Edit, Installer, Obstacle, Target, combine_edits

_HOST = "qwen"


def _user_folder() -> str:
    return folders.from_variable("QWEN_HOME") or folders.in_user_home(".qwen")


def _settings_path(target: Target) -> str:
    return os.path.join(folders.in_project(target, ".qwen") or _user_folder(), "settings.json")


def _edits(target: Target) -> list[Edit]:
    path = _settings_path(target)
    # Without `alwaysLoadTools`, the model has to search for a tool before it can use it.
    fields = {**commands.server_fields(target), "alwaysLoadTools": True}
    if target.allow_tools:
        fields["trust"] = True
    server = json_settings.server_edit(path, "mcpServers", fields)
    both = combine_edits(server, json_settings.hooks_edit(path, _HOST, _handler(target)))
    return [commands.refusing_variables(commands.ANY_VARIABLE, target, both)]


def _handler(target: Target) -> dict[str, Any]:
    """Return the hook's settings. On Windows Qwen Code uses cmd.exe, unless they name another shell."""
    timeout_ms = commands.HOOK_TIMEOUT_SECONDS * 1000  # old and new versions both read this much as ms
    handler = {"name": SERVER_NAME, **commands.hook_handler(_HOST, target), "timeout": timeout_ms}
    if target.project:  # the same in sh and cmd.exe; with a reply to read, it ignores their complaint
        handler["command"] = " ".join(commands.hook_arguments(_HOST, target)) + " || echo {}"
    return handler | commands.shell_field(target)


def _obstacles(target: Target) -> list[Obstacle]:
    return json_settings.hooks_turned_off(_settings_path(target), ("disableAllHooks",), off_value=True)


INSTALLER = Installer(
    _edits,
    notes=commands.usual_notes,
    obstacles=_obstacles,
    programs=("qwen",),
    traces=lambda: [os.path.join(_user_folder(), name) for name in ("projects", "tmp")],
    approval="by_edit",
)

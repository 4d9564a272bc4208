"""`memidx install claude-code`: the MCP server in one JSON file, and the hooks in another."""

import os

from memidx.hosts.install import commands, folders, json_settings, jsonc
from memidx.hosts.install.installer import Edit, Installer, Obstacle, Target

_HOST = "claude-code"
_ALLOWED = ("permissions", "allow")
_OUR_TOOLS = "mcp__memidx__*"


def _user_folder() -> str:
    return folders.from_variable("CLAUDE_CONFIG_DIR") or folders.in_user_home(".claude")


def _servers_path(target: Target) -> str:
    user_folder = folders.from_variable("CLAUDE_CONFIG_DIR") or folders.in_user_home()
    return folders.in_project(target, ".mcp.json") or os.path.join(user_folder, ".claude.json")


def _settings_path(target: Target) -> str:
    return os.path.join(folders.in_project(target, ".claude") or _user_folder(), "settings.json")


def _edits(target: Target) -> list[Edit]:
    # Without `alwaysLoad`, the model has to search for a tool before each conversation's first use of it.
    fields = {"type": "stdio", **commands.server_fields(target), "alwaysLoad": True}
    server = json_settings.server_edit(_servers_path(target), "mcpServers", fields)
    if not target.project:
        server = server._replace(lock=f"{server.path}.lock")
    handler = commands.hook_handler(_HOST, target) | commands.shell_field(target)
    hooks = json_settings.hooks_edit(_settings_path(target), _HOST, handler)
    return [commands.refusing_variables(r"\$\{", target, server), _with_permission(hooks, target)]


def _with_permission(hooks: Edit, target: Target) -> Edit:
    """Make the edit also allow memidx's tools if that was asked for, and take it back with the hooks."""

    def add(text: str) -> str:
        text = hooks.add(text)
        if target.allow_tools and _OUR_TOOLS not in (jsonc.get(text, _ALLOWED, list) or ()):
            return jsonc.append(text, _ALLOWED, _OUR_TOOLS)
        return text

    def remove(text: str) -> str:
        left = hooks.remove(text)
        if left != text and _OUR_TOOLS in (rules := jsonc.get(left, _ALLOWED, list) or []):
            return jsonc.delete(left, (*_ALLOWED, rules.index(_OUR_TOOLS)))
        return left

    return hooks._replace(add=add, remove=remove)


def _obstacles(target: Target) -> list[Obstacle]:
    return json_settings.hooks_turned_off(_settings_path(target), ("disableAllHooks",), off_value=True)


INSTALLER = Installer(
    _edits,
    notes=commands.usual_notes,
    obstacles=_obstacles,
    programs=("claude",),
    traces=lambda: [os.path.join(_user_folder(), "projects")],
    approval="by_edit",
)

"""`memidx install cursor`: the MCP server in `mcp.json`, and the hooks in `hooks.json`."""

import os

from memidx.hosts.install import commands, folders, json_settings
from memidx.hosts.install.installer import Edit, Installer, Target

_HOST = "cursor"


def _edits(target: Target) -> list[Edit]:
    folder = folders.in_project(target, ".cursor") or folders.in_user_home(".cursor")
    fields = {"type": "stdio", **commands.server_fields(target)}
    server = json_settings.server_edit(os.path.join(folder, "mcp.json"), "mcpServers", fields)
    handler = {"command": commands.hook_line(_HOST, target), "timeout": commands.HOOK_TIMEOUT_SECONDS}
    hooks = json_settings.flat_hooks_edit(os.path.join(folder, "hooks.json"), _HOST, handler)
    return [commands.refusing_variables(r"\$\{", target, server), hooks]


INSTALLER = Installer(
    _edits,
    notes=commands.usual_notes,
    programs=("cursor", "cursor-agent"),
    traces=lambda: [folders.in_user_home(".cursor", name) for name in ("extensions", "projects", "chats")],
    approval="in_host",
)

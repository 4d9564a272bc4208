"""`memidx install cursor`: the MCP server in `mcp.json`, and the hooks in `hooks.json`."""

import os

from memidx.hosts.install import commands, folders, json_settings, jsonc
from memidx.hosts.install.installer import Edit, Installer, Target

_HOST = "cursor"


def _edits(target: Target) -> list[Edit]:
    folder = folders.in_project(target, ".cursor") or folders.in_user_home(".cursor")
    fields = {"type": "stdio", **commands.server_fields(target)}
    server = json_settings.server_edit(os.path.join(folder, "mcp.json"), "mcpServers", fields)
    handler = {"command": commands.hook_line(_HOST, target), "timeout": commands.HOOK_TIMEOUT_SECONDS}
    hooks = json_settings.hooks_edit(os.path.join(folder, "hooks.json"), _HOST, handler, grouped=False)
    return [commands.refusing_variables(r"\$\{", target, server), _with_version_key(hooks)]


def _with_version_key(hooks: Edit) -> Edit:
    """Make the edit also add the `version` that Cursor requires, and remove it when nothing else is left."""

    def add(text: str) -> str:
        if not jsonc.get(text, ("version",)):
            text = jsonc.put(text, ("version",), 1)
        return hooks.add(text)

    def remove(text: str) -> str:
        left = hooks.remove(text)
        if left != text and jsonc.get(left, ()) == {"version": 1}:
            return jsonc.delete(left, ("version",))
        return left

    return hooks._replace(add=add, remove=remove)


INSTALLER = Installer(_edits, notes=commands.usual_notes)

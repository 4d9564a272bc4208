"""Where Claude Code, Codex, Gemini CLI, Cursor and OpenCode keep their settings, and what goes into them."""

import json
import os
import re
from contextlib import suppress
from importlib.resources import files as package_files
from typing import Any

from memidx.errors import ReadError
from memidx.hosts.hook_events import HOST_TIMEOUT_SECONDS
from memidx.hosts.install import commands, jsonc, sections, toml
from memidx.hosts.install.parts import Edit, Installer, Probe, Target
from memidx.hosts.install.sections import SERVER_NAME
from memidx.store import files
from memidx.texts import t

_PLUGIN_COMMAND = re.compile(r"^const MEMIDX_HOOK = (\[.*\])", re.MULTILINE)


def _claude_code(target: Target) -> list[Edit]:
    moved = _folder_from("CLAUDE_CONFIG_DIR")
    if target.project:
        servers, folder = os.path.join(target.project, ".mcp.json"), os.path.join(target.project, ".claude")
    else:
        servers, folder = os.path.join(moved or _user(), ".claude.json"), moved or _user(".claude")
    # Without `alwaysLoad`, the model has to search for a tool before each conversation's first use of it.
    fields = {"type": "stdio", **sections.server_fields(target), "alwaysLoad": True}
    server = sections.server(servers, "mcpServers", fields)
    hooks = sections.hooks(
        os.path.join(folder, "settings.json"), "claude-code", _handler("claude-code", target)
    )
    return [_expanding(r"\$\{", target, server), hooks]


def _codex(target: Target) -> list[Edit]:
    folder = _inside(target, ".codex") or _folder_from("CODEX_HOME") or _user(".codex")
    fields, place = sections.server_fields(target), ("mcp_servers", SERVER_NAME)
    fields["omit_tools_from"] = ["deferred"]  # or the model is told nothing of the tools until it searches
    if target.project:
        fields["env_vars"] = ["MEMIDX_HOME", "DSH_HOME"]  # Codex drops the variables that are not named
    server = Edit(
        os.path.join(folder, "config.toml"),
        lambda text: toml.put(text, *place, fields),
        lambda text: toml.delete(text, *place),
        lambda text: sections.server_probes(toml.get(text, *place)),
    )
    return [server, sections.hooks(os.path.join(folder, "hooks.json"), "codex", _handler("codex", target))]


def _gemini(target: Target) -> list[Edit]:
    path = os.path.join(
        target.project or _folder_from("GEMINI_CLI_HOME") or _user(), ".gemini", "settings.json"
    )
    handler = {"name": SERVER_NAME, **_handler("gemini", target), "timeout": HOST_TIMEOUT_SECONDS * 1000}
    server = sections.server(path, "mcpServers", sections.server_fields(target))
    both = sections.together(server, sections.hooks(path, "gemini", handler))
    return [_expanding(r"\$(\{|[A-Za-z0-9_]+)", target, both)]


def _cursor(target: Target) -> list[Edit]:
    folder = _inside(target, ".cursor") or _user(".cursor")
    fields = {"type": "stdio", **sections.server_fields(target)}
    server = sections.server(os.path.join(folder, "mcp.json"), "mcpServers", fields)
    handler = {"command": commands.hook_line("cursor", target), "timeout": HOST_TIMEOUT_SECONDS}
    hooks = sections.hooks(os.path.join(folder, "hooks.json"), "cursor", handler, grouped=False)

    def add(text: str) -> str:
        return hooks.add(text if jsonc.get(text, ("version",)) else jsonc.put(text, ("version",), 1))

    def remove(text: str) -> str:
        left = hooks.remove(text)
        return (
            jsonc.delete(left, ("version",))
            if left != text and jsonc.get(left, ()) == {"version": 1}
            else left
        )

    return [_expanding(r"\$\{", target, server), hooks._replace(add=add, remove=remove)]


def _opencode(target: Target) -> list[Edit]:
    user = os.path.join(_folder_from("XDG_CONFIG_HOME") or _user(".config"), "opencode")
    env = commands.environment(target)
    fields = {"type": "local", "command": [*commands.program(target), "mcp"]}
    choices = [
        sections.server(
            os.path.join(target.project or user, name), "mcp", fields | ({"environment": env} if env else {})
        )
        for name in ("opencode.json", "opencode.jsonc")
    ]
    server = max(choices, key=lambda edit: (_holds_ours(edit), os.path.exists(edit.path)))
    plugin = os.path.join(_inside(target, ".opencode") or user, "plugins", "memidx.js")
    return [_expanding(r"\{(env|file):", target, server), _opencode_plugin(plugin, target)]


def _opencode_plugin(path: str, target: Target) -> Edit:
    def add(text: str) -> str:
        if text and not _PLUGIN_COMMAND.search(text):
            raise ValueError(t("install.not_ours"))
        source = package_files(__package__).joinpath("opencode.js").read_text("utf-8")
        line = f"const MEMIDX_HOOK = {json.dumps(commands.hook_arguments('opencode', target))}"
        return _PLUGIN_COMMAND.sub(lambda _: line, source).replace("\n", jsonc.line_end(text))

    def probes(text: str) -> list[Probe]:
        return [commands.hook_probe(json.loads(command)) for command in _PLUGIN_COMMAND.findall(text)]

    return Edit(path, add, lambda text: "" if _PLUGIN_COMMAND.search(text) else text, probes)


def _handler(host: str, target: Target) -> dict[str, Any]:
    return {"type": "command", "command": commands.hook_line(host, target), "timeout": HOST_TIMEOUT_SECONDS}


def _expanding(syntax: str, target: Target, edit: Edit) -> Edit:
    """For a file in whose strings the host expands variables that begin like this."""

    def add(text: str) -> str:
        commands.refuse_variables(target, syntax)
        return edit.add(text)

    return edit._replace(add=add)


def _holds_ours(edit: Edit) -> bool:
    with suppress(ReadError, ValueError):
        text = files.read_text(edit.path) or ""
        return edit.remove(text) != text
    return False


def _user(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def _inside(target: Target, name: str) -> str | None:
    return target.project and os.path.join(target.project, name)


def _folder_from(variable: str) -> str | None:
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else None


def _notes(target: Target) -> list[str]:
    trust = [t("install.trust_project")] if target.project else []
    return [*trust, *commands.path_notes(target), t("install.restart")]


def _switched_off(
    path: str, key: tuple[str, ...], off: bool, fault: str = "hooks_off"
) -> list[tuple[str, str]]:
    with suppress(ValueError):
        text = files.read_text(path) or ""
        if path.endswith(".toml"):
            value = (toml.get(text, *key[:-1]) or {}).get(key[-1])
        else:
            value = jsonc.get(text, key)
        if value is off:
            return [(t(f"install.{fault}"), t("install.remove_key", key=".".join(key), path=path))]
    return []


def _server_off(path: str, group: str) -> list[tuple[str, str]]:
    return _switched_off(path, (group, SERVER_NAME, "enabled"), False, "off")


def _untrusted_by_codex(target: Target) -> list[tuple[str, str]]:
    """Codex notes each trusted hook in the user's config, under a key that starts with its file's path."""
    config, hooks = _codex(Target(target.home))[0].path, _codex(target)[1].path
    with suppress(ValueError):
        trusted = toml.get(files.read_text(config) or "", "hooks", "state") or {}
        if any(key.startswith((hooks, os.path.realpath(hooks))) for key in trusted):
            return []
    return [(t("install.untrusted"), t("install.codex_hooks"))]


INSTALLERS = {
    "claude-code": Installer(
        _claude_code,
        notes=_notes,
        obstacles=lambda target: _switched_off(_claude_code(target)[1].path, ("disableAllHooks",), True),
    ),
    "codex": Installer(
        _codex,
        notes=lambda target: [*(mend for _, mend in _untrusted_by_codex(target)), *_notes(target)],
        obstacles=lambda target: (
            _server_off(_codex(target)[0].path, "mcp_servers") + _untrusted_by_codex(target)
        ),
    ),
    "gemini": Installer(
        _gemini,
        notes=_notes,
        obstacles=lambda target: _switched_off(_gemini(target)[0].path, ("hooksConfig", "enabled"), False),
    ),
    "cursor": Installer(_cursor, notes=_notes),
    "opencode": Installer(
        _opencode, notes=_notes, obstacles=lambda target: _server_off(_opencode(target)[0].path, "mcp")
    ),
}

"""The commands that a host is given to start memidx, and how `doctor` tries them."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from memidx import __version__
from memidx.hosts.hook_events import PING_EVENT
from memidx.hosts.install import shells, wrappers
from memidx.hosts.install.installer import MEMIDX, Edit, Probe, Target
from memidx.texts import t

WINDOWS = os.name == "nt"
HOOK_TIMEOUT_SECONDS = 10  # for the host's config; the hook gives up well before
ANY_VARIABLE = r"\$(\{|[A-Za-z0-9_]+)"
_PING_PAYLOAD = json.dumps({"hook_event_name": PING_EVENT})
_PONG = '"pong"'
_INITIALIZE_PARAMS = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "memidx-doctor", "version": __version__},
}


def program(target: Target) -> list[str]:
    """Return the command that starts memidx. In a project's shared files it is found on the PATH."""
    return ["memidx"] if target.project else list(MEMIDX)


def environment(target: Target) -> dict[str, str]:
    """Return the variables that the MCP server needs. A project's files, being shared, name no home."""
    return {} if target.project else {"MEMIDX_HOME": target.home}


def server_fields(target: Target) -> dict[str, Any]:
    """Return the settings of memidx's MCP server, in the shape that most hosts share."""
    command, *arguments = program(target)
    fields: dict[str, Any] = {"command": command, "args": [*arguments, "mcp"]}
    if variables := environment(target):
        fields["env"] = variables
    return fields


def hook_handler(host: str, target: Target) -> dict[str, Any]:
    """Return the settings of memidx's hook, in the shape that most hosts share."""
    return {"type": "command", "command": hook_line(host, target), "timeout": HOOK_TIMEOUT_SECONDS}


def hook_arguments(host: str, target: Target) -> list[str]:
    """Return the hook's command as a list of arguments."""
    words = [*program(target), "hook", host]
    if not target.project:
        words += ["--home", target.home]
    return words


def hook_line(host: str, target: Target) -> str:
    """Return the hook's command for the host's shell. A project's is the same on every system."""
    words = hook_arguments(host, target)
    if target.project:
        return shells.portable_line(words)
    if WINDOWS:
        return shells.powershell_line(words)
    return shells.grouped_sh_line(words) if host in wrappers.RUN_BY_CURSOR else shells.sh_line(words)


def shell_field(target: Target) -> dict[str, str]:
    """Return the hook's setting that asks for the shell of `hook_line`, in a host that might use another."""
    return {"shell": "powershell"} if WINDOWS and not target.project else {}


def as_typed(words: Sequence[str]) -> str:
    """Return the command as a person would type it on this system."""
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def is_hook_line(host: str, line: object) -> bool:
    """Tell whether a command is memidx's hook for this host, whichever Python, home or system it names."""
    ours = rf"""(?<![\w.-])memidx(\.exe)?['"]? +'?hook'? +'?{host}(?![\w-])"""
    return isinstance(line, str) and re.search(ours, line) is not None


def hook_line_probes(host: str, line: str) -> list[Probe]:
    """Return the probes that run a hook's command line in each way that the host would."""
    launches = wrappers.launches(host, line, _PING_PAYLOAD, WINDOWS)
    return [Probe(launch.command, _PONG, launch.stdin) for launch in launches]


def hook_probe(command: Sequence[str]) -> Probe:
    """Return the probe that sends a hook an event with nothing to do, and expects a sign that it arrived."""
    return Probe(command, _PONG, _PING_PAYLOAD)


def server_probes(server: Mapping[str, Any] | None) -> list[Probe]:
    """Return the probe that starts the MCP server with these settings and greets it; none without them."""
    if not server:
        return []
    words = []
    for part in (server.get("command", ""), server.get("args", [])):
        words += part if isinstance(part, list) else [part]
    env = server.get("env") or server.get("environment")
    variables = {name: str(value) for name, value in env.items()} if isinstance(env, Mapping) else {}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _INITIALIZE_PARAMS})
    return [Probe(list(map(str, words)), '"serverInfo"', request + "\n", variables)]


def refusing_variables(variable_pattern: str, target: Target, edit: Edit) -> Edit:
    """Make the edit raise ValueError for a path that the host would expand: no host can escape a variable."""

    def add(text: str) -> str:
        for path in (*program(target), *environment(target).values()):
            if found := re.search(variable_pattern, path):
                raise ValueError(t("install.looks_like_variable", path=path, found=found[0]))
        return edit.add(text)

    return edit._replace(add=add)


def usual_notes(target: Target) -> list[str]:
    """Return what the person has still to do after installing, in most hosts."""
    trust = [t("install.trust_project")] if target.project else []
    return [*trust, *path_notes(target), t("install.restart")]


def path_notes(target: Target) -> list[str]:
    """Return a note if a project's installation needs `memidx` on the PATH and it is not there."""
    return [t("install.not_on_path")] if target.project and not shutil.which("memidx") else []

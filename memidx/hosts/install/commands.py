"""The commands that a host is given to start memidx, and how `doctor` tries them."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from memidx import __version__
from memidx.hosts.install.parts import MEMIDX, Probe, Target
from memidx.texts import t

WINDOWS = os.name == "nt"
_PING = json.dumps({"hook_event_name": "ping"})
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "memidx-doctor", "version": __version__},
}


def program(target: Target) -> list[str]:
    """A project's files are shared by a team, so there it is whichever `memidx` is on the PATH."""
    return ["memidx"] if target.project else list(MEMIDX)


def environment(target: Target) -> dict[str, str]:
    return {} if target.project else {"MEMIDX_HOME": target.home}


def hook_arguments(host: str, target: Target) -> list[str]:
    return [*program(target), "hook", host, *(() if target.project else ("--home", target.home))]


def hook_line(host: str, target: Target) -> str:
    """For the host's shell. It cannot fail, even once memidx is gone: a failing hook can block a prompt."""
    words = hook_arguments(host, target)
    if _uses_powershell(host):
        quoted = ("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in words)
        return f"try {{ & {' '.join(quoted)} 2>$null }} catch {{}}; exit 0"
    return f"{shlex.join(words)} 2>/dev/null || true"


def typed(words: Sequence[str]) -> str:
    """As a person would type it."""
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def is_hook_line(host: str, line: object) -> bool:
    """Whichever Python, home or system it was written for."""
    ours = rf"""(?<![\w.-])memidx(\.exe)?['"]? +'?hook'? +'?{host}(?![\w-])"""
    return isinstance(line, str) and re.search(ours, line) is not None


def hook_line_probe(host: str, line: str) -> Probe:
    shell = ("powershell", "-NoProfile", "-Command") if _uses_powershell(host) else ("sh", "-c")
    return hook_probe((*shell, line))


def hook_probe(command: Sequence[str]) -> Probe:
    return Probe(command, "{}", _PING)


def server_probe(command: Sequence[object], env: object) -> Probe:
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO})
    variables = {name: str(value) for name, value in env.items()} if isinstance(env, Mapping) else {}
    return Probe(list(map(str, command)), '"serverInfo"', request + "\n", variables)


def refuse_variables(target: Target, syntax: str) -> None:
    """Raises ValueError for a path that the host would take for a variable: none has a way to escape one."""
    for path in (*program(target), *environment(target).values()):
        if found := re.search(syntax, path):
            raise ValueError(t("install.looks_like_variable", path=path, found=found[0]))


def path_notes(target: Target) -> list[str]:
    return [t("install.not_on_path")] if target.project and not shutil.which("memidx") else []


def _uses_powershell(host: str) -> bool:
    return WINDOWS and host != "claude-code"  # which brings Git Bash

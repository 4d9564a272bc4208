"""The list of hosts. A host's modules are loaded on demand, so that a hook pays for no installer."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from memidx.hosts.hook_events import HostHooks

if TYPE_CHECKING:
    from memidx.hosts.install.installer import Installer

# Each host's name, with the parts that it has. Its folder has the same name, with "_" for "-".
_PARTS = {
    "dsh": ("install", "transcript", "notes"),
    "claude-code": ("install", "hooks", "transcript", "notes"),
    "codex": ("install", "hooks", "transcript", "notes"),
    "gemini": ("install", "hooks", "transcript", "notes"),
    "cursor": ("install", "hooks", "transcript", "notes"),
    "opencode": ("install", "hooks", "transcript", "notes"),
    "copilot": ("install", "hooks", "transcript", "notes"),
    "vscode": ("install", "hooks", "transcript", "notes"),
    "qwen": ("install", "hooks", "transcript", "notes"),
    "git": ("install",),
}


def hosts_with(part: str) -> tuple[str, ...]:
    """Return the names of the hosts that have this part, such as "hooks"."""
    return tuple(host for host, parts in _PARTS.items() if part in parts)


HOSTS = tuple(_PARTS)
HOOK_HOSTS = hosts_with("hooks")


def load_part(host: str, part: str) -> ModuleType:
    """Import and return one module of a host's folder."""
    return import_module(f"memidx.hosts.{host.replace('-', '_')}.{part}")


def hooks_of(host: str) -> HostHooks:
    """Return what translates this host's hook payloads and replies."""
    hooks: HostHooks = load_part(host, "hooks").HOOKS
    return hooks


def instruction_files_of(host: str, project_root: str, cwd: str) -> list[str]:
    """Return the files, such as CLAUDE.md, that this host gives its model by itself in `cwd`."""
    return (
        load_part(host, "notes").instruction_files(project_root, cwd) if host in hosts_with("notes") else []
    )


def installer_of(host: str) -> "Installer":
    """Return the description of what installing changes in this host's files."""
    installer: Installer = load_part(host, "install").INSTALLER
    return installer

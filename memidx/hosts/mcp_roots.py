"""Which folder an MCP client works in, from its roots, its variables and where it started the server."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from memidx.hosts.registry import HOOK_HOSTS, hooks_of
from memidx.store.discovery import is_no_project, real_path

_PROJECT_VARIABLES = [name for host in HOOK_HOSTS if (name := hooks_of(host).project_variable)]
_CURSOR_FOLDERS = "WORKSPACE_FOLDER_PATHS"  # separated by commas
_WSL_HOSTS = ("wsl.localhost", "wsl$")
_WSL_DRIVES = "/mnt"
_NOWHERE = "file:///"  # the root folder is no project


def choose_root(uris: Iterable[str]) -> str | None:
    """Return the root in which the server was started, else the first; None if none is on this machine."""
    own, paths = starting_directory(), [local_path(uri) for uri in uris]
    if not paths:
        return own
    folders = [real_path(path) for path in paths if path and os.path.isdir(path) and not is_no_project(path)]
    return own if own and real_path(own) in folders else next(iter(folders), None)


def starting_directory() -> str | None:
    """Return the project folder that the host named in a variable, else the working directory, if any."""
    named = [os.environ.get(name, "") for name in _PROJECT_VARIABLES]
    with suppress(FileNotFoundError):
        named.append(os.getcwd())
    # Cursor starts its servers in the home folder.
    workspace = os.environ.get(_CURSOR_FOLDERS, "")
    named += [workspace, *workspace.split(",")]
    return next((path for path in named if os.path.isdir(path) and not is_no_project(path)), None)


def as_local_uri(root: str) -> str:
    """Return a well-formed file URI for a root, however the client spelled it."""
    path = local_path(root)
    return Path(path).as_uri() if path and os.path.isabs(path) else _NOWHERE


def local_path(root: str, windows: bool = os.name == "nt") -> str | None:
    """Return the path on this system of a root, given as a file URI or a path; None if it has none."""
    if uri := re.fullmatch(r"(?is)file:(?://([^/]*))?(.*)", root):
        host, path = unquote(uri[1] or ""), unquote(uri[2], errors="surrogateescape")
        if host.endswith(":"):  # `file://c:/code`
            path = f"{host}{path}"
        elif host.lower() not in ("", "localhost"):
            path = f"//{host}{path}"
    else:
        path = root.replace("\\", "/") if re.match(r"[A-Za-z]:\\|\\\\", root) else root
    if drive := re.fullmatch(r"(?s)/?([A-Za-z]):(/.*)?", path):
        letter, rest = drive[1], drive[2] or "/"
        path = f"{letter.upper()}:{rest}" if windows else f"{_WSL_DRIVES}/{letter.lower()}{rest}"
    elif not path.startswith("/"):
        return None
    elif path.startswith("//") and not windows:
        return _inside_wsl(path)
    return path.replace("/", "\\") if windows else path


def _inside_wsl(share: str) -> str | None:
    """Return the path that `//wsl.localhost/Ubuntu/home` has inside that system; None for any other share."""
    host, _, rest = share.lstrip("/").partition("/")
    system, _, path = rest.partition("/")
    is_this_system = os.environ.get("WSL_DISTRO_NAME", system).lower() == system.lower()
    return f"/{path}" if host.lower() in _WSL_HOSTS and is_this_system else None

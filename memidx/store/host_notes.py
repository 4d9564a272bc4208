"""Notes that a host keeps by itself, which are searched where they lie and never written.

The index may not import a host's folder, so each such host has a row here that says where to look.
"""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from memidx.core.text import encodable
from memidx.errors import ReadError
from memidx.store import files
from memidx.store.discovery import git_top_level, locate
from memidx.store.home import Home
from memidx.store.projects import is_ignored
from memidx.store.repositories import is_ignored_elsewhere

_SLUG_CHARS = 200


class NotesLayout(NamedTuple):
    """Where one host keeps a project's notes."""

    name: str  # the host's, as people know it
    folder: str  # the host's own, in the user's home and in a project
    variable: str  # moves the one in the user's home
    notes: str  # inside that; `{slug}` is the repository's path, with `-` for all but letters and digits
    folder_setting: str  # moves the notes
    settings_file: str
    local_settings_file: str  # a project's, which overrides the other
    state_file: str  # records which projects the person trusts
    trust_key: str

    @property
    def user_folder(self) -> str:
        """The host's folder of settings for this user."""
        return os.path.abspath(os.path.expanduser(os.environ.get(self.variable) or f"~/{self.folder}"))


CLAUDE_CODE = NotesLayout(
    name="Claude Code",
    folder=".claude",
    variable="CLAUDE_CONFIG_DIR",
    notes="projects/{slug}/memory",
    folder_setting="autoMemoryDirectory",
    settings_file="settings.json",
    local_settings_file="settings.local.json",
    state_file=".claude.json",
    trust_key="hasTrustDialogAccepted",
)
LAYOUTS: tuple[NotesLayout, ...] = (CLAUDE_CODE,)


def note_paths(home: Home, layout: NotesLayout, root: str) -> list[str]:
    """Return the paths of the host's notes on a project; none if it is ignored or they cannot be listed."""
    if not (os.access(layout.user_folder, os.F_OK) and os.path.isdir(root)):
        return []
    try:
        location = locate(root, home.settings().project_memory_dir)
        is_marked = any(is_ignored(path, home.projects()) for path in (location.root, location.identity))
        if is_marked or is_ignored_elsewhere(home, location):
            return []
        with os.scandir(notes_directory(layout, root, location.identity)) as entries:
            found = [x for x in entries if x.name.endswith(".md") and x.is_file(follow_symlinks=False)]
    except (OSError, ValueError, ReadError):  # ValueError: a setting with a NUL in it
        return []
    return sorted(x.path for x in found if x.name[0] != "." and encodable(x.path) == x.path)


def notes_directory(layout: NotesLayout, root: str, identity: str) -> str:
    """Return the folder of the host's notes on a project. `identity` is its root in the main checkout."""
    repository = git_top_level(identity) or identity
    for path, is_projects in _settings_files(layout, root):
        chosen = _json_object(path).get(layout.folder_setting)
        folder = os.path.expanduser(chosen) if isinstance(chosen, str) else ""
        # A stranger's clone must not point the search at the person's other files.
        if os.path.isabs(folder) and (not is_projects or _is_trusted(layout, repository)):
            return os.path.normpath(folder)
    return os.path.normpath(os.path.join(layout.user_folder, layout.notes.format(slug=_slug(repository))))


def _slug(path: str) -> str:
    """Return the path as one folder's name. A long one is cut, and ends in a hash of the whole."""
    units = memoryview(path.encode("utf-16", "surrogatepass")).cast("H")[1:]  # as JavaScript counts
    slug = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(slug) <= _SLUG_CHARS:
        return slug
    code = 0
    for unit in units:
        code = (code * 31 + unit) % 2**32
    code = min(code, 2**32 - code)  # its absolute value, as a signed number
    digits = ""
    while code or not digits:
        code, digit = divmod(code, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_SLUG_CHARS]}-{digits}"


def host_setting(layout: NotesLayout, root: str, key: str) -> object:
    """Return the value that the host's setting has in a project, or None if it is not set."""
    values = (_json_object(path).get(key) for path, _ in _settings_files(layout, root))
    return next((value for value in values if value is not None), None)


def _settings_files(layout: NotesLayout, root: str) -> Iterator[tuple[str, bool]]:
    """Yield each settings file, the strongest first, and whether it is the project's."""
    users = os.path.join(layout.user_folder, layout.settings_file)
    for name in (layout.local_settings_file, layout.settings_file):
        if (path := os.path.join(root, layout.folder, name)) != users:
            yield path, True
    yield users, False


def _is_trusted(layout: NotesLayout, repository: str) -> bool:
    """Tell whether the person has told the host to trust this repository."""
    folder = layout.user_folder if os.environ.get(layout.variable) else os.path.expanduser("~")
    projects = _json_object(os.path.join(folder, layout.state_file)).get("projects")
    project = projects.get(repository.replace(os.sep, "/")) if isinstance(projects, dict) else None
    return isinstance(project, dict) and project.get(layout.trust_key) is True


def _json_object(path: str) -> dict[str, Any]:
    """Return the object in a JSON file. It is empty if there is none: the host reports its own faults."""
    if not os.path.isfile(path):
        return {}
    signature = files.signature(path)
    parse = _parsed.__wrapped__ if signature == files.UNSETTLED else _parsed
    return parse(path, signature)


@lru_cache(maxsize=64)
def _parsed(path: str, signature: str) -> dict[str, Any]:
    """Parse the file. `signature` serves only as a part of the cache's key."""
    try:
        found = json.loads(files.read_plain(path))
    except (ReadError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}

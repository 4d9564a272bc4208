"""memidx's home folder, and what is read from the files: each kept only while its file is unchanged."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any
from zlib import crc32

from memidx import texts
from memidx.errors import MemidxError, UnmergedError
from memidx.store import files, settings
from memidx.store.folder import Folder
from memidx.store.projects import PROJECTS_FILE, Project, read_projects
from memidx.store.settings import Settings

if TYPE_CHECKING:
    from memidx.core.document import Document

_KEPT_DOCUMENTS = 32
_TEAM_REPLY_BYTES = 32_000  # under what hosts let a tool return

_settled: ContextVar["Home | None"] = ContextVar("settled", default=None)


def default_home() -> str:
    """Return the home folder that the environment names, or else `~/.dsh`."""
    return os.environ.get("MEMIDX_HOME") or os.environ.get("DSH_HOME") or os.path.join("~", ".dsh")


def team_budget(folder: Folder, strict: bool = False) -> int | None:
    """Return the budget that a project's committed `config.toml` sets, if any.

    A broken file is warned of, or given `strict` raises ReadError. An unsafe link always raises it.
    """
    if not os.path.exists(folder.config):
        return None
    field = "project_max_bytes"
    return settings.budgets_in(folder.guard(folder.config), (field,), strict).get(field)


class Home:
    """The home folder's paths, with cached settings, projects and documents.

    It is safe to share between threads, as each cache entry is replaced whole.
    """

    def __init__(self, path: str | None = None, host_config: Mapping[str, Any] | None = None) -> None:
        self.path = os.path.abspath(os.path.expanduser(path or default_home()))
        self.own_folder = os.path.join(self.path, "memidx")
        self.index_folder = os.path.join(self.own_folder, "index")  # all of it may be deleted at any time
        self._host_config = host_config or {}
        self._config_file = os.path.join(self.path, settings.CONFIG_FILE)
        self._panel_file = os.path.join(self.path, settings.PANEL_FILE)
        self._projects_file = os.path.join(self.path, PROJECTS_FILE)
        self._settings: tuple[tuple[str, ...], Settings] = (), Settings()
        self._projects: tuple[str, dict[str, Project]] = "", {}
        self._ignored: tuple[object, frozenset[str]] = None, frozenset()
        self._documents: dict[str, tuple[str, Document]] = {}

    def settings(self) -> Settings:
        """Return the settings as they are now: the same object while they are equal. Raises SettingsError."""
        seen, current = self._settings
        if _settled.get() is self:
            return current
        now = files.signature_if_present(self._config_file), files.signature_if_present(self._panel_file)
        if now != seen or files.UNSETTLED in now:
            loaded = settings.load(self.path, self._host_config)
            current = current if loaded == current else loaded
            self._settings = now, current
        return current

    @contextmanager
    def steady_settings(self) -> Iterator[None]:
        """Check the settings' files now, and not again in a block that only reads. Raises SettingsError."""
        self.settings()
        token = _settled.set(self)
        try:
            yield
        finally:
            _settled.reset(token)

    def language(self) -> str | None:
        """Return the `language` setting as it was last read. Reading it again could itself need a text."""
        signatures, current = self._settings
        return current.language if signatures else None

    def projects(self) -> Mapping[str, Project]:
        """Return the known projects by root: the same object while they are equal. Raises ReadError."""
        seen, current = self._projects
        now = files.signature(self._projects_file)
        if not files.is_unchanged(seen, now):
            loaded = read_projects(self.path)
            current = current if loaded == current else loaded
            self._projects = now, current
        return current

    def ignored_projects(self) -> frozenset[str]:
        """Return the ignored projects' identities, which is how digests name them. Raises ReadError."""
        (seen, ignored), projects = self._ignored, self.projects()
        if seen is not projects:
            ignored = frozenset(project.identity for project in projects.values() if project.ignored)
            self._ignored = projects, ignored
        return ignored

    def folder(self, project: str | None, current: Settings | None = None) -> Folder:
        """Return the memory folder of the project with this root, or for None the user's."""
        current = current or self.settings()
        if project is None:
            return Folder(None, self.inside(current.user_memory_dir), current.user_file_name)
        directory = f"{project.rstrip(os.sep)}{os.sep}{current.project_memory_dir}"
        return Folder(project, directory, current.project_file_name)

    def journal_copy_path(self, identity: str | None) -> str:
        """Return where a project's journal is copied, or for None the user's."""
        name = os.fsencode(identity or "user")  # two checksums name it, as hashlib is slow to import
        return f"{self.own_folder}{os.sep}journals{os.sep}{crc32(name):08x}{crc32(name[::-1]):08x}.jsonl"

    def inside(self, *parts: str) -> str:
        """Resolve a path from a setting, which is relative to the home folder unless it is absolute."""
        return os.path.normpath(os.path.join(self.path, *map(os.path.expanduser, parts)))

    def budget(self, folder: Folder) -> int:
        """Return the most bytes that the scope's MEMORY.md may grow to."""
        current = self.settings()
        if folder.project is None:
            return current.user_max_bytes
        return team_budget(folder) or current.project_max_bytes

    def reply_bytes(self, folder: Folder, memories: int = 1) -> int:
        """Return the most bytes of this memory that a reply may hold, as one of so many of a repository's.

        A budget that came with a clone raises that only so far. The person's own setting is not capped.
        """
        if folder.project is None:
            return self.budget(folder)
        return min(self.budget(folder), max(self.settings().project_max_bytes, _TEAM_REPLY_BYTES // memories))

    def document(self, folder: Folder, archived: bool = False) -> "Document":
        """Return the scope's MEMORY.md or ARCHIVE.md as it is now; empty if absent. Raises ReadError."""
        path = folder.archive if archived else folder.memory
        now = files.signature_if_present(path) if archived else files.signature(path)
        seen, document = self._documents.get(path, ("", None))
        if document is None or not files.is_unchanged(seen, now):
            text = files.read_text(folder.guard(path)) or ""
            if document is None or text != document.text:
                from memidx.core.document import Document  # most hooks parse no memory file

                document = Document(text)
            self.remember(path, document, now)
        return document

    def documents(self, folder: Folder, merged: bool = False) -> tuple["Document", "Document"]:
        """Return the scope's MEMORY.md and ARCHIVE.md.

        Raises ReadError; and given `merged`, UnmergedError if either has git's conflict markers.
        """
        memory, archive = self.document(folder), self.document(folder, archived=True)
        if merged and (memory.unmerged or archive.unmerged):
            path = folder.memory if memory.unmerged else folder.archive
            raise UnmergedError(texts.t("store.unmerged", path=path))
        return memory, archive

    def remember(self, path: str, document: "Document", signature: str = files.UNSETTLED) -> None:
        """Cache the document, so that the file is not parsed again while it holds the same text."""
        if len(self._documents) >= _KEPT_DOCUMENTS and path not in self._documents:
            self._documents = {}
        self._documents[path] = signature, document

    @cached_property
    def origin(self) -> str | None:
        """An opaque id of this installation, for the journal; None if the home folder cannot keep one."""
        path = os.path.join(self.own_folder, "origin")
        try:
            if not files.read_text(path):
                with files.locked(self.own_folder):
                    if not files.read_text(path):
                        files.write_text(path, os.urandom(6).hex() + "\n")
            files.keep_out_of_git(self.own_folder)
            return (files.read_text(path) or "").strip() or None
        except MemidxError:
            return None

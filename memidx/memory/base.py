"""What every part of `Memory` shares: the home, the project, the caller, and what each scope reaches."""

import copy
import os
import warnings
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeVar, get_args

from memidx.errors import InputError, MemidxWarning, ProjectError, ReadError, WriteError
from memidx.index.database import Database
from memidx.index.index import Index, Need
from memidx.rules.document import Document
from memidx.rules.item import Item
from memidx.store.discovery import Place, locate
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.projects import Project, changing_projects, is_ignored
from memidx.store.settings import Settings
from memidx.texts import t
from memidx.types import Actor, ReadScope, Scope

T = TypeVar("T")
PathLike = str | os.PathLike[str]


class Reach(NamedTuple):
    """What a scope covers for this caller."""

    settings: Settings
    near: tuple[Folder, ...]  # this project's and the user's, which are checked on every call
    projects: frozenset[str | None]  # all the roots, with None for the user's memory
    everywhere: Mapping[str, Folder] | None = None  # set when it takes the index of all projects
    left_out: int = 0  # projects that a model may not read
    repositories: frozenset[str] = frozenset()  # the main checkouts of those `projects` that are worktrees


def choice(name: str, value: object, literal: Any) -> None:
    """Raises InputError unless the value is one of the `Literal`'s."""
    if value not in get_args(literal):
        raise InputError(
            t("facts.bad_choice", name=name, value=repr(value), choices=", ".join(get_args(literal)))
        )


def either(scope: Scope | None) -> ReadScope:
    """No scope means this project's and the user's. Raises InputError."""
    if scope is not None:
        choice("scope", scope, Scope)
    return scope or "both"


def check_paging(limit: int | None, offset: int = 0) -> None:
    """Raises InputError."""
    if limit is not None and limit < 1:
        raise InputError(t("facts.bad_limit", value=limit))
    if offset < 0:
        raise InputError(t("audit.bad_offset", value=offset))


class Base:
    def __init__(
        self,
        project: PathLike | None = ".",
        home: PathLike | None = None,
        watch: bool = False,
        *,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        """`project` is any folder in the project, or None for none; `config` is a host's settings.

        Opens no file and creates none. Raises ProjectError, SettingsError.
        """
        self._home = Home(None if home is None else os.fspath(home), config)
        self._index = Index(self._home, watch)
        self.actor = Actor()
        self._enter(project)

    def _enter(self, project: PathLike | None) -> None:
        self._start = None if project is None else os.path.abspath(os.path.expanduser(project))
        self._located: tuple[Settings | None, Place | None] = None, None
        self._reaches: dict[tuple[str, bool], tuple[object, Reach]] = {}
        self._place(self._home.settings())

    def at(self, project: PathLike | None) -> Self:
        """This memory as seen from another project. Both share one index, which `close` closes."""
        other = copy.copy(self)
        other._enter(project)
        return other

    def as_model(self, session: str | None = None) -> Self:
        """This memory under a model's limits (no pending facts or unshared projects), journaled as one."""
        other = copy.copy(self)
        other.actor = Actor(None, session)
        return other

    def close(self) -> None:
        self._index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> str:
        return self._home.path

    @property
    def store(self) -> Home:
        """The files themselves, for memidx's own adapters. Not a stable interface."""
        return self._home

    @property
    def settings(self) -> Settings:
        """As they are now. Raises SettingsError."""
        return self._home.settings()

    @property
    def project(self) -> str | None:
        """The project's root."""
        place = self._place(self.settings)
        return place and place.root

    @property
    def identity(self) -> str | None:
        """The project's root, but the same in all worktrees of a repository."""
        place = self._place(self.settings)
        return place and place.identity

    @property
    def ignored(self) -> bool:
        """Whether the person has turned off capture, indexing and tools in this project."""
        place, known = self._place(self.settings), self._home.projects()
        return any(is_ignored(root, known) for root in place or ())

    def left_out(self, scope: ReadScope) -> int:
        """How many known projects a model may not read in this scope, as they are not shared."""
        return self._reach(scope).left_out

    def _place(self, settings: Settings) -> Place | None:
        seen, place = self._located
        if seen is not settings:
            place = None if self._start is None else locate(self._start, settings.project_memory_dir)
            self._located = settings, place
        return place

    def _is_withheld(self, item: Item) -> bool:
        return self.actor.is_model and (item.obsolete or (item.pending and self.settings.conflict_freeze))

    def _for_a_person(self, command: str) -> None:
        if self.actor.is_model:
            raise InputError(t("facts.not_for_models", command=command))

    def _folder(self, scope: str) -> Folder:
        """For `project` or `user`. Raises ProjectError if there is no project, or a model is kept out."""
        if scope == "user":
            return self._home.folder(None)
        root = self._own_root()
        if self.actor.is_model and self.ignored:
            raise ProjectError(t("projects.is_ignored", path=root))
        return self._home.folder(root)

    def _own_root(self) -> str:
        if (root := self.project) is None:
            raise ProjectError(t("projects.none"))
        return root

    def _root_among(self, roots: Container[str | None], path: PathLike) -> str | None:
        """The one that this path names, even if it is gone, or that holds this folder."""
        root = os.path.abspath(path) if os.path.abspath(path) in roots else os.path.realpath(path)
        if root not in roots and os.path.isdir(root):
            root = locate(root, self.settings.project_memory_dir).root
        return root if root in roots else None

    def _note_project(self) -> None:
        """A project becomes known when its memory is first read or written."""
        place = self._place(self.settings)
        if place is None or place.root in self._home.projects() or self.ignored:
            return
        if os.path.isdir(self._home.folder(place.root).directory):
            # A sandbox may keep the home folder read-only; the project's own memory still works.
            with suppress(WriteError, ProjectError):
                self._make_known(place)

    def _make_known(self, place: Place) -> None:
        with changing_projects(self.home) as projects:
            projects.setdefault(place.root, project_at(place))

    def _reach(self, scope: ReadScope) -> Reach:
        """Raises InputError for an unknown scope, and ProjectError for `project` where there is none."""
        known, key = self._home.projects(), (scope, self.actor.is_model)
        seen, reach = self._reaches.get(key, (None, None))
        if reach and seen is known and reach.settings is self._home.settings():
            own = reach.near[0]
            if own.project is None or own.project in known or not os.access(own.directory, os.F_OK):
                return reach
        choice("scope", scope, ReadScope)
        self._note_project()
        known, reach = self._home.projects(), self._work_out_reach(scope)
        self._reaches[key] = known, reach
        return reach

    def _work_out_reach(self, scope: ReadScope) -> Reach:
        settings = self.settings
        has_project = self.project is not None and not (
            self.ignored and (self.actor.is_model or scope == "all")
        )
        scopes = [scope] if scope in ("project", "user") else ["project"] * has_project + ["user"]
        near = tuple(map(self._folder, scopes))
        roots = [folder.project for folder in near]
        if scope != "all":
            return Reach(settings, near, frozenset(roots))
        others = self._other_projects()
        allowed = [root for root, shared in others.items() if shared or not self.actor.is_model]
        everywhere = self._index.known_folders() if allowed else None
        projects = frozenset(roots + allowed)
        known = self._home.projects().values()
        repositories = frozenset(x.worktree_of for x in known if x.worktree_of and x.path in projects)
        return Reach(settings, near, projects, everywhere, len(others) - len(allowed), repositories)

    def _other_projects(self) -> dict[str, bool]:
        """One root for each other repository that is not ignored, and whether it is shared."""
        known = self._home.projects()
        others = {root: x.shared for root, x in known.items() if not (x.ignored or x.worktree_of)}
        worktrees: dict[str, list[Project]] = {}
        for project in known.values():
            if project.worktree_of:
                worktrees.setdefault(project.worktree_of, []).append(project)
        own = self.identity or ""
        for main, linked in worktrees.items():
            group = [known[main], *linked] if main in known else linked
            others.pop(main, None)
            if main != own and not any(project.ignored for project in group):
                # The main checkout, unless only a worktree has a memory.
                best = min(group, key=lambda x: not os.path.exists(self._home.folder(x.path).memory))
                others[best.path] = any(project.shared for project in group)
        others.pop(own, None)
        return others

    def _folders(self, scope: ReadScope) -> list[Folder]:
        """Every folder that a scope covers: the near ones first, then the others by path."""
        _, near, projects, everywhere, *_ = self._reach(scope)
        others = sorted(root for root in projects.difference(x.project for x in near) if root)
        return [*near, *(everywhere[root] for root in others if everywhere and root in everywhere)]

    def _documents(self, scope: ReadScope, archived: bool = False) -> Iterator[tuple[Folder, Document]]:
        """Each MEMORY.md, or ARCHIVE.md, in scope. Raises ReadError, which under `all` is only a warning."""
        for folder in self._folders(scope):
            try:
                memory, archive = self._home.documents(folder)
            except ReadError as error:
                if scope != "all":
                    raise
                warnings.warn(str(error), MemidxWarning, stacklevel=1)
                continue
            document, path = (archive, folder.archive) if archived else (memory, folder.memory)
            if document.unmerged:
                warnings.warn(t("store.unmerged_read", path=path), MemidxWarning, stacklevel=1)
            yield folder, document

    def _ask(self, feeds: Sequence[str], reach: Reach, question: Callable[[Database], T]) -> T:
        """See `Index.ask`. The index may hold more than is in reach, so the question must filter."""
        return self._index.ask(Need(feeds, reach.near, reach.everywhere), question, reach.projects)


def project_at(place: Place) -> Project:
    return Project(place.root, worktree_of=None if place.identity == place.root else place.identity)

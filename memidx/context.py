"""What every feature works on: the home, the index, the project, the language, and who is asking."""

import copy
import os
import warnings
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from memidx import texts
from memidx.arguments import check_choice
from memidx.core.fact import Fact
from memidx.errors import InputError, MemidxWarning, ProjectError, ReadError, WriteError
from memidx.index.database import Database
from memidx.index.on_demand import IndexOnDemand
from memidx.store.discovery import ProjectLocation, locate, real_path
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.projects import Project, changing_projects, is_ignored
from memidx.store.repositories import follow_repository, is_ignored_elsewhere, is_in_place, project_at
from memidx.store.settings import Settings
from memidx.texts import t
from memidx.types import Actor, PathLike, ReadScope

if TYPE_CHECKING:  # most hooks load neither
    from memidx.core.document import Document
    from memidx.index.index import Index

T = TypeVar("T")

# The operations of `Memory` that a model may call. Every other one is the person's, a new one included.
MODEL_MAY = frozenset(
    {
        *("find", "list", "read", "search", "search_counts", "left_out", "refresh_marks", "review_prompt"),
        *("save", "edit", "delete", "archive", "restore", "resolve"),
        *("page_save", "page_show", "page_list", "page_reindex"),
        *("briefing", "capture", "recent", "turns", "conversation_excerpt", "compile"),
        *("usage", "usage_totals", "verify", "merge", "audit_recipes"),
        *("config", "sync", "rebuild", "maintain", "maintain_if_due", "timer_state"),
    }
)


class Coverage(NamedTuple):
    """The memories that a scope such as `both` or `all` covers for one caller."""

    settings: Settings
    near: tuple[Folder, ...]  # checked on every call: this project's, those around it, and the user's
    projects: frozenset[str | None]  # all the roots, with None for the user's memory
    everywhere: Mapping[str, Folder] | None = None  # set when it takes the index of all projects
    left_out: int = 0  # projects that a model may not read
    repositories: frozenset[str] = frozenset()  # the main checkouts of those `projects` that are worktrees


class Context:
    """One caller's view of one home folder from one project. Features are functions of it."""

    def __init__(self, home: Home, project: PathLike | None, watch: bool = False) -> None:
        """Start as the person, in the project that holds this folder. Raises ProjectError, SettingsError."""
        self.home, self._index = home, IndexOnDemand(home, watch)
        self.actor = Actor()
        self._enter(project)

    def _enter(self, project: PathLike | None) -> None:
        # The folder that the caller is in, which may lie below the project's root.
        self.directory = None if project is None else os.path.abspath(os.path.expanduser(project))
        self._located: tuple[Settings | None, ProjectLocation | None] = None, None
        self._with_enclosing = self._with_user = True
        self._coverages: dict[tuple[str, bool], tuple[object, Coverage]] = {}
        with self.speaking():
            self._locate(self.settings)  # a wrong folder is reported now, not at the first call

    def at(self, project: PathLike | None) -> Self:
        """Return the same caller's context in another project, sharing the index."""
        other = copy.copy(self)
        other._enter(project)
        return other

    def alone(self, with_user: bool = True) -> Self:
        """Return this context without the memories of the repository around the project."""
        other = copy.copy(self)
        other._with_enclosing, other._with_user, other._coverages = False, with_user, {}
        return other

    def as_model(self, session: str | None = None) -> Self:
        """Return this context with a model as the caller."""
        other = copy.copy(self)
        other.actor = Actor(None, session)
        return other

    def speaking(self) -> texts.Speaking:
        """Return a context manager inside which every text is in this home's language."""
        return texts.Speaking(self.home.language)

    def check_allowed(self, operation: str) -> None:
        """Raise InputError if a model is asking for an operation that is not in `MODEL_MAY`."""
        if self.actor.is_model and operation not in MODEL_MAY:
            raise InputError(t("facts.not_for_models", command=operation.strip("_").replace("_", " ")))

    def close(self) -> None:
        """Close the index, and stop watching."""
        self._index.close()

    @property
    def index(self) -> "Index":
        """The index, which every context that is made from this one shares."""
        return self._index.get()

    @property
    def settings(self) -> Settings:
        """The settings as they are now. Raises SettingsError."""
        return self.home.settings()

    @property
    def location(self) -> ProjectLocation | None:
        """Where the project is, or None if there is no project."""
        return self._locate(self.settings)

    @property
    def project(self) -> str | None:
        """The project's root folder."""
        location = self.location
        return location and location.root

    @property
    def identity(self) -> str | None:
        """The project's root, but the same in all worktrees of a repository."""
        location = self.location
        return location and location.identity

    @property
    def ignored(self) -> bool:
        """Whether the person has turned off capture, indexing and tools in this project."""
        location = self.location
        return location is not None and self._is_ignored(location)

    def _is_ignored(self, location: ProjectLocation) -> bool:
        known = self.home.projects()
        is_marked = is_ignored(location.root, known) or is_ignored(location.identity, known)
        return is_marked or is_ignored_elsewhere(self.home, location)

    def places(self) -> list[ProjectLocation]:
        """Return where this project is, and then the memories above it in its repository."""
        location = self.location
        if location is None:
            return []
        enclosing = location.enclosing if self._with_enclosing else ()
        return [location, *(place for place in enclosing if not self._is_ignored(place))]

    def _locate(self, settings: Settings) -> ProjectLocation | None:
        seen, location = self._located
        if seen is not settings:
            location = None if self.directory is None else locate(self.directory, settings.project_memory_dir)
            if location:
                follow_repository(self.home, location)
            self._located = settings, location
        return location

    def is_withheld(self, fact: Fact) -> bool:
        """Tell whether this caller may not see the fact: a model sees no obsolete or frozen one."""
        return self.actor.is_model and (fact.obsolete or (fact.pending and self.settings.conflict_freeze))

    def folder(self, scope: str) -> Folder:
        """Return the memory folder of `project` or `user`.

        Raises ProjectError if there is no project, or if a model asks for an ignored one.
        """
        if scope == "user":
            return self.home.folder(None)
        root = self.require_project()
        if self.actor.is_model and self.ignored:
            raise ProjectError(t("projects.is_ignored", path=root))
        return self.home.folder(root)

    def require_project(self) -> str:
        """Return the project's root. Raises ProjectError if there is no project."""
        if (root := self.project) is None:
            raise ProjectError(t("projects.none"))
        return root

    def root_among(self, roots: Container[str | None], path: PathLike) -> str | None:
        """Return the one of these roots that the path names, even if it is gone, or that holds the path."""
        root = os.path.abspath(path) if os.path.abspath(path) in roots else real_path(path)
        if root not in roots and os.path.isdir(root):
            root = locate(root, self.settings.project_memory_dir).root
        return root if root in roots else None

    def register_project_if_used(self) -> None:
        """Add this project to the known ones, provided that it has a memory folder and is not ignored."""
        location = self.location
        if location is None or location.root in self.home.projects() or self.ignored:
            return
        if os.path.isdir(self.home.folder(location.root).directory):
            # A sandbox may keep the home folder read-only; the project's own memory still works.
            with suppress(WriteError, ProjectError):
                self.register_project()

    def register_project(self) -> None:
        """Add this project to the known ones. Raises WriteError, ProjectError."""
        if (location := self.location) and location.root not in self.home.projects():
            with changing_projects(self.home.path) as projects:
                for place in self.places():
                    projects.setdefault(place.root, project_at(place))

    def coverage(self, scope: ReadScope) -> Coverage:
        """Return what the scope covers for this caller.

        Raises InputError for an unknown scope, and ProjectError for `project` where there is none.
        """
        known, key = self.home.projects(), (scope, self.actor.is_model)
        seen, coverage = self._coverages.get(key, (None, None))
        if coverage and seen is known and coverage.settings is self.home.settings():
            own = coverage.near[0]
            if own.project is None or own.project in known or not os.access(own.directory, os.F_OK):
                return coverage
        check_choice("scope", scope, ReadScope)
        self.register_project_if_used()
        known, coverage = self.home.projects(), self._work_out_coverage(scope)
        self._coverages[key] = known, coverage
        return coverage

    def _work_out_coverage(self, scope: ReadScope) -> Coverage:
        settings = self.settings
        has_project = self.project and not (self.ignored and (self.actor.is_model or scope == "all"))
        near: tuple[Folder, ...] = ()
        if scope == "project" or (has_project and scope != "user"):
            near = (self.folder("project"), *(self.home.folder(place.root) for place in self.places()[1:]))
        if scope != "project" and (self._with_user or not near):
            near += (self.folder("user"),)
        roots = [folder.project for folder in near]
        if scope != "all":
            return Coverage(settings, near, frozenset(roots))
        others = self._other_projects()
        allowed = list(others)
        if self.actor.is_model:  # a new repository in a shared one's folder was never shared
            listed = self.home.projects()
            allowed = [x for x in allowed if others[x] and x in listed and is_in_place(listed[x])]
        everywhere = self.index.known_folders() if allowed else None
        projects = frozenset(roots + allowed)
        known = self.home.projects().values()
        repositories = frozenset(x.worktree_of for x in known if x.worktree_of and x.path in projects)
        return Coverage(settings, near, projects, everywhere, len(others) - len(allowed), repositories)

    def _other_projects(self) -> dict[str, bool]:
        """Map one root of each other repository that is not ignored to whether it is shared."""
        known = self.home.projects()
        others = {root: x.shared for root, x in known.items() if not (x.ignored or x.worktree_of)}
        worktrees: dict[str, list[Project]] = {}
        for project in known.values():
            if project.worktree_of:
                worktrees.setdefault(project.worktree_of, []).append(project)
        own = {place.identity for place in self.places()}
        for main, linked in worktrees.items():
            group = [known[main], *linked] if main in known else linked
            others.pop(main, None)
            if main not in own and not any(project.ignored for project in group):
                # The main checkout, unless only a worktree has a memory.
                best = min(group, key=lambda x: not os.path.exists(self.home.folder(x.path).memory))
                others[best.path] = any(project.shared for project in group)
        for identity in own:
            others.pop(identity, None)
        return others

    def folders(self, scope: ReadScope) -> list[Folder]:
        """Return every folder that a scope covers: the near ones first, then the others by path."""
        coverage = self.coverage(scope)
        near, everywhere = coverage.near, coverage.everywhere or {}
        others = sorted(root for root in coverage.projects.difference(x.project for x in near) if root)
        return [*near, *(everywhere[root] for root in others if root in everywhere)]

    def documents(self, scope: ReadScope, archived: bool = False) -> Iterator[tuple[Folder, "Document"]]:
        """Yield each MEMORY.md, or each ARCHIVE.md, that the scope covers.

        Raises ReadError for a file that cannot be read; under `all` that is only a warning.
        """
        for folder in self.folders(scope):
            try:
                memory, archive = self.home.documents(folder)
            except ReadError as error:
                if scope != "all":
                    raise
                warnings.warn(str(error), MemidxWarning, stacklevel=1)
                continue
            document, path = (archive, folder.archive) if archived else (memory, folder.memory)
            if document.unmerged:
                warnings.warn(t("store.unmerged_read", path=path), MemidxWarning, stacklevel=1)
            yield folder, document

    def ask_index(self, loaders: Sequence[str], coverage: Coverage, question: Callable[[Database], T]) -> T:
        """Run `question` on the index, once these loaders' rows match the covered files.

        The index may hold projects that are not covered, so the question must filter by project.
        """
        from memidx.index.index import Requirement

        requirement = Requirement(loaders, coverage.near, coverage.everywhere)
        return self.index.ask(requirement, question, coverage.projects)

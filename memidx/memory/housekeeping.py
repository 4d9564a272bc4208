"""The known projects, the settings, and the index as a whole."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from memidx.errors import ProjectError, ReadError
from memidx.index.feeds import FEEDS
from memidx.index.index import Need
from memidx.memory.base import Base, PathLike, project_at
from memidx.store import settings
from memidx.store.discovery import locate
from memidx.store.projects import Project, changing_projects, is_ignored, roots_under
from memidx.texts import t


class Rebuilt(NamedTuple):
    projects: int
    entries: int
    runs: int
    seconds: float


class Housekeeping(Base):
    """The `projects_` methods return the projects that they changed. No project's files are touched.

    With no paths, `add`, `share`, `unshare` and `ignore` mean this project.
    """

    def projects(self) -> list[Project]:
        return list(self._home.projects().values())

    def projects_add(self, *paths: PathLike, share: bool = False) -> list[Project]:
        """Also takes back `projects_ignore`. Raises ProjectError for a folder that does not exist."""
        return self._mark(paths, lambda old: old._replace(shared=old.shared or share, ignored=False))

    def projects_scan(self, directory: PathLike, *, share: bool = False) -> list[Project]:
        """Adds every project below the directory that has a memory. Ignored ones stay ignored."""
        if not os.path.isdir(directory):
            raise ProjectError(t("projects.no_folder", path=directory))
        roots = list(roots_under(os.fspath(directory), self.settings.project_memory_dir))
        if not roots:
            return []
        return self._mark(roots, lambda old: old._replace(shared=old.shared or (share and not old.ignored)))

    def projects_share(self, *paths: PathLike) -> list[Project]:
        """Lets a model that is working in any other project read these."""
        return self._mark(paths, lambda old: old._replace(shared=True, ignored=False))

    def projects_unshare(self, *paths: PathLike) -> list[Project]:
        return self._mark(paths, lambda old: old._replace(shared=False))

    def projects_ignore(self, *paths: PathLike) -> list[Project]:
        """Lastingly stops capture, indexing and tools in these projects, and in all below them."""
        changed = self._mark(paths, lambda old: old._replace(shared=False, ignored=True), below=True)
        self._index.discard()
        return changed

    def projects_move(self, old: PathLike, new: PathLike) -> list[Project]:
        """Follows a project to its new folder, with its marks and turns. Raises ProjectError."""
        from memidx.store.turns.digests import move_turns

        place = locate(os.fspath(new), self.settings.project_memory_dir)
        with changing_projects(self.home) as projects:
            was = projects.pop(self._known_root(old))
            ignored = was.ignored or is_ignored(place.root, projects)
            moved = project_at(place)._replace(shared=was.shared and not ignored, ignored=ignored)
            projects[place.root] = moved
            for root, project in projects.items():
                if project.worktree_of == was.path:
                    projects[root] = project._replace(worktree_of=place.root)
        if not was.worktree_of:
            move_turns(self._home, was.path, place.identity)
        return [moved]

    def projects_remove(self, *paths: PathLike, wipe: bool = False) -> list[Project]:
        """A project is known again once its memory is used. With `wipe`, an ignored one stays so, and listed.

        Raises ProjectError for an unknown one.
        """
        roots = dict.fromkeys(map(self._known_root, paths))
        if wipe:  # first, so that the command can be repeated if this fails
            from memidx.store.turns.digests import wipe_turns

            wipe_turns(self._home, {x.identity for x in self.projects() if x.path in roots})
            self._index.discard()
        with changing_projects(self.home) as projects:
            named = [projects[root] for root in roots if root in projects]
            return [x if wipe and x.ignored else projects.pop(x.path) for x in named]

    def projects_prune(self) -> list[Project]:
        """Removes the projects whose folders are gone, but for ignored ones: their drive may come back."""
        return self.projects_remove(
            *(x.path for x in self.projects() if not (x.ignored or os.path.isdir(x.path)))
        )

    def rebuild(self, progress: Callable[[int, int], None] | None = None) -> Rebuilt:
        """A new index from the files, while readers go on. `progress` gets the steps done and in all."""
        started = time.perf_counter()
        self._note_project()
        rows = self._index.rebuild(progress)
        self._warn_of_broken_pages()
        present = sum(os.path.isdir(root) for root in self._index.known_folders())
        return Rebuilt(present, rows["facts"], rows["runs"], round(time.perf_counter() - started, 3))

    def sync(self) -> int:
        """Brings the whole index up to date now, as a question would; returns the number of projects."""
        self._note_project()
        everywhere = self._index.known_folders()
        self._index.ask(Need(FEEDS, (), everywhere), lambda _: None, {x.project for x in everywhere.values()})
        return len(everywhere) - 1

    def config(self) -> dict[str, str | int | bool]:
        """Every setting as it is in effect here, by the name that it has in files."""
        current = self.settings
        if self.project:
            current = current._replace(project_max_bytes=self._home.budget(self._home.folder(self.project)))
        return {settings.key_of(field): value for field, value in current._asdict().items()}

    def config_set(self, key: str, value: str | int | bool | None) -> None:
        """Takes effect at once, in other processes too. None restores the default. Raises SettingsError."""
        settings.store(self.home, key, value)

    def _warn_of_broken_pages(self) -> None:
        """The build itself is silent, since a model's question can start one."""
        from memidx.store.pages import Shelf

        for folder in self._index.known_folders().values():
            with suppress(ReadError):
                list(Shelf(self._home, folder).pages(warn=True))

    def _mark(
        self, paths: Sequence[PathLike], mark: Callable[[Project], Project], below: bool = False
    ) -> list[Project]:
        known, memory_dir = self._home.projects(), self.settings.project_memory_dir
        real = (os.path.realpath(path) for path in paths or [self._own_root()])
        named = [known[path] if path in known else project_at(locate(path, memory_dir)) for path in real]
        folders = tuple(os.path.join(project.path, "") for project in named if below)
        with changing_projects(self.home) as projects:
            for project in named:  # a line of its own must not take it out of an ignored folder
                projects.setdefault(
                    project.path, project._replace(ignored=is_ignored(project.path, projects))
                )
            named += [project for project in projects.values() if project.identity.startswith(folders)]
            identities = {project.identity for project in named}
            changed = [mark(project) for project in projects.values() if project.identity in identities]
            projects.update((project.path, project) for project in changed)
        return changed

    def _known_root(self, path: PathLike) -> str:
        if root := self._root_among(self._home.projects(), path):
            return root
        raise ProjectError(t("projects.unknown", path=path))

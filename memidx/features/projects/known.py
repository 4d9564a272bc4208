"""The list of known projects, and the marks `shared` and `ignored`."""

import os
from collections.abc import Callable, Container, Sequence

from memidx.context import Context
from memidx.errors import ProjectError
from memidx.store.digests import digest_folder, digest_names, readable_turns
from memidx.store.discovery import ProjectLocation, locate, real_path
from memidx.store.ignored_folders import mark_folder
from memidx.store.journal_copy import move_copy, wipe_copies
from memidx.store.pins import move_pins
from memidx.store.projects import Project, changing_projects, is_ignored, roots_under
from memidx.store.removals import move_turns, wipe_turns
from memidx.store.repositories import follow_repository, is_ignored_elsewhere, project_at
from memidx.texts import t
from memidx.types import PathLike


def list_projects(context: Context) -> list[Project]:
    """Return the known projects in the order of `projects.txt`."""
    return list(context.home.projects().values())


def add(context: Context, paths: Sequence[PathLike], share: bool) -> list[Project]:
    """Make the projects known and not ignored; given `share`, shared too."""
    return _change_marks(context, paths, lambda old: old._replace(shared=old.shared or share, ignored=False))


def scan(context: Context, directory: PathLike, share: bool) -> list[Project]:
    """Make known every project below the directory that has a memory folder."""
    if not os.path.isdir(directory):
        raise ProjectError(t("projects.no_folder", path=directory))
    roots = list(roots_under(os.fspath(directory), context.settings.project_memory_dir))
    if not roots:
        return []
    return _change_marks(
        context, roots, lambda old: old._replace(shared=old.shared or (share and not old.ignored))
    )


def unshare(context: Context, paths: Sequence[PathLike]) -> list[Project]:
    """Take the mark `shared` off the projects."""
    return _change_marks(context, paths, lambda old: old._replace(shared=False))


def ignore(context: Context, paths: Sequence[PathLike]) -> list[Project]:
    """Mark the projects, and the known ones below them, as ignored, and drop the index that holds them."""
    changed = _change_marks(context, paths, lambda old: old._replace(shared=False, ignored=True), below=True)
    context.index.discard()
    return changed


def move(context: Context, old: PathLike, new: PathLike) -> list[Project]:
    """Give the project at `new` the marks and the turns of the one that was at `old`.

    `old` may be a path on another machine, which only copied turns name. Raises ProjectError.
    """
    location = _settled_location(context, new)
    spellings = {os.fspath(old).rstrip("/\\"), os.path.abspath(old), real_path(old)}
    here = context.home.projects().get(location.root)
    if here and here.was in spellings:  # its repository was recognised, and followed
        return [here]
    listed = context.home.projects().get(context.root_among(context.home.projects(), old) or "")
    was = listed if listed and listed.path in spellings else None
    if was is None and (named := _named_by_turns(context, spellings)):
        was = Project(named, shared=bool(here and here.shared))
    was = was or listed
    if was is None:
        raise ProjectError(t("projects.unknown", path=old))
    with changing_projects(context.home.path) as projects:
        projects.pop(was.path, None)
        ignored = was.ignored or is_ignored(location.root, projects)
        moved = project_at(location)._replace(shared=was.shared and not ignored, ignored=ignored)
        projects[location.root] = moved
        mark_folder(moved)
        for root, project in projects.items():
            if project.worktree_of == was.path:
                projects[root] = project._replace(worktree_of=location.root)
    if not was.worktree_of:
        move_pins(context.home, was.path, location.identity)
        move_turns(context.home, was.path, location.identity)
        move_copy(context.home, was.path, location.identity)
    return [moved]


def remove(context: Context, paths: Sequence[PathLike], wipe: bool) -> list[Project]:
    """Take the projects off the list; given `wipe`, delete their turns first."""
    roots = dict.fromkeys(_known_root(context, path) for path in paths)
    if wipe:  # first, so that the command can be repeated if this fails
        identities = {x.identity for x in list_projects(context) if x.path in roots}
        wipe_turns(context.home, identities)
        wipe_copies(context.home, identities)
        context.index.discard()
    with changing_projects(context.home.path) as projects:
        named = [projects[root] for root in roots if root in projects]
        for project in named:
            if not (wipe and project.ignored):
                del projects[project.path]
    return named


def prune(context: Context) -> list[Project]:
    """Take off the list the projects whose folders are gone, unless they are ignored."""
    return remove(
        context,
        [x.path for x in list_projects(context) if not (x.ignored or os.path.isdir(x.path))],
        wipe=False,
    )


def _change_marks(
    context: Context, paths: Sequence[PathLike], mark: Callable[[Project], Project], below: bool = False
) -> list[Project]:
    """Apply `mark` to the named projects and all their worktrees, and return them as changed.

    No paths means this project. Given `below`, the known projects under their folders are marked too.
    """
    named = [_project_named(context, real_path(path)) for path in paths or [context.require_project()]]
    folders = tuple(os.path.join(project.path, "") for project in named) if below else ()
    with changing_projects(context.home.path) as projects:
        for project in named:  # a line of its own must not take it out of an ignored folder
            ignored = project.ignored or is_ignored(project.path, projects)
            projects.setdefault(project.path, project._replace(ignored=ignored))
        named += [project for project in projects.values() if project.identity.startswith(folders)]
        identities = {project.identity for project in named}
        changed = [mark(project) for project in projects.values() if project.identity in identities]
        projects.update((project.path, project) for project in changed)
        for project in changed:
            mark_folder(project)
    return changed


def _project_named(context: Context, path: str) -> Project:
    """Return the known project with this root, even if it is gone; else a new line for the one holding it."""
    if path in context.home.projects() and not os.path.isdir(path):
        return context.home.projects()[path]
    location = _settled_location(context, path)
    return context.home.projects().get(path) or project_at(location)._replace(
        ignored=is_ignored_elsewhere(context.home, location)
    )


def _settled_location(context: Context, path: PathLike) -> ProjectLocation:
    """Return the location of the project that holds the path, once the list agrees with what is there."""
    location = locate(os.fspath(path), context.settings.project_memory_dir)
    follow_repository(context.home, location)
    return location


def _named_by_turns(context: Context, roots: Container[str]) -> str | None:
    """Return the one of these roots that some stored turn has as its project."""
    folder = digest_folder(context.home)
    turns = (turn for name in digest_names(folder) for turn in readable_turns(os.path.join(folder, name)))
    return next((turn.project for turn in turns if turn.project and turn.project in roots), None)


def _known_root(context: Context, path: PathLike) -> str:
    """Return the root of the known project that the path names. Raises ProjectError."""
    if root := context.root_among(context.home.projects(), path):
        return root
    raise ProjectError(t("projects.unknown", path=path))

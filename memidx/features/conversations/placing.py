"""Which project a conversation belongs to, even if the folder in which it ran is gone."""

import os
from typing import NamedTuple

from memidx.context import Context
from memidx.store.discovery import git_top_level, is_no_project, real_path
from memidx.store.ledger import Ledger, project_number
from memidx.store.projects import Project, changing_projects, is_ignored


class Place(NamedTuple):
    """Where a conversation's turns go."""

    project: str | None  # its identity; None if the conversation ran in no project
    ignored: bool = False
    checkouts: tuple[str, ...] = ()  # the folders to which files' paths are relative, innermost first
    context: Context | None = None  # None, too, if the project's folder is gone

    def relative(self, path: str) -> str:
        """Return a changed file's path as it is stored: relative, with "/", if it lies in the project."""
        real = real_path(path) if "\0" not in path and os.path.isabs(path) else path
        for spelling in (os.path.normpath(path), real):
            for folder in self.checkouts:
                if spelling.startswith(folder + os.sep):
                    return spelling[len(folder) + 1 :].replace(os.sep, "/")
        return path


def place_of(context: Context, ledger: Ledger, folder: str | None) -> Place | None:
    """Return the place for a conversation that ran in this folder; None if that is unknown here."""
    if not (folder and os.path.isabs(folder) and folder.isprintable()):
        return None
    folder = real_path(folder)
    if not os.path.isdir(folder):
        return _place_of_gone(context, ledger, folder)
    if is_no_project(folder):
        return Place(None)
    there = context.at(folder)
    root, top = there.require_project(), git_top_level(folder)
    checkouts = (top, root) if top and not root.startswith(top + os.sep) else (root,)
    return Place(there.identity, there.ignored, checkouts, there)


def register(context: Context, place: Place) -> None:
    """Make the place's project known, or its turns could not be listed or wiped. Raises MemidxError."""
    if place.context:
        place.context.register_project()
    elif place.project and place.project not in context.home.projects():
        with changing_projects(context.home.path) as projects:
            projects.setdefault(place.project, Project(place.project))


def _place_of_gone(context: Context, ledger: Ledger, folder: str) -> Place:
    """Return the place of the project that a missing folder moved to or was a part of, or else its own."""
    known, parent = context.home.projects(), folder
    place, checkouts = None, [folder] if "worktrees" in os.path.basename(os.path.dirname(folder)) else []
    while place is None and not os.path.isdir(parent) and parent != os.path.dirname(parent):
        if now_at := _moved_to(ledger, parent) or (parent in known and known[parent].identity):
            is_there = os.path.isdir(now_at)
            place = (
                place_of(context, ledger, now_at) if is_there else Place(now_at, is_ignored(now_at, known))
            )
            checkouts.append(parent)
        parent = os.path.dirname(parent)
    if place is None and git_top_level(parent) and not is_no_project(parent):
        place = place_of(context, ledger, parent)
    place = place or Place(folder, checkouts=(folder,))
    return place._replace(
        ignored=place.ignored or is_ignored(folder, known), checkouts=(*checkouts, *place.checkouts)
    )


def _moved_to(ledger: Ledger, root: str) -> str | None:
    """Return where `memidx projects move` has taken a project in the end, or None if it never did."""
    trail = [root]
    while (new := ledger.get("moved", project_number(trail[-1]))) and new not in trail:
        trail.append(new)
        if os.path.isdir(new):
            break
    return trail[-1] if len(trail) > 1 else None

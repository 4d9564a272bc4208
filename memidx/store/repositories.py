"""Keeping a project's marks and turns with its repository, when that is renamed or replaced by another.

A path cannot tell repositories apart, and an inode is reused. So each gets a random token, in its git folder.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from memidx.errors import MemidxError
from memidx.store.discovery import Checkout, ProjectLocation, checkout_holding, git_setting, read_git_file
from memidx.store.home import Home
from memidx.store.projects import Project, changing_projects

_TOKEN_FILE = "memidx-id"
_TOKEN_CHARS = 12


class Stamp(NamedTuple):
    """Which repository a project is in, and where. As text it is `Project.repository`."""

    token: str  # empty if the repository has none yet
    remote: str  # a checksum of its first remote's address; empty if it has none
    below: str  # the project's path inside it, such as `/packages/api`; empty at the top

    def __str__(self) -> str:
        return f"{self.token}-{self.remote}{self.below}"


def recorded_stamp(project: Project) -> Stamp:
    """Return the stamp that the project's line has; its fields are empty if it has none."""
    names, slash, below = (project.repository or "").partition("/")
    token, _, remote = names.partition("-")
    return Stamp(token, remote, slash + below)


def project_at(location: ProjectLocation) -> Project:
    """Return an unmarked entry of the list of known projects, giving its repository a token if need be."""
    is_worktree = location.identity != location.root
    project = Project(location.root, worktree_of=location.identity if is_worktree else None)
    return _stamped(project, location.checkout)


def is_in_place(project: Project) -> bool:
    """Tell whether the project's folder is still in the repository that it was in when it was listed."""
    if not project.repository:
        return True
    recorded = recorded_stamp(project)
    if read_git_file(os.path.join(project.path, ".git"), _TOKEN_FILE) == recorded.token:  # the usual case
        return True
    checkout = checkout_holding(project.path) if os.path.isdir(project.path) else None
    return checkout is not None and _is_same_repository(recorded, checkout)


def is_ignored_elsewhere(home: Home, location: ProjectLocation) -> bool:
    """Tell whether an unlisted project is an ignored one renamed, or a copy or another worktree of it."""
    known = home.projects()
    if location.root in known or location.identity in known or not home.ignored_projects():
        return False
    from memidx.store.ignored_folders import was_ignored_at_another_path  # most homes ignore nothing

    if was_ignored_at_another_path(location.root, known):
        return True
    if not location.checkout or not (token := _token_of(location.checkout)):
        return False
    below = os.path.join(_below(location.identity, location.checkout), "").replace(os.sep, "/") or "/"
    ignored = (recorded_stamp(project) for project in known.values() if project.ignored)
    return any(stamp.token == token and below.startswith(f"{stamp.below}/") for stamp in ignored)


def follow_repository(home: Home, location: ProjectLocation) -> None:
    """Bring the list of projects and the turns in line with the repository that is at this location now.

    Usually all agrees, and nothing is written. Where nothing can be written, it is tried again the next time.
    """
    with suppress(MemidxError):
        if not _changes(home.projects(), location):
            return
        from memidx.store.journal_copy import move_copy
        from memidx.store.pins import move_pins
        from memidx.store.removals import move_turns  # too slow to import on every start, for a rare case

        moves = []
        with changing_projects(home.path) as projects:
            # What is set aside may make room for what has moved here, so this takes a second round.
            for _ in range(2):
                for old, new in _changes(projects, location).items():
                    if new and new.identity != old.identity:
                        move_turns(home, old.identity, new.identity)
                        moves.append((old.identity, new.identity))
                    if not new or new.path != old.path:
                        del projects[old.path]
                    if new:
                        projects[new.path] = new
        for old_identity, new_identity in moves:  # only now, as pins take the same lock
            move_pins(home, old_identity, new_identity)
            move_copy(home, old_identity, new_identity)


def _changes(known: Mapping[str, Project], location: ProjectLocation) -> dict[Project, Project | None]:
    """Map each line that is out of date to its replacement, or to None if it must go."""
    checkout = location.checkout
    if checkout and not _is_readable(checkout):
        return {}
    paths = {path for place in (location, *location.enclosing) for path in (place.root, place.identity)}
    if checkout:
        paths |= {checkout.top, checkout.main}
    listed = [known[path] for path in sorted(paths) if path in known]
    changes: dict[Project, Project | None] = {}
    for project in listed:
        if project.repository and not (checkout and _is_same_repository(recorded_stamp(project), checkout)):
            changes[project] = _set_aside(project)
        elif (stamped := _stamped(project, checkout)) != project:
            changes[project] = stamped
    if changes or not checkout or any(not project.worktree_of for project in listed):
        return changes
    return _moved_here(known, checkout)


def _set_aside(project: Project) -> Project | None:
    """Return the line of a project whose folder another has taken, under a path of its own.

    Its repository may yet turn up elsewhere. A worktree's line can go: the turns are the main checkout's.
    """
    if project.worktree_of:
        return None
    return project._replace(path=f"{project.path}~{recorded_stamp(project).token}", was=project.path)


def _moved_here(known: Mapping[str, Project], checkout: Checkout) -> dict[Project, Project | None]:
    """Map the lines of this repository's former place to what they become here."""
    token = _token_of(checkout)
    own = [x for x in known.values() if token and x.repository and x.repository.startswith(token)]
    changes: dict[Project, Project | None] = {}
    for project in own:
        here = os.path.normpath(checkout.main + recorded_stamp(project).below)
        if project.identity == here or is_in_place(project._replace(path=project.identity)):
            continue  # it has not moved, or this is a copy of it
        if project.worktree_of:
            changes[project] = project._replace(worktree_of=here)
        elif here not in known:
            was_set_aside = project.path.endswith(f"~{token}")
            changes[project] = project._replace(path=here, was=project.was if was_set_aside else project.path)
    return changes


def _is_same_repository(recorded: Stamp, checkout: Checkout) -> bool:
    """Tell whether the checkout is of the recorded repository, or of a new clone from the same remote."""
    if recorded.token == _token_of(checkout):
        return True
    return bool(recorded.remote) and recorded.remote == _remote_of(checkout)


def _stamped(project: Project, checkout: Checkout | None) -> Project:
    """Return the project with the checkout's stamp; as it is, if that has no token and can be given none."""
    if checkout is None:
        return project
    # A new clone takes over the token, by which the earlier one is still known wherever that went.
    token = _token_of(checkout) or _give_token(checkout, recorded_stamp(project).token)
    if not token:
        return project
    stamp = Stamp(token, _remote_of(checkout), _below(project.identity, checkout))
    return project._replace(repository=str(stamp))


def _below(identity: str, checkout: Checkout) -> str:
    return identity[len(checkout.main) :].replace(os.sep, "/")


def _is_readable(checkout: Checkout) -> bool:
    """Tell whether the git folder is there. A sandbox may hide it, and a moved worktree's link be broken."""
    return os.access(os.path.join(checkout.git_folder, "HEAD"), os.R_OK)


def _token_of(checkout: Checkout) -> str:
    token = read_git_file(checkout.git_folder, _TOKEN_FILE)
    return token if len(token) == _TOKEN_CHARS and token.isalnum() else ""


def _give_token(checkout: Checkout, token: str) -> str:
    """Store this token, or a new one, unless another process just has. Return the one that is there."""
    if _is_readable(checkout):
        with suppress(OSError), open(os.path.join(checkout.git_folder, _TOKEN_FILE), "x") as file:
            file.write(token or os.urandom(_TOKEN_CHARS // 2).hex())
    return _token_of(checkout)


def _remote_of(checkout: Checkout) -> str:
    address = git_setting(checkout.git_folder, "url")
    return f"{crc32(address.encode()):08x}" if address else ""

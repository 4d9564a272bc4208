"""Where memidx is to be installed, and where it may have been: for the user, or in a project."""

import os

from memidx.errors import InputError, MemidxError, ProjectError
from memidx.hosts.install.installer import Target
from memidx.hosts.install.receipts import read_receipts
from memidx.hosts.registry import HOSTS, installer_of
from memidx.store.discovery import git_top_level, is_no_project
from memidx.texts import t


def present_hosts() -> list[str]:
    """Return the agents that are on this machine. git is no agent, and is never among them."""
    return [host for host in HOSTS if installer_of(host).is_present()]


def target_of(host: str, home: str, in_project: bool) -> Target:
    """Return where to install the host: in the current checkout, or for the user.

    Raises InputError for a level that the host lacks, and ProjectError where there is no project.
    """
    installer = installer_of(host)
    if in_project and "project" not in installer.levels:
        raise InputError(t("install.no_project_level", host=host))
    if not in_project and installer.default_level == "user":
        return Target(home)
    if (root := current_checkout()) is None:
        raise ProjectError(t("install.no_project", path=os.getcwd()))
    return Target(home, root)


def current_checkout() -> str | None:
    """Return the root of the checkout that the working directory is in, or None if it is no project.

    Hosts read their settings there, even in a worktree, whose memory is the main checkout's.
    """
    return None if is_no_project(".") else git_top_level(".") or os.path.realpath(".")


def all_targets(home: str) -> list[tuple[str, Target]]:
    """Return each host at user level, in this project, and wherever it was installed from this home."""
    roots: dict[str, str | None] = {"user": None}
    if checkout := current_checkout():
        roots["project"] = checkout
    near = [(host, roots[level]) for host in HOSTS for level in installer_of(host).levels if level in roots]
    noted = [(receipt.host, receipt.project) for receipt in read_receipts(home) if receipt.host in HOSTS]
    found = ((host, Target(home, project)) for host, project in dict.fromkeys([*near, *noted]))
    return [(host, target) for host, target in found if _is_possible(host, target)]


def _is_possible(host: str, target: Target) -> bool:
    """Tell whether the target is a project that the host can use. Other faults are the caller's to report."""
    try:
        installer_of(host).edits(target)
    except MemidxError as error:
        return not isinstance(error, ProjectError)
    return True

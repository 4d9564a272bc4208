"""The hosts that memidx can be installed in, and the places where it may be."""

import os
from importlib import import_module

from memidx.errors import InputError, MemidxError, ProjectError
from memidx.hosts.install import agents
from memidx.hosts.install.parts import Installer, Target
from memidx.hosts.install.receipts import read_receipts
from memidx.store.discovery import git_top_level, is_no_project
from memidx.texts import t

_MODULES = {"dsh": "memidx.hosts.dsh.install", "git": "memidx.hosts.git"}
HOSTS = ("dsh", *agents.INSTALLERS, "git")


def installer_of(host: str) -> Installer:
    found: Installer = agents.INSTALLERS.get(host) or import_module(_MODULES[host]).INSTALLER
    return found


def target_of(host: str, home: str, in_project: bool) -> Target:
    """Raises InputError for a level that the host lacks, and ProjectError where there is no project."""
    levels = installer_of(host).levels
    if in_project and "project" not in levels:
        raise InputError(t("install.no_project_level", host=host))
    if not in_project and levels[0] == "user":
        return Target(home)
    if (root := current_checkout()) is None:
        raise ProjectError(t("install.no_project", path=os.getcwd()))
    return Target(home, root)


def current_checkout() -> str | None:
    """Hosts read their settings from the checkout they run in, which in a worktree is not the memory's."""
    return None if is_no_project(".") else git_top_level(".") or os.path.realpath(".")


def all_targets(home: str) -> list[tuple[str, Target]]:
    """Each host at user level, in this project, and wherever it was installed from this home."""
    roots = {"user": None} | ({"project": here} if (here := current_checkout()) else {})
    near = [(host, roots[level]) for host in HOSTS for level in installer_of(host).levels if level in roots]
    noted = [(receipt.host, receipt.project) for receipt in read_receipts(home) if receipt.host in HOSTS]
    places = ((host, Target(home, project)) for host, project in dict.fromkeys([*near, *noted]))
    return [place for place in places if _is_possible(*place)]


def _is_possible(host: str, target: Target) -> bool:
    """The merge driver cannot be where there is no repository. Other faults are the caller's to report."""
    try:
        installer_of(host).edits(target)
    except MemidxError as error:
        return not isinstance(error, ProjectError)
    return True

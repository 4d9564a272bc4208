"""Which installations this machine needs, and making each without letting its failure stop the others."""

from contextlib import suppress
from typing import Literal, NamedTuple

from memidx.errors import MemidxError, SettingsError
from memidx.hosts.install import changes
from memidx.hosts.install.changes import Change
from memidx.hosts.install.installer import Target
from memidx.hosts.install.receipts import read_receipts
from memidx.hosts.install.targets import all_targets, current_checkout, present_hosts
from memidx.hosts.registry import installer_of
from memidx.texts import t


class Installation(NamedTuple):
    """memidx in one host, for the user or in one project: what is to be done there, or what was done."""

    host: str
    project: str | None
    action: Literal["install", "update", "current", "skipped", "failed"]
    paths: tuple[str, ...] = ()  # the files that change
    notes: tuple[str, ...] = ()  # why it was skipped or failed, or what is left for the person to do

    @property
    def is_due(self) -> bool:
        """Whether it changes files."""
        return self.action in ("install", "update")


def plan_installations(home: str) -> list[Installation]:
    """Return what to do in each agent on this machine, in this repository's git, and wherever memidx is.

    Nothing is written. Raises ReadError if the list of installations is damaged.
    """
    wanted = {(host, None) for host in present_hosts()} | {("git", current_checkout())}
    return [
        # The plan shows the files as they would be after a yes to the host's own question.
        install(host, target._replace(agreed=True), dry_run=True)
        for host, target in all_targets(home)
        if (host, target.project) in wanted or _is_installed(host, target)
    ]


def install(host: str, target: Target, dry_run: bool) -> Installation:
    """Install or update memidx in one host, and return the outcome, also if that is an error."""
    installer = installer_of(host)
    try:
        was_installed = _is_installed(host, target)
        made = changes.install(host, installer.edits(target), target, dry_run)
        paths = tuple(change.path for change in made if change.action != "unchanged")
        notes = () if dry_run else _left_to_do(host, target, is_changed=bool(paths))
    except MemidxError as error:
        if isinstance(error, SettingsError) and not target.agreed and own_question(host, target):
            return Installation(host, target.project, "skipped", notes=(str(error),))
        return Installation(host, target.project, "failed", notes=(str(error),))
    if not paths:
        return Installation(host, target.project, "current", notes=notes)
    return Installation(host, target.project, "update" if was_installed else "install", paths, notes)


def own_question(host: str, target: Target) -> str | None:
    """Return what the host's installer has to ask first, such as whether to take over from a plugin."""
    with suppress(MemidxError):  # installing reports it
        return installer_of(host).question(target)
    return None


def lacks_permission(host: str, target: Target) -> bool:
    """Tell whether the host would ask before using memidx's tools, and an edit of its settings ends that."""
    with suppress(MemidxError):  # installing reports it
        return _preview(host, target) != _preview(host, target._replace(allow_tools=True))
    return False


def _preview(host: str, target: Target) -> list[Change]:
    return changes.install(host, installer_of(host).edits(target), target, dry_run=True)


def _is_installed(host: str, target: Target) -> bool:
    """Tell whether the host's files hold a part of memidx's; if one is broken, whether they ever got one."""
    try:
        return bool(changes.uninstall(host, installer_of(host).edits(target), target, dry_run=True))
    except MemidxError:
        return any(receipt.belongs_to(host, target.project) for receipt in read_receipts(target.home))


def _left_to_do(host: str, target: Target, is_changed: bool) -> tuple[str, ...]:
    """Return what keeps the installation from working and, after a change, the host's own advice."""
    installer = installer_of(host)
    obstacles = installer.obstacles(target)
    advice = installer.notes(target) if is_changed else []
    if is_changed and installer.approval == "in_host":
        advice = [*advice, t("setup.allow_in_host")]
    # The advice to start a new session is the same for all hosts, so it is given once, at the end.
    common = {t("install.restart")}
    unexplained = [f"{x.message} {x.fix}" for x in obstacles if x.fix not in advice]
    return (*unexplained, *(note for note in advice if note not in common))

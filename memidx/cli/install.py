"""`install` and `uninstall`. They open no `Memory`: a wrong setting must not prevent an uninstall."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import click

from memidx.cli.output import Output, print_to_stderr
from memidx.errors import MemidxError
from memidx.hosts.install import changes, cleanup
from memidx.hosts.install.changes import Change
from memidx.hosts.install.installer import Target
from memidx.hosts.install.targets import all_targets, target_of
from memidx.hosts.registry import HOSTS, installer_of
from memidx.store.home import Home
from memidx.texts import t

_project_option = click.option("--project", "in_project", is_flag=True, help=t("install.project_option"))
_dry_run_option = click.option("--dry-run", is_flag=True, help=t("install.dry_run_option"))
_json_option = click.option("--json", "as_json", is_flag=True, help=t("cli.json"))


class _FileReport(NamedTuple):
    """What happened to one file, as `--json` prints it."""

    host: str
    path: str
    action: str
    diff: str


@click.command(help=t("install.install", hosts=", ".join(HOSTS)))
@click.argument("host", type=click.Choice(HOSTS), metavar="HOST")
@_project_option
@_dry_run_option
@click.option("--switch/--no-switch", "--yes", "agreed", default=None, help=t("install.switch_option"))
@click.option("--allow-tools", is_flag=True, help=t("install.allow_tools_option"))
@_json_option
def install(
    host: str, in_project: bool, dry_run: bool, agreed: bool | None, allow_tools: bool, as_json: bool
) -> None:
    installer, target = installer_of(host), target_of(host, Home().path, in_project)
    if agreed is None and sys.stdin.isatty() and (question := installer.question(target)):
        agreed = click.confirm(question, err=True)
    target = target._replace(agreed=bool(agreed), allow_tools=allow_tools)
    notes = installer.notes(target)
    if allow_tools:
        notes = [t(f"install.approval_{installer.approval}", host=host), *notes]
    done = _file_reports(host, changes.install(host, installer.edits(target), target, dry_run))
    if all(file.action == "unchanged" for file in done):
        notes = [t("install.up_to_date", host=host), *notes]
    _show_outcome(done, notes, dry_run, as_json)


@click.command(help=t("install.uninstall"))
@click.argument("host", type=click.Choice(HOSTS), metavar="[HOST]", required=False)
@_project_option
@click.option("--all", "everywhere", is_flag=True, help=t("install.all_option"))
@_dry_run_option
@_json_option
def uninstall(host: str | None, in_project: bool, everywhere: bool, dry_run: bool, as_json: bool) -> None:
    if everywhere == bool(host) or (everywhere and in_project):
        raise click.UsageError(t("install.host_or_all"))
    if host is None:
        _uninstall_all(Home(), dry_run, as_json)
    else:
        target = target_of(host, Home().path, in_project)
        done = _uninstall_host(host, target, dry_run)
        nothing = t("install.not_in_project" if target.project else "install.not_installed", host=host)
        _show_outcome(done, [] if done else [nothing], dry_run, as_json)


def _uninstall_host(host: str, target: Target, dry_run: bool) -> list[_FileReport]:
    return _file_reports(host, changes.uninstall(host, installer_of(host).edits(target), target, dry_run))


def _uninstall_all(home: Home, dry_run: bool, as_json: bool) -> None:
    """Remove every installation and the disposable state, and say what is kept. Exit with 1 if any fails."""
    done, failed = [], False
    for host, target in all_targets(home.path):
        try:
            done += _uninstall_host(host, target, dry_run)
        except MemidxError as error:  # one broken file must not keep the other hosts wired in
            print_to_stderr(t("cli.error", message=error))
            failed = True
    if not dry_run:
        done += [
            _FileReport("memidx", path, "removed", "") for path in cleanup.remove_disposable_folders(home)
        ]
    notes = []
    with suppress(MemidxError):  # a wrong setting hides only where the memories are
        kept = [t(f"install.kept_{x.kind}", path=x.path) for x in cleanup.remaining_data(home)]
        listed = ["\n  ".join([t("install.kept"), *kept]), t("install.wipe")]
        notes = listed if kept else [t("install.nothing_kept")]
    _show_outcome(done, notes, dry_run, as_json)
    if failed:
        sys.exit(1)


def _file_reports(host: str, made: Sequence[Change]) -> list[_FileReport]:
    return [_FileReport(host, change.path, change.action, change.diff()) for change in made]


def _show_outcome(done: Sequence[_FileReport], notes: Sequence[str], dry_run: bool, as_json: bool) -> None:
    """Print what was done to each file, or in a dry run the diffs, and then the notes."""

    def readable() -> str:
        if dry_run:
            lines = [*(file.diff for file in done if file.diff), t("install.dry_run"), *notes]
        else:
            lines = [*(t(f"install.{file.action}", path=file.path) for file in done), *notes]
        return output.mask("\n".join(lines))

    output = Output(as_json, raw=False, scan=True)
    output.show({"dry_run": dry_run, "files": done, "notes": notes}, readable)

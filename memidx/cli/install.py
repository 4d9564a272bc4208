"""`install` and `uninstall`. They open no `Memory`: a wrong setting must not keep anyone from leaving."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import click

from memidx.cli.output import Output, complain
from memidx.errors import MemidxError
from memidx.hosts.install import applying, leaving
from memidx.hosts.install.applying import Change
from memidx.hosts.install.parts import Target
from memidx.hosts.install.registry import HOSTS, all_targets, installer_of, target_of
from memidx.store.home import Home
from memidx.texts import t

_project = click.option("--project", "in_project", is_flag=True, help=t("install.project_option"))
_dry_run = click.option("--dry-run", is_flag=True, help=t("install.dry_run_option"))
_json = click.option("--json", "as_json", is_flag=True, help=t("cli.json"))


class _File(NamedTuple):
    host: str
    path: str
    action: str
    diff: str


@click.command(help=t("install.install", hosts=", ".join(HOSTS)))
@click.argument("host", type=click.Choice(HOSTS), metavar="HOST")
@_project
@_dry_run
@click.option("--switch/--no-switch", "--yes", "agreed", default=None, help=t("install.switch_option"))
@_json
def install(host: str, in_project: bool, dry_run: bool, agreed: bool | None, as_json: bool) -> None:
    installer, target = installer_of(host), target_of(host, Home().path, in_project)
    if agreed is None and sys.stdin.isatty() and (question := installer.offer(target)):
        agreed = click.confirm(question, err=True)
    target = target._replace(agreed=bool(agreed))
    notes = installer.notes(target)
    done = _files(host, applying.install(host, installer.edits(target), target, dry_run))
    if all(file.action == "unchanged" for file in done):
        notes = [t("install.up_to_date", host=host), *notes]
    _report(done, notes, dry_run, as_json)


@click.command(help=t("install.uninstall"))
@click.argument("host", type=click.Choice(HOSTS), metavar="[HOST]", required=False)
@_project
@click.option("--all", "everywhere", is_flag=True, help=t("install.all_option"))
@_dry_run
@_json
def uninstall(host: str | None, in_project: bool, everywhere: bool, dry_run: bool, as_json: bool) -> None:
    if everywhere == bool(host) or (everywhere and in_project):
        raise click.UsageError(t("install.host_or_all"))
    if host is None:
        _uninstall_all(Home(), dry_run, as_json)
    else:
        target = target_of(host, Home().path, in_project)
        done = _uninstall(host, target, dry_run)
        nothing = t("install.not_in_project" if target.project else "install.not_installed", host=host)
        _report(done, [] if done else [nothing], dry_run, as_json)


def _uninstall(host: str, target: Target, dry_run: bool) -> list[_File]:
    return _files(host, applying.uninstall(host, installer_of(host).edits(target), target, dry_run))


def _uninstall_all(home: Home, dry_run: bool, as_json: bool) -> None:
    done, failed = [], False
    for host, target in all_targets(home.path):
        try:
            done += _uninstall(host, target, dry_run)
        except MemidxError as error:  # one broken file must not keep the other hosts wired in
            complain(t("cli.error", message=error))
            failed = True
    if not dry_run:
        done += [_File("memidx", path, "removed", "") for path in leaving.remove_disposable(home)]
    notes = []
    with suppress(MemidxError):  # a wrong setting hides only where the memories are
        kept = [path for path in leaving.kept_places(home) if os.path.exists(path)]
        notes = ["\n  ".join([t("install.kept"), *kept]) if kept else t("install.nothing_kept")]
    _report(done, notes, dry_run, as_json)
    if failed:
        sys.exit(1)


def _files(host: str, changes: Sequence[Change]) -> list[_File]:
    return [_File(host, change.path, change.action, change.diff()) for change in changes]


def _report(done: Sequence[_File], notes: Sequence[str], dry_run: bool, as_json: bool) -> None:
    def readable() -> str:
        if dry_run:
            lines = [*(file.diff for file in done if file.diff), t("install.dry_run"), *notes]
        else:
            lines = [*(t(f"install.{file.action}", path=file.path) for file in done), *notes]
        return output.mask("\n".join(lines))

    output = Output(as_json, raw=False, scan=True)
    output.show({"dry_run": dry_run, "files": done, "notes": notes}, readable)

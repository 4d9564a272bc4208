"""The `projects` commands, which manage the list of known projects."""

import os

import click

from memidx.api import Memory
from memidx.cli.options import with_memory
from memidx.cli.output import Output
from memidx.store.projects import Project
from memidx.texts import t

_paths_argument = click.argument("paths", nargs=-1, type=click.Path(file_okay=False))
_share_option = click.option("--share", is_flag=True, help=t("projects.share_option"))


@click.group(help=t("projects.help"), invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help=t("cli.json"))
@click.pass_context
def projects(context: click.Context, as_json: bool) -> None:
    if context.invoked_subcommand is None:
        context.invoke(list_projects, as_json=as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


@projects.command("list", help=t("projects.list"))
@with_memory
def list_projects(memory: Memory, output: Output) -> None:
    known = memory.projects()
    rows = [project._asdict() | {"missing": not os.path.isdir(project.path)} for project in known]
    marks = ("shared", "ignored", "worktree_of", "missing")
    lines = (
        "  ".join([str(row["path"]), *(f"[{t(f'projects.{x}')}]" for x in marks if row[x])]) for row in rows
    )
    output.show(rows, lambda: "\n".join(map(output.mask, lines)))
    if not known:
        output.hint(t("projects.none_known"))


@projects.command(help=t("projects.add"))
@_paths_argument
@_share_option
@with_memory
def add(memory: Memory, output: Output, paths: tuple[str, ...], share: bool) -> None:
    _print_changed(output, "added", memory.projects_add(*paths, share=share))


@projects.command(help=t("projects.scan"))
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False))
@_share_option
@with_memory
def scan(memory: Memory, output: Output, directory: str, share: bool) -> None:
    _print_changed(output, "found", memory.projects_scan(directory, share=share))


@projects.command(help=t("projects.share"))
@_paths_argument
@with_memory
def share(memory: Memory, output: Output, paths: tuple[str, ...]) -> None:
    _print_changed(output, "now_shared", memory.projects_share(*paths))


@projects.command(help=t("projects.unshare"))
@_paths_argument
@with_memory
def unshare(memory: Memory, output: Output, paths: tuple[str, ...]) -> None:
    _print_changed(output, "now_private", memory.projects_unshare(*paths))


@projects.command(help=t("projects.ignore"))
@_paths_argument
@with_memory
def ignore(memory: Memory, output: Output, paths: tuple[str, ...]) -> None:
    _print_changed(output, "now_ignored", memory.projects_ignore(*paths))


@projects.command(help=t("projects.move"))
@click.argument("old", type=click.Path(file_okay=False))
@click.argument("new", type=click.Path(file_okay=False))
@with_memory
def move(memory: Memory, output: Output, old: str, new: str) -> None:
    _print_changed(output, "moved", memory.projects_move(old, new))


@projects.command(help=t("projects.remove"))
@click.argument("paths", nargs=-1, required=True, type=click.Path(file_okay=False))
@click.option("--wipe", is_flag=True, help=t("projects.wipe"))
@with_memory
def remove(memory: Memory, output: Output, paths: tuple[str, ...], wipe: bool) -> None:
    named = memory.projects_remove(*paths, wipe=wipe)
    _print_changed(output, "wiped" if wipe and any(x.ignored for x in named) else "removed", named)


@projects.command(help=t("projects.prune"))
@with_memory
def prune(memory: Memory, output: Output) -> None:
    _print_changed(output, "removed", memory.projects_prune())


def _print_changed(output: Output, verb: str, changed: list[Project]) -> None:
    """Say which projects were changed, in the words of the text `projects.<verb>`."""
    what = changed[0].path if len(changed) == 1 else t("projects.count", count=f"{len(changed):,}")
    output.show(changed, lambda: t(f"projects.{verb}", what=output.mask(what)))

"""The commands that change one fact: `save`, `edit`, `delete`, `archive` and `restore`."""

import glob
import os
from pathlib import Path
from typing import Any, get_args

import click

from memidx.api import Memory
from memidx.cli.options import DASHES_ARE_TEXT, entry_id_argument, text_or_stdin, with_memory
from memidx.cli.output import Output
from memidx.texts import t
from memidx.types import Mode, Scope

_file_option = click.option("--file", "files", multiple=True, metavar="PATH", help=t("commands.file"))


def _from_project_root(memory: Memory, paths: tuple[str, ...]) -> list[str]:
    """Return the paths; one that is found from the working directory is given from the project's root."""
    root = memory.project
    if root is None or not Path.cwd().is_relative_to(root):
        return list(paths)
    here = Path.cwd().relative_to(root)
    return [str(here / path) if os.path.exists(path) or glob.glob(path) else path for path in paths]


@click.command(help=t("commands.save"), context_settings=DASHES_ARE_TEXT)
@click.argument("topic")
@click.argument("content")
@click.option("--mode", type=click.Choice(get_args(Mode)), help=t("commands.save_mode"))
@click.option("--id", help=t("commands.save_id"))
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("commands.save_scope"))
@click.option("--section", help=t("commands.section"))
@click.option("--area", help=t("commands.area"))
@_file_option
@click.option("--reason", help=t("commands.reason"))
@with_memory
def save(memory: Memory, output: Output, topic: str, content: str, mode: Mode | None, **options: Any) -> None:
    if topic.startswith("--"):
        raise click.NoSuchOption(topic)
    if mode is None:
        mode = "update" if options["id"] else "new"
    options["files"] = _from_project_root(memory, options["files"])
    output.result(memory.save(topic, text_or_stdin(content), mode, **options))


@click.command(help=t("commands.edit"))
@entry_id_argument
@click.option("--content", help=t("commands.edit_content"))
@click.option("--topic", help=t("commands.edit_topic"))
@click.option("--section", help=t("commands.section"))
@click.option("--area", help=t("commands.area"))
@_file_option
@with_memory
def edit(memory: Memory, output: Output, content: str | None, **options: Any) -> None:
    options["files"] = _from_project_root(memory, options["files"]) or None
    if content is None and all(options[name] is None for name in ("topic", "section", "area", "files")):
        raise click.UsageError(t("commands.edit_what"))
    output.result(memory.edit(content=content and text_or_stdin(content), **options))


@click.command(help=t("commands.delete"))
@entry_id_argument
@click.option("--reason", help=t("commands.reason"))
@with_memory
def delete(memory: Memory, output: Output, **options: Any) -> None:
    output.result(memory.delete(**options))


@click.command(help=t("commands.archive"))
@entry_id_argument
@click.option("--obsolete", is_flag=True, help=t("commands.archive_obsolete"))
@click.option("--reason", help=t("commands.reason"))
@with_memory
def archive(memory: Memory, output: Output, **options: Any) -> None:
    output.result(memory.archive(**options))


@click.command(help=t("commands.restore"))
@entry_id_argument
@with_memory
def restore(memory: Memory, output: Output, **options: Any) -> None:
    output.result(memory.restore(**options))

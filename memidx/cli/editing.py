"""`edit`, `delete`, `archive` and `restore`."""

from typing import Any

import click

from memidx.api import Memory
from memidx.cli.common import entry_id, text_argument, with_memory
from memidx.cli.output import Output
from memidx.texts import t


@click.command(help=t("commands.edit"))
@entry_id
@click.option("--content", help=t("commands.edit_content"))
@click.option("--topic", help=t("commands.edit_topic"))
@click.option("--section", help=t("commands.section"))
@click.option("--area", help=t("commands.area"))
@with_memory
def edit(memory: Memory, output: Output, content: str | None, **options: Any) -> None:
    if content is None and all(options[name] is None for name in ("topic", "section", "area")):
        raise click.UsageError(t("commands.edit_what"))
    output.result(memory.edit(content=content and text_argument(content), **options))


@click.command(help=t("commands.delete"))
@entry_id
@click.option("--reason", help=t("commands.reason"))
@with_memory
def delete(memory: Memory, output: Output, **options: Any) -> None:
    output.result(memory.delete(**options))


@click.command(help=t("commands.archive"))
@entry_id
@click.option("--obsolete", is_flag=True, help=t("commands.archive_obsolete"))
@click.option("--reason", help=t("commands.reason"))
@with_memory
def archive(memory: Memory, output: Output, **options: Any) -> None:
    output.result(memory.archive(**options))


@click.command(help=t("commands.restore"))
@entry_id
@with_memory
def restore(memory: Memory, output: Output, **options: Any) -> None:
    output.result(memory.restore(**options))

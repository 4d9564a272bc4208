"""`save`."""

from typing import Any, get_args

import click

from memidx.api import Memory
from memidx.cli.common import DASHES_ARE_TEXT, text_argument, with_memory
from memidx.cli.output import Output
from memidx.texts import t
from memidx.types import Mode, Scope


@click.command(help=t("commands.save"), context_settings=DASHES_ARE_TEXT)
@click.argument("topic")
@click.argument("content")
@click.option("--mode", type=click.Choice(get_args(Mode)), help=t("commands.save_mode"))
@click.option("--id", help=t("commands.save_id"))
@click.option("--scope", type=click.Choice(get_args(Scope)), default="project", help=t("commands.save_scope"))
@click.option("--section", help=t("commands.section"))
@click.option("--area", help=t("commands.area"))
@click.option("--reason", help=t("commands.reason"))
@with_memory
def save(memory: Memory, output: Output, topic: str, content: str, mode: Mode | None, **options: Any) -> None:
    if topic.startswith("--"):
        raise click.NoSuchOption(topic)
    output.result(
        memory.save(topic, text_argument(content), mode or ("update" if options["id"] else "new"), **options)
    )

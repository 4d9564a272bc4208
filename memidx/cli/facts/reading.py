"""The commands that look facts up: `find`, `list` and `read`."""

from typing import Any

import click

from memidx.api import Memory
from memidx.cli.facts.fast_find import find_and_print
from memidx.cli.facts.layout import format_entries
from memidx.cli.options import DASHES_ARE_TEXT, join_query, read_scope_options, with_memory
from memidx.cli.output import Output, print_to_stderr
from memidx.texts import t


@click.command(help=t("commands.find"), context_settings=DASHES_ARE_TEXT)
@click.argument("keywords", nargs=-1)
@click.option("--topic", help=t("commands.topic"))
@click.option("--limit", type=click.IntRange(1), default=10, help=t("commands.limit"))
@click.option("--obsolete", is_flag=True, help=t("commands.find_obsolete"))
@read_scope_options
@with_memory
def find(memory: Memory, output: Output, keywords: tuple[str, ...], **options: Any) -> None:
    find_and_print(memory, output, join_query(keywords), **options)


@click.command("list", help=t("commands.list"))
@click.option("--topic", help=t("commands.topic"))
@click.option("--archived", is_flag=True, help=t("commands.list_archived"))
@read_scope_options
@with_memory
def list_entries(memory: Memory, output: Output, **options: Any) -> None:
    memory.refresh_marks(options["scope"])
    entries = memory.list(**options)
    output.show(entries, lambda: format_entries(entries, output.mask))
    if not entries:
        output.hint(t("commands.no_entries"))


@click.command(help=t("commands.read"))
@click.option("--topic", help=t("commands.topic"))
@click.option("--keywords", help=t("commands.read_keywords"))
@read_scope_options
@with_memory
def read(memory: Memory, output: Output, **options: Any) -> None:
    memory.refresh_marks(options["scope"])
    text = memory.read(**options)
    output.mask = str  # it is masked already, and its own tags must stay
    output.show({"text": text}, lambda: text)
    if memory.ignored:
        print_to_stderr(t("commands.read_ignored"))

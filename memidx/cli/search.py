"""`search`."""

from typing import Any, get_args

import click

from memidx.cli.common import DASHES_ARE_TEXT, read_scope, with_memory
from memidx.cli.entries import hit_lines
from memidx.cli.output import Output, complain
from memidx.memory import Memory
from memidx.texts import t
from memidx.types import Kind


@click.command(help=t("search.help"), context_settings=DASHES_ARE_TEXT)
@click.argument("question", nargs=-1)
@click.option("--kind", type=click.Choice(get_args(Kind)), help=t("search.kind"))
@click.option("--limit", type=click.IntRange(1), default=10, help=t("commands.limit"))
@read_scope
@with_memory
def search(memory: Memory, output: Output, question: tuple[str, ...], **options: Any) -> None:
    query = " ".join(question)
    hits = memory.search(query, **options)
    output.show(hits, lambda: hit_lines(hits, output.mask))
    if not hits and not output.as_json:
        complain(t("commands.no_match" if query.strip() else "search.no_question"))

"""`search`."""

from typing import Any, get_args

import click

from memidx.api import Memory
from memidx.cli.common import DASHES_ARE_TEXT, query_of, read_scope, with_memory
from memidx.cli.entries import Mask, highlighted, hit_lines, short_path
from memidx.cli.output import Output, style
from memidx.core.keywords import Keywords
from memidx.texts import t
from memidx.types import Hit, Kind


@click.command(help=t("search.help"), context_settings=DASHES_ARE_TEXT)
@click.argument("question", nargs=-1)
@click.option("--kind", type=click.Choice(get_args(Kind)), help=t("search.kind"))
@click.option("--limit", type=click.IntRange(1), default=10, help=t("commands.limit"))
@read_scope
@with_memory
def search(memory: Memory, output: Output, question: tuple[str, ...], **options: Any) -> None:
    query = query_of(question)
    hits = memory.search(query, **options)
    output.show(hits, lambda: _lines(hits, output.mask, query))
    if not hits:
        output.hint(t("search.no_match" if query.strip() else "search.no_question"))


def _lines(hits: list[Hit], mask: Mask, query: str) -> str:
    """A fact is shown whole, as by `find`; of a page or a turn, the part that matched."""
    from memidx.index.search.terms import question_terms

    stems = Keywords(tuple(term.text for term in question_terms(query) if len(term.text) > 1), ())
    return "\n".join(
        _excerpt(hit, mask, stems) if hit.kind in ("page", "turn") else hit_lines([hit], mask, stems)
        for hit in hits
    )


def _excerpt(hit: Hit, mask: Mask, stems: Keywords) -> str:
    heading = [
        style(f"[{t(f'search.{hit.kind}')}]", fg="magenta"),
        hit.topic and highlighted(mask(hit.topic), stems, fg="cyan"),
        hit.at and style(mask(hit.at[:10]), dim=True),
    ]
    where = style(mask(f"{short_path(hit.path)}:{hit.line}"), dim=True)
    return f"{' '.join(filter(None, heading))}  {where}\n    {highlighted(mask(hit.snippet or ''), stems)}"

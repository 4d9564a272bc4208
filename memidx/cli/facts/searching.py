"""The `search` command, which ranks facts, pages and turns by relevance."""

import os
from typing import Any, get_args

import click

from memidx.api import Memory
from memidx.cli.facts.layout import format_hits, highlight
from memidx.cli.options import DASHES_ARE_TEXT, join_query, read_scope_options, with_memory
from memidx.cli.output import Mask, Output, short_path, style
from memidx.core.journal.display import local_time
from memidx.core.keywords import Keywords
from memidx.texts import t
from memidx.types import Hit, Host, Kind


@click.command(help=t("search.help"), context_settings=DASHES_ARE_TEXT)
@click.argument("question", nargs=-1)
@click.option("--kind", type=click.Choice(get_args(Kind)), help=t("search.kind"))
@click.option("--limit", type=click.IntRange(1), default=10, help=t("commands.limit"))
@click.option("--offset", type=click.IntRange(0), default=0, help=t("recall.offset_help"))
@click.option("--since", metavar="TIME", help=t("recall.since_help"))
@click.option("--until", metavar="TIME", help=t("recall.until_help"))
@click.option("--host", type=click.Choice(get_args(Host)), help=t("recall.host_help"))
@click.option("--file", metavar="PATH", help=t("recall.file_help"))
@read_scope_options
@with_memory
def search(memory: Memory, output: Output, question: tuple[str, ...], **options: Any) -> None:
    query = join_query(question)
    memory.refresh_marks(options["scope"])
    if (file := options["file"]) and os.path.exists(file):  # else it is from the project's root
        options["file"] = os.path.abspath(file)
    hits = memory.search(query, **options)
    output.show(hits, lambda: _format_results(hits, output.mask, query))
    if not hits:
        is_asked = query.strip() or any(options[name] for name in ("since", "until", "host", "file"))
        output.hint(t("search.no_match" if is_asked else "search.no_question"))


def _format_results(hits: list[Hit], mask: Mask, query: str) -> str:
    """Lay out the hits: a fact whole, as `find` does, and of a page or a turn the part that matched."""
    from memidx.index.search.terms import question_terms  # slow to import; `--json` and `--help` skip it

    stems = Keywords(tuple(term.text for term in question_terms(query) if len(term.text) > 1), ())
    return "\n".join(
        _format_excerpt(hit, mask, stems)
        if hit.kind in ("page", "turn", "note")
        else format_hits([hit], mask, stems)
        for hit in hits
    )


def _format_excerpt(hit: Hit, mask: Mask, stems: Keywords) -> str:
    label = t("notes.label", host=hit.section) if hit.kind == "note" else t(f"search.{hit.kind}")
    heading = [
        style(f"[{label}]", fg="magenta"),
        hit.topic and highlight(mask(hit.topic), stems, fg="cyan"),
        hit.at
        and style(mask(local_time(hit.at, "%Y-%m-%d") if hit.kind == "turn" else hit.at[:10]), dim=True),
    ]
    where = style(mask(f"{short_path(hit.path)}:{hit.line}"), dim=True)
    return f"{' '.join(filter(None, heading))}  {where}\n    {highlight(mask(hit.snippet or ''), stems)}"

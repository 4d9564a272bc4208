"""The `conflicts` and `resolve` commands, which show and settle contradicting facts."""

import sys
from typing import get_args

import click

from memidx.api import Memory
from memidx.cli.options import entry_id_argument, read_scope_options, with_memory
from memidx.cli.output import Mask, Output, short_path
from memidx.core.highlighting import Parts, split_differences
from memidx.core.rendering import masked_content
from memidx.texts import t
from memidx.types import Conflict, Entry, ReadScope, Resolution, Scope


@click.command(help=t("commands.conflicts"))
@read_scope_options
@with_memory
def conflicts(memory: Memory, output: Output, scope: ReadScope) -> None:
    found = memory.conflicts(scope)
    output.show(found, lambda: "\n\n".join(_side_by_side(conflict, output.mask) for conflict in found))
    output.hint(t("commands.how_to_resolve" if found else "commands.no_conflicts"))


@click.command(help=t("commands.resolve"))
@entry_id_argument
@click.argument("action", type=click.Choice(get_args(Resolution)))
@click.option("--yes", is_flag=True, help=t("commands.resolve_yes"))
@with_memory
def resolve(
    memory: Memory, output: Output, id: str, action: Resolution, scope: Scope | None, yes: bool
) -> None:
    matching = [
        x for x in memory.conflicts(scope or "both") if id.lower() in (x.pending.handle, x.pending.id)
    ]
    seen = matching[0] if len(matching) == 1 else None
    if seen and seen.others and action in ("keep-a", "keep-b") and not output.as_json:
        click.echo(_side_by_side(seen, output.mask), err=True)
        if not yes and sys.stdin.isatty():
            side = "A" if action == "keep-a" else "B"
            click.confirm(t("commands.resolve_confirm", side=side), abort=True, err=True)
    output.result(memory.resolve(id, action, scope=scope, seen=seen))


def _side_by_side(conflict: Conflict, mask: Mask) -> str:
    """Draw a conflict as a table of sides A and B, with any further entries listed below it."""
    # rich is slow to import, and needed only when there is a conflict to draw.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def shown(entry: Entry) -> str:
        return masked_content(entry.topic, entry.content, mask)

    a, b = conflict.a, conflict.b
    console = Console()
    title = f"{conflict.pending.handle}  {conflict.topic or ''}  {short_path(a.path)}"
    table = Table(title=Text(mask(title), "bold"), title_justify="left", box=box.ROUNDED, expand=True)
    if conflict.others:
        texts = split_differences(shown(a), shown(b))
        for letter, entry in (("A", a), ("B", b)):
            table.add_column(Text(mask(_side_label(letter, entry))), ratio=1, overflow="fold")
        in_colour = console.is_terminal and not console.no_color
        table.add_row(*(Text.assemble(*_mark_differences(parts, in_colour)) for parts in texts))
    else:
        table.add_column(Text(mask(_side_label("B", b))), overflow="fold")
        table.add_row(Text(shown(b)))
    with console.capture() as captured:
        console.print(table)
    between = [entry for entry in (*conflict.others, conflict.pending) if entry not in (a, b)]
    notes = [f"{mask(_side_label('+', entry))}: {shown(entry)}" for entry in between]
    if not conflict.others:
        notes.append(t("commands.other_side_gone", id=mask(b.handle)))
    return "\n".join([captured.get().rstrip(), *notes])


def _side_label(letter: str, entry: Entry) -> str:
    return " · ".join(
        filter(None, (letter, entry.handle, entry.at, t("cli.pending" if entry.pending else "cli.in_use")))
    )


def _mark_differences(parts: Parts, in_colour: bool) -> list[str | tuple[str, str]]:
    """Return the parts for rich's `Text.assemble`, the differing ones in red or between «»."""
    shape = "{}" if in_colour else "«{}»"
    return [(shape.format(part), "bold red") if differs and part.strip() else part for part, differs in parts]

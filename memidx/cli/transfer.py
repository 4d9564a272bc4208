"""The `import` and `export` commands."""

import os
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import get_args

import click

from memidx.api import Memory
from memidx.cli.import_conversations import import_conversations, wants_conversations
from memidx.cli.options import read_scope_options, with_memory
from memidx.cli.output import Mask, Output, print_to_stderr, style
from memidx.core.text import BOM
from memidx.errors import InputError
from memidx.features.transfer.exporting import Format
from memidx.features.transfer.pieces import Action, Imported, Placement
from memidx.store import files
from memidx.texts import t
from memidx.types import ReadScope, Scope

_SHOWN_CHARS = 70
_COLOURS = {
    "rejected": "red",
    "conflicted": "magenta",
    "archived": "yellow",
    "created": "green",
    "page": "cyan",
}
_FORMAT_BY_EXTENSION: dict[str, Format] = {".csv": "csv", ".md": "markdown", ".markdown": "markdown"}


@click.command("import", help=t("transfer.import"))
@click.argument("path", type=click.Path(readable=False), required=False)
@click.option("--conversations", is_flag=True, help=t("talks.conversations_option"))
@click.option("--since", metavar="TIME", help=t("talks.since_option"))
@click.option("--dry-run", is_flag=True, help=t("transfer.dry_run_option"))
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("transfer.scope_option"))
@with_memory
def import_(
    memory: Memory,
    output: Output,
    path: str | None,
    conversations: bool,
    since: str | None,
    dry_run: bool,
    scope: Scope | None,
) -> None:
    if wants_conversations(path, conversations, since, scope) or path is None:
        import_conversations(memory, output, path, since, dry_run)
        return
    done = memory.import_(path, dry_run=dry_run, scope=scope)
    output.show(done, lambda: "\n".join(_import_report(done, output.mask)))
    if "rejected" in done.counts:
        sys.exit(1)


@click.command(help=t("transfer.export"))
@click.option("--format", "form", type=click.Choice(get_args(Format)), help=t("transfer.format_option"))
@click.option("-o", "--output", "path", type=click.Path(dir_okay=False), help=t("transfer.output_option"))
@read_scope_options
@with_memory
def export(memory: Memory, output: Output, form: Format | None, path: str | None, scope: ReadScope) -> None:
    if output.as_json and form not in (None, "jsonl"):
        raise click.UsageError(t("transfer.json_is_jsonl"))
    extension = "" if output.as_json else os.path.splitext(path or "")[1].lower()
    form = form or _FORMAT_BY_EXTENSION.get(extension, "jsonl")
    text = memory.export(form, scope, mask=output.mask)
    if path is None or path == "-":
        click.echo(text.encode(), nl=False)
    elif os.path.exists(path) and not os.path.isfile(path):
        raise InputError(t("transfer.not_a_file", path=path))
    elif os.path.realpath(path) in map(os.path.realpath, _memory_files(memory)):
        raise InputError(t("transfer.onto_memory", path=path))
    else:
        if form == "csv":
            text = BOM + text  # without it, Excel reads the file in the system's own encoding
        files.write_text(path, text)
        print_to_stderr(t("transfer.exported", path=path))


def _import_report(done: Imported, mask: Mask) -> Iterator[str]:
    """Yield a line for each imported part, under its file, and then a summary."""
    for path, parts in groupby(done.parts, lambda part: part.path):
        yield style(mask(path), bold=True)
        yield from (_placement_line(part, mask) for part in parts)
    counts = (t(f"transfer.count_{x}", count=done.counts[x]) for x in get_args(Action) if x in done.counts)
    summary = t("transfer.comma").join(counts) or t("transfer.nothing")
    yield t("transfer.would" if done.dry_run else "transfer.did", summary=summary)
    yield from (t(f"transfer.after_{x}") for x in ("archived", "conflicted") if x in done.counts)
    if done.message:
        yield mask(done.message)


def _placement_line(part: Placement, mask: Mask) -> str:
    content = mask(part.content or "")
    shown = content if len(content) <= _SHOWN_CHARS else f"{content[:_SHOWN_CHARS]}…"
    cells = (
        style(t(f"transfer.as_{part.action}"), fg=_COLOURS.get(part.action)),
        t("transfer.in_user") if part.scope == "user" else None,
        part.id and mask(part.id),
        part.topic and style(mask(part.topic), fg="cyan"),
        shown or mask(part.reason or ""),
        shown and part.reason and style(f"({mask(part.reason)})", dim=True),
    )
    return f"{part.line:>6}  {'  '.join(filter(None, cells))}"


def _memory_files(memory: Memory) -> list[str]:
    """Return the user's and every known project's memory files, which an export must not overwrite."""
    roots = {None, *memory.store.projects(), *(place.root for place in memory.context.places())}
    folders = map(memory.store.folder, roots)
    return [path for folder in folders for path in (folder.memory, folder.archive, folder.journal)]

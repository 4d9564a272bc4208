"""The `page` commands, which save, show, list and remove concept pages."""

import sys
from collections.abc import Sequence
from itertools import groupby
from os.path import dirname
from typing import Any, get_args

import click

from memidx.api import Memory
from memidx.cli.options import DASHES_ARE_TEXT, read_scope_options, text_or_stdin, with_memory
from memidx.cli.output import Mask, Output, short_path, style
from memidx.core.pages.page import DOMAINS, Page
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope


@click.group(help=t("pages.help"))
def page() -> None:
    pass


@page.command(help=t("pages.save"), context_settings=DASHES_ARE_TEXT)
@click.argument("title")
@click.argument("content")
@click.option("--domain", type=click.Choice(DOMAINS), required=True, help=t("pages.domain_option"))
@click.option("--alias", "aliases", multiple=True, help=t("pages.alias_option"))
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("pages.scope_option"))
@with_memory
def save(memory: Memory, output: Output, title: str, content: str, **options: Any) -> None:
    if title.startswith("--"):
        raise click.NoSuchOption(title)
    output.result(memory.page_save(title, text_or_stdin(content), **options))


@page.command(help=t("pages.show"), context_settings=DASHES_ARE_TEXT)
@click.argument("title", nargs=-1, required=True)
@read_scope_options
@with_memory
def show(memory: Memory, output: Output, title: tuple[str, ...], scope: ReadScope) -> None:
    found = memory.page_show(" ".join(title), scope)
    output.show(found, lambda: _format_page(found, output.mask))


@page.command("list", help=t("pages.list"))
@read_scope_options
@with_memory
def list_pages(memory: Memory, output: Output, scope: ReadScope) -> None:
    pages = memory.page_list(scope)
    output.show(pages, lambda: _format_page_list(pages, output.mask))
    if not pages:
        output.hint(t("pages.none"))


@page.command(help=t("pages.delete"))
@click.argument("title")
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("pages.which_scope_option"))
@with_memory
def delete(memory: Memory, output: Output, title: str, scope: Scope | None) -> None:
    output.result(memory.page_delete(title, scope=scope))


@page.command(help=t("pages.forget"))
@click.argument("title")
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("pages.which_scope_option"))
@click.option("--yes", is_flag=True, help=t("history.yes_help"))
@with_memory
def forget(memory: Memory, output: Output, title: str, scope: Scope | None, yes: bool) -> None:
    if not yes:
        if not sys.stdin.isatty():
            output.result(Result("rejected", title, t("pages.needs_yes", title=title)))
        click.confirm(output.mask(t("pages.confirm", title=title)), abort=True, err=True)
    output.result(memory.page_forget(title, scope=scope))


def _format_page(found: Page, mask: Mask) -> str:
    lines = [
        _heading(found, mask),
        style(mask(short_path(found.path)), dim=True),
        "",
        mask(found.content),
    ]
    if found.backlinks:
        lines += ["", style(t("pages.backlinks", titles=mask(", ".join(found.backlinks))), dim=True)]
    return "\n".join(lines)


def _format_page_list(pages: Sequence[Page], mask: Mask) -> str:
    lines = []
    for directory, group in groupby(pages, lambda x: dirname(x.path)):
        lines.append(style(mask(short_path(directory)), bold=True))
        lines += [f"  {_heading(x, mask)}" for x in group]
    return "\n".join(lines)


def _heading(found: Page, mask: Mask) -> str:
    aliases = t("pages.also", aliases=", ".join(found.aliases)) if found.aliases else None
    notes = "  ".join(filter(None, (found.domain, found.status, found.updated, aliases)))
    return f"{style(mask(found.title), fg='cyan')}  {style(mask(notes), dim=True)}".rstrip()

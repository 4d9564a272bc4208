"""`history`, `undo`, `forget` and `verify`."""

import sys
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

import click

from memidx.api import Memory
from memidx.cli.common import entry_id, read_scope, with_memory
from memidx.cli.entries import Mask, short_path
from memidx.cli.output import Output, style
from memidx.core.journal.display import local_time
from memidx.features.history.entry_history import Change
from memidx.features.history.verify import Report
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope

_RECENT = 30


@click.command(help=t("history.help"))
@click.argument("id", required=False)
@click.option("--limit", type=click.IntRange(1), help=t("history.limit_help", count=_RECENT))
@read_scope
@with_memory
def history(memory: Memory, output: Output, id: str | None, limit: int | None, scope: ReadScope) -> None:
    shown = limit or (None if id or output.as_json else _RECENT)
    changes = memory.history(id, scope, shown and shown + 1)
    output.show(changes[:shown], lambda: _timeline(changes[:shown], output.mask, scope == "all"))
    if shown and len(changes) > shown:
        output.hint(t("history.more"))
    if not changes:
        output.hint(t("history.none" if memory.settings.audit_enabled else "history.no_journal"))


@click.command(help=t("history.undo_help"))
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("history.undo_scope_help"))
@click.option("--txn", help=t("history.txn_help"))
@click.option("--redo", is_flag=True, help=t("history.redo_help"))
@with_memory
def undo(memory: Memory, output: Output, scope: Scope | None, txn: str | None, redo: bool) -> None:
    action, id, message, changes = memory.undo(scope, txn=txn, redo=redo)
    if action == "rejected":
        output.result(Result(action, id, message))
    output.show(changes, lambda: f"{output.mask(message)}\n{_timeline(changes, output.mask)}")


@click.command(help=t("history.forget_help"))
@entry_id
@click.option("--yes", is_flag=True, help=t("history.yes_help"))
@with_memory
def forget(memory: Memory, output: Output, id: str, scope: Scope | None, yes: bool) -> None:
    if not yes:
        words = memory.words_of(id, scope=scope)
        if not sys.stdin.isatty():
            output.result(Result("rejected", id, t("history.needs_yes", id=id, words=words)))
        click.confirm(output.mask(t("history.confirm", id=id, words=words)), abort=True, err=True)
    output.result(memory.forget(id, scope=scope))


@click.command(help=t("history.verify_help"))
@click.option("--at", metavar="TIME", help=t("history.at_help"))
@click.option("--accept", is_flag=True, help=t("history.accept_help"))
@read_scope
@with_memory
def verify(memory: Memory, output: Output, at: str | None, accept: bool, scope: ReadScope) -> None:
    if at and accept:
        raise click.UsageError(t("history.accept_now"))
    report = memory.verify(scope, at, accept)
    output.show(report, lambda: _verdict(report, output.mask))
    if not report.ok:
        sys.exit(1)


def _timeline(changes: Sequence[Change], mask: Mask, name_projects: bool = False) -> str:
    """A heading for each operation, and under it each entry's words before and after."""
    lines = []
    for _, group in groupby(changes, lambda change: change.txn or id(change)):
        operation = list(group)
        first = operation[0]
        place = short_path(first.project) if name_projects and first.project else t(f"facts.{first.scope}")
        by = t("history.by_person" if first.by else "history.by_model")
        undoes = first.undoes and t("history.undoes", txn=first.undoes)
        when = local_time(first.at, "%Y-%m-%d %H:%M:%S")
        heading = filter(None, (when, place, by, first.session, first.txn, undoes))
        lines.append(style(mask("  ".join(heading)), dim=True))
        lines += [line for change in operation for line in _change_lines(change, mask)]
    return "\n".join(lines)


def _change_lines(change: Change, mask: Mask) -> list[str]:
    moved = change.was_section is not None and f"{change.was_section} → {change.section}"
    details = (
        change.action,
        change.was_id and t("history.was_id", id=change.was_id),
        change.others and t("history.against", ids=change.others),
        change.keep and t("history.kept", ids=change.keep),
        change.drop and t("history.dropped", ids=change.drop),
        moved,
        change.reason,
        change.forgotten and t("history.blank"),
    )
    parts = [
        style(change.op, bold=True),
        change.id and style(mask(change.id), fg="yellow"),
        change.topic and style(mask(change.topic), fg="cyan"),
        "; ".join(mask(detail) for detail in details if isinstance(detail, str) and detail),
    ]
    lines = ["  " + " ".join(filter(None, parts))]
    if change.was == change.content:
        return lines + ([f"      {mask(change.was)}"] if change.was else [])
    texts = (("-", change.was, "red"), ("+", change.content, "green"))
    return lines + [style(f"    {sign} {mask(text)}", fg=colour) for sign, text, colour in texts if text]


def _verdict(report: Report, mask: Mask) -> str:
    lines = [style(t("history.held_then"), bold=True)] if report.entries else []
    for entry in report.entries:
        state = entry.state != "active" and f"[{t(f'cli.{entry.state}')}]"
        parts = (entry.scope, entry.id, entry.topic, state, entry.content)
        lines.append("  " + "  ".join(mask(part) for part in parts if isinstance(part, str)))
    for path, findings in groupby(report.findings, lambda finding: finding.path):
        lines.append(style(mask(short_path(path)), bold=True))
        lines += [f"  {style(x.kind, fg='red')}  {mask(x.advice)}" for x in findings]
    summary = t(
        "history.clean" if report.ok else "history.findings",
        count=len(report.findings),
        records=report.records,
    )
    return "\n".join([*lines, *map(mask, report.notes), summary])

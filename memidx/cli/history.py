"""The commands that work from the journal: `history`, `undo`, `forget` and `verify`."""

import sys
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

import click

from memidx.api import Memory
from memidx.cli.options import entry_id_argument, read_scope_options, with_memory
from memidx.cli.output import Mask, Output, short_path, style
from memidx.core.journal.display import local_time
from memidx.features.history.entry_history import Change
from memidx.features.history.verify import Report
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope

_DEFAULT_LIMIT = 30
_COMMIT_CHARS = 10


@click.command(help=t("history.help"))
@click.argument("id", required=False)
@click.option("--limit", type=click.IntRange(1), help=t("history.limit_help", count=_DEFAULT_LIMIT))
@read_scope_options
@with_memory
def history(memory: Memory, output: Output, id: str | None, limit: int | None, scope: ReadScope) -> None:
    if limit is None and not id and not output.as_json:
        limit = _DEFAULT_LIMIT
    changes = memory.history(id, scope, limit and limit + 1)  # the extra one shows that there are more
    shown = changes[:limit]
    output.show(shown, lambda: _format_changes(shown, output.mask, name_projects=scope == "all"))
    if len(changes) > len(shown):
        output.hint(t("history.more"))
    if not changes:
        output.hint(t("history.none" if memory.settings.audit_enabled else "history.no_journal"))


@click.command(help=t("history.undo_help"))
@click.option("--scope", type=click.Choice(get_args(Scope)), help=t("history.undo_scope_help"))
@click.option("--txn", help=t("history.txn_help"))
@click.option("--redo", is_flag=True, help=t("history.redo_help"))
@with_memory
def undo(memory: Memory, output: Output, scope: Scope | None, txn: str | None, redo: bool) -> None:
    undone = memory.undo(scope, txn=txn, redo=redo)
    if undone.action == "rejected":
        output.result(Result(undone.action, undone.id, undone.message))
    changes = undone.changes
    output.show(changes, lambda: f"{output.mask(undone.message)}\n{_format_changes(changes, output.mask)}")


@click.command(help=t("history.forget_help"))
@entry_id_argument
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
@read_scope_options
@with_memory
def verify(memory: Memory, output: Output, at: str | None, accept: bool, scope: ReadScope) -> None:
    if at and accept:
        raise click.UsageError(t("history.accept_now"))
    report = memory.verify(scope, at, accept)
    output.show(report, lambda: _format_report(report, output.mask))
    if not report.ok:
        sys.exit(1)


def _format_changes(changes: Sequence[Change], mask: Mask, name_projects: bool = False) -> str:
    """Return a heading for each operation, and under it each entry's text before and after."""
    lines = []
    for _, group in groupby(changes, lambda change: change.txn or change.commit or id(change)):
        operation = list(group)
        first = operation[0]
        place = short_path(first.project) if name_projects and first.project else t(f"facts.{first.scope}")
        by = first.author or t("history.by_person" if first.by else "history.by_model")
        commit = first.commit and t("history.commit", commit=first.commit[:_COMMIT_CHARS])
        undoes = first.undoes and t("history.undoes", txn=first.undoes)
        when = local_time(first.at, "%Y-%m-%d %H:%M:%S")
        heading = filter(None, (when, place, by, first.session, first.txn, commit, undoes))
        lines.append(style(mask("  ".join(heading)), dim=True))
        lines += [line for change in operation for line in _change_lines(change, mask)]
    return "\n".join(lines)


def _change_lines(change: Change, mask: Mask) -> list[str]:
    moved = None if change.was_section is None else f"{change.was_section} → {change.section}"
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
    if change.was and change.was == change.content:
        return [*lines, f"      {mask(change.was)}"]
    return lines + before_and_after_lines(change.was, change.content, mask)


def before_and_after_lines(before: str | None, after: str | None, mask: Mask) -> list[str]:
    """Return the lines that show an entry's words before and after a change, as a diff does."""
    sides = (("-", before, "red"), ("+", after, "green"))
    return [style(f"    {sign} {mask(words)}", fg=colour) for sign, words, colour in sides if words]


def _format_report(report: Report, mask: Mask) -> str:
    """Return what `verify` found: the replayed entries, the findings by file, and a summary."""
    lines = []
    if report.entries:
        lines.append(style(t("history.held_then"), bold=True))
    for entry in report.entries:
        state = None if entry.state == "active" else f"[{t(f'cli.{entry.state}')}]"
        parts = (entry.scope, entry.id, entry.topic, state, entry.content)
        lines.append("  " + "  ".join(mask(part) for part in parts if part is not None))
    for path, findings in groupby(report.findings, lambda finding: finding.path):
        lines.append(style(mask(short_path(path)), bold=True))
        for finding in findings:
            lines.append(f"  {style(finding.kind, fg='red')}  {mask(finding.advice)}")
            lines += before_and_after_lines(finding.before, finding.after, mask)
    summary = t(
        "history.clean" if report.ok else "history.findings",
        count=len(report.findings),
        records=report.records,
    )
    return "\n".join([*lines, *map(mask, report.notes), summary])

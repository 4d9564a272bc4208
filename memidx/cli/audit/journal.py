"""The `audit` commands, which list, count, dismiss and query the journal's records."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, get_args

import click

from memidx.api import Memory
from memidx.cli.audit.charts import bar, on_one_line, project_label, table
from memidx.cli.options import DASHES_ARE_TEXT, Callback, read_scope_options, text_or_stdin, with_memory
from memidx.cli.output import Mask, Output, as_json_data, print_to_stderr, style
from memidx.core.journal.display import before_and_after, local_time
from memidx.core.journal.records import OPS
from memidx.features.audit.timeline import ActorName, Dimension
from memidx.texts import t
from memidx.types import ReadScope

if TYPE_CHECKING:
    from memidx import Count, Run, Table

_BAR_WIDTH = 30
_CHART_ROWS = 40
_FILTERS: dict[str, dict[str, Any]] = {
    "op": {"type": click.Choice(sorted(OPS), case_sensitive=False), "metavar": "OP"},
    "topic": {},
    "actor": {"type": click.Choice(get_args(ActorName), case_sensitive=False)},
    "session": {},
    "id": {},
    "project": {"type": click.Path(file_okay=False), "metavar": "DIR"},
    "since": {"metavar": "TIME"},
    "until": {"metavar": "TIME"},
}


def _scope_options(command: Callback) -> Callback:
    """Add `--scope` and `--all`, covering all projects by default."""
    return read_scope_options(command, default="all", help=t("audit.scope"))


def _filter_options(command: Callback) -> Callback:
    for name, options in reversed(_FILTERS.items()):
        command = click.option(f"--{name}", help=t(f"audit.filter_{name}"), **options)(command)
    return command


def _warn_of_skipped_lines(memory: Memory, scope: ReadScope) -> None:
    if count := memory.audit_skipped(scope):
        print_to_stderr(t("audit.skipped", count=count))


@click.group(help=t("audit.help"))
def audit() -> None:
    pass


@audit.command(help=t("audit.log"))
@_scope_options
@_filter_options
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help=t("audit.limit"))
@click.option("--offset", type=click.IntRange(0), default=0, help=t("audit.offset"))
@with_memory
def log(memory: Memory, output: Output, scope: ReadScope, limit: int, offset: int, **filters: Any) -> None:
    found = memory.audit_log(scope, limit=limit + 1, offset=offset, **filters)
    runs = found[:limit]
    records = [run.fields | {k: v for k, v in run._asdict().items() if k != "fields"} for run in runs]
    output.show(records, lambda: "\n".join(line for run in runs for line in _record_lines(run, output.mask)))
    _warn_of_skipped_lines(memory, scope)
    if len(found) > limit:
        print_to_stderr(t("audit.more", offset=offset + limit))
    elif not found:
        output.hint(t("audit.nothing"))


def _record_lines(run: "Run", mask: Mask) -> Iterator[str]:
    """Yield a journal record's heading, then the entry's text before and after."""

    def styled(text: str | None, **how: Any) -> str | None:
        return text and style(on_one_line(mask(text)), **how)

    parts = [
        styled(run.name, dim=True),
        local_time(run.at),
        style(f"{run.op:<8}", bold=True),
        f"{run.actor:<5}",
        styled(run.id, fg="yellow"),
        styled(run.topic, fg="cyan"),
        styled(run.action or run.fields.get("origOp")),
        styled(run.reason and f"({run.reason})"),
        styled(project_label(run.project), dim=True),
    ]
    yield "  ".join(filter(None, parts))
    was, text = before_and_after(run.op, run.was, run.text)
    if was and was != text:
        yield f"    {styled(f'- {was}', fg='red')}"
    if text:
        yield f"    {styled(text if was == text else f'+ {text}', fg='green')}"


@audit.command(help=t("audit.stats"))
@click.option("--by", type=click.Choice(get_args(Dimension)), default="op", help=t("audit.by"))
@_scope_options
@_filter_options
@click.option("--limit", type=click.IntRange(1), help=t("audit.limit"))
@with_memory
def stats(
    memory: Memory, output: Output, by: Dimension, scope: ReadScope, limit: int | None, **filters: Any
) -> None:
    most = limit
    if limit is None and not output.as_json:
        most = _CHART_ROWS + 1  # the extra row shows that there are more
    counts = memory.audit_stats(by, scope, limit=most, **filters)
    cut = limit is None and len(counts) == most
    if cut:
        counts = counts[1:] if by == "day" else counts[:-1]
    output.show(counts, lambda: _bar_chart(counts, by, output.mask))
    _warn_of_skipped_lines(memory, scope)
    if cut:
        print_to_stderr(t("audit.more_counts", count=_CHART_ROWS))
    elif not counts:
        output.hint(t("audit.nothing"))


def _bar_chart(counts: "list[Count]", by: Dimension, mask: Mask) -> str:
    most = max((row.count for row in counts), default=0)
    lines = []
    for row in counts:
        label = project_label(row.key) if by == "project" else row.key or t("audit.no_key")
        number = f"{row.count:,}".rjust(len(f"{most:,}"))
        lines.append(f"{bar(row.count / most, _BAR_WIDTH, 'cyan')} {number}  {on_one_line(mask(label))}")
    return "\n".join(lines)


@audit.command(help=t("audit.clear"))
@click.argument("record")
@with_memory
def clear(memory: Memory, output: Output, record: str) -> None:
    output.result(memory.audit_clear(record))


@audit.command(help=t("audit.sql"), context_settings=DASHES_ARE_TEXT)
@click.argument("query")
@_scope_options
@click.option("--csv", "as_csv", is_flag=True, help=t("audit.csv"))
@with_memory
def sql(memory: Memory, output: Output, query: str, scope: ReadScope, as_csv: bool) -> None:
    # Imported here, so that the other audit commands start without them.
    from memidx.core.spreadsheet import csv_text
    from memidx.features.audit.recipes import QUERIES

    if as_csv and output.as_json:
        raise click.UsageError(t("audit.csv_or_json"))
    query = QUERIES.get(query) or text_or_stdin(query)
    answer = memory.audit_sql(query, scope, hide_passwords=output.mask is not str)
    _warn_of_skipped_lines(memory, scope)
    if as_csv:
        click.echo(csv_text(as_json_data([answer.columns, *answer.rows], output.mask)).encode(), nl=False)
        return
    objects = [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]
    output.show(objects, lambda: _masked_table(answer, output.mask))
    if not answer.rows:
        output.hint(t("audit.no_rows"))


def _masked_table(answer: "Table", mask: Mask) -> str:
    return table(as_json_data(answer.columns, mask), as_json_data(answer.rows, mask))


@audit.command(help=t("audit.recipes"))
@with_memory
def recipes(memory: Memory, output: Output) -> None:
    found = memory.audit_recipes()
    texts = (f"{style(f'-- {recipe.name}: {recipe.title}', bold=True)}\n{recipe.sql};" for recipe in found)
    output.show(found, lambda: "\n\n".join(texts))


@audit.command(help=t("audit.database"))
@with_memory
def database(memory: Memory, output: Output) -> None:
    path = memory.audit_database()
    output.show(path, lambda: path)

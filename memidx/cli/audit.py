"""`audit`: the timeline, counts, dismissing a record, and SQL."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, get_args

import click

from memidx.api import Memory
from memidx.cli.charts import bar, on_one_line, project_name, table
from memidx.cli.common import DASHES_ARE_TEXT, Callback, read_scope, text_argument, with_memory
from memidx.cli.output import Output, complain, plain, style
from memidx.core.journal.display import before_and_after, local_time
from memidx.core.journal.records import OPS
from memidx.features.audit.timeline import ActorName, Dimension
from memidx.texts import t
from memidx.types import ReadScope

if TYPE_CHECKING:
    from memidx.cli.entries import Mask
    from memidx.index.audit.timeline import Count, Run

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


def _scope(command: Callback) -> Callback:
    return read_scope(command, default="all", help=t("audit.scope"))


def _filters(command: Callback) -> Callback:
    for name, options in reversed(_FILTERS.items()):
        command = click.option(f"--{name}", help=t(f"audit.filter_{name}"), **options)(command)
    return command


def _mention_skipped(memory: Memory, scope: ReadScope) -> None:
    if count := memory.audit_skipped(scope):
        complain(t("audit.skipped", count=count))


@click.group(help=t("audit.help"))
def audit() -> None:
    pass


@audit.command(help=t("audit.log"))
@_scope
@_filters
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help=t("audit.limit"))
@click.option("--offset", type=click.IntRange(0), default=0, help=t("audit.offset"))
@with_memory
def log(memory: Memory, output: Output, scope: ReadScope, limit: int, offset: int, **filters: Any) -> None:
    found = memory.audit_log(scope, limit=limit + 1, offset=offset, **filters)
    runs = found[:limit]
    records = [run.fields | {k: v for k, v in run._asdict().items() if k != "fields"} for run in runs]
    output.show(records, lambda: "\n".join(line for run in runs for line in _run_lines(run, output.mask)))
    _mention_skipped(memory, scope)
    if len(found) > limit:
        complain(t("audit.more", offset=offset + limit))
    elif not found:
        output.hint(t("audit.nothing"))


def _run_lines(run: "Run", mask: "Mask") -> Iterator[str]:
    def shown(text: str | None, **how: Any) -> str | None:
        return text and style(on_one_line(mask(text)), **how)

    parts = [
        shown(run.name, dim=True),
        local_time(run.at),
        style(f"{run.op:<8}", bold=True),
        f"{run.actor:<5}",
        shown(run.id, fg="yellow"),
        shown(run.topic, fg="cyan"),
        shown(run.action or run.fields.get("origOp")),
        shown(run.reason and f"({run.reason})"),
        shown(project_name(run.project), dim=True),
    ]
    yield "  ".join(filter(None, parts))
    was, text = before_and_after(run.op, run.was, run.text)
    if was and was != text:
        yield f"    {shown(f'- {was}', fg='red')}"
    if text:
        yield f"    {shown(text if was == text else f'+ {text}', fg='green')}"


@audit.command(help=t("audit.stats"))
@click.option("--by", type=click.Choice(get_args(Dimension)), default="op", help=t("audit.by"))
@_scope
@_filters
@click.option("--limit", type=click.IntRange(1), help=t("audit.limit"))
@with_memory
def stats(
    memory: Memory, output: Output, by: Dimension, scope: ReadScope, limit: int | None, **filters: Any
) -> None:
    most = limit or (None if output.as_json else _CHART_ROWS + 1)
    counts = memory.audit_stats(by, scope, limit=most, **filters)
    cut = limit is None and len(counts) == most
    if cut:
        counts = counts[1:] if by == "day" else counts[:-1]
    output.show(counts, lambda: _chart(counts, by, output.mask))
    _mention_skipped(memory, scope)
    if cut:
        complain(t("audit.more_counts", count=_CHART_ROWS))
    elif not counts:
        output.hint(t("audit.nothing"))


def _chart(counts: "list[Count]", by: Dimension, mask: "Mask") -> str:
    most = max((count for _, count in counts), default=0)
    lines = []
    for key, count in counts:
        label = project_name(key) if by == "project" else key or t("audit.no_key")
        number = f"{count:,}".rjust(len(f"{most:,}"))
        lines.append(f"{bar(count / most, _BAR_WIDTH, 'cyan')} {number}  {on_one_line(mask(label))}")
    return "\n".join(lines)


@audit.command(help=t("audit.clear"))
@click.argument("record")
@with_memory
def clear(memory: Memory, output: Output, record: str) -> None:
    output.result(memory.audit_clear(record))


@audit.command(help=t("audit.sql"), context_settings=DASHES_ARE_TEXT)
@click.argument("query")
@_scope
@click.option("--csv", "as_csv", is_flag=True, help=t("audit.csv"))
@with_memory
def sql(memory: Memory, output: Output, query: str, scope: ReadScope, as_csv: bool) -> None:
    from memidx.core.spreadsheet import csv_text
    from memidx.features.audit.recipes import QUERIES

    if as_csv and output.as_json:
        raise click.UsageError(t("audit.csv_or_json"))
    columns, rows = answer = memory.audit_sql(QUERIES.get(query) or text_argument(query), scope)
    _mention_skipped(memory, scope)
    if as_csv:
        click.echo(csv_text(plain([columns, *rows], output.mask)).encode(), nl=False)
        return
    objects = [dict(zip(columns, row, strict=True)) for row in rows]
    output.show(objects, lambda: table(*plain(tuple(answer), output.mask)))
    if not rows:
        output.hint(t("audit.no_rows"))


@audit.command(help=t("audit.recipes"))
@with_memory
def recipes(memory: Memory, output: Output) -> None:
    found = memory.audit_recipes()
    texts = (f"{style(f'-- {name}: {title}', bold=True)}\n{query};" for name, title, query in found)
    output.show(found, lambda: "\n\n".join(texts))


@audit.command(help=t("audit.database"))
@with_memory
def database(memory: Memory, output: Output) -> None:
    path = memory.audit_database()
    output.show(path, lambda: path)

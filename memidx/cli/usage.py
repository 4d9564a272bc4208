"""`usage`."""

from collections.abc import Iterator

import click

from memidx.api import Memory
from memidx.cli.charts import bar, on_one_line, project_name
from memidx.cli.common import read_scope, with_memory
from memidx.cli.entries import Mask, short_path
from memidx.cli.output import Output, complain, style
from memidx.index.audit.usage import Usage
from memidx.texts import t
from memidx.types import ReadScope

_WIDTH = 20
_NEARLY_FULL = 0.8
_SUMMED = ("bytes", "entries", "pending", "archived", "runs", "skipped_lines")


@click.command(help=t("audit.usage"))
@read_scope
@click.option("--limit", type=click.IntRange(1), help=t("audit.limit"))
@click.option("--sections", is_flag=True, help=t("audit.usage_sections"))
@with_memory
def usage(memory: Memory, output: Output, scope: ReadScope, limit: int | None, sections: bool) -> None:
    every = memory.usage(scope)  # summing these is quicker than checking all the files again
    found = every[:limit]
    brief = scope == "all" and not sections
    output.show(found, lambda: "\n".join(line for x in found for line in _lines(x, output.mask, brief)))
    if output.as_json:
        return
    sums = {name: sum(getattr(x, name) for x in every) for name in _SUMMED}
    click.echo(t("audit.usage_total", projects=sum(x.scope == "project" for x in every), **sums))
    if sums["skipped_lines"]:
        complain(t("audit.skipped", count=sums["skipped_lines"]))
    if any(x.bytes >= x.limit * _NEARLY_FULL for x in found):
        complain(t("audit.usage_full"))


def _lines(used: Usage, mask: Mask, brief: bool) -> Iterator[str]:
    share = used.bytes / used.limit
    colour = "red" if share >= 1 else "yellow" if share >= _NEARLY_FULL else "green"
    gauge = f"{bar(share, _WIDTH, colour, '·')} {round(share * 100):>4}%"
    if brief:
        name = mask(project_name(used.project))
        yield f"{gauge}  {f'{used.bytes:,}/{used.limit:,}':>15}  {on_one_line(name)}"
        return
    yield style(mask(short_path(used.path)), bold=True)
    yield f"{gauge}  {t('audit.usage_counts', **used._asdict())}"
    for section in used.sections:
        part = section.bytes / used.limit
        name = mask(section.name) if section.name else t("audit.no_section")
        counts = style(t("audit.usage_section", **section._asdict()), dim=True)
        yield f"{bar(part, _WIDTH, 'cyan')} {round(part * 100):>4}%  {name}  {counts}"
    yield ""

"""`usage`."""

from collections.abc import Iterator

import click

from memidx.cli.charts import bar, on_one_line
from memidx.cli.common import read_scope, with_memory
from memidx.cli.entries import Mask, short_path
from memidx.cli.output import Output, complain
from memidx.index.usage import Usage
from memidx.memory import Memory
from memidx.texts import t
from memidx.types import ReadScope

_WIDTH = 20
_NEARLY_FULL = 0.8


@click.command(help=t("audit.usage"))
@read_scope
@click.option("--limit", type=click.IntRange(1), help=t("audit.limit"))
@click.option("--sections", is_flag=True, help=t("audit.usage_sections"))
@with_memory
def usage(memory: Memory, output: Output, scope: ReadScope, limit: int | None, sections: bool) -> None:
    found = memory.usage(scope, limit=limit)
    brief = scope == "all" and not sections
    output.show(found, lambda: "\n".join(line for x in found for line in _lines(x, output.mask, brief)))
    if output.as_json:
        return
    totals = memory.usage_totals(scope)
    click.echo(t("audit.usage_total", **totals._asdict()))
    if totals.skipped_lines:
        complain(t("audit.skipped", count=totals.skipped_lines))
    if any(x.bytes >= x.limit * _NEARLY_FULL for x in found):
        complain(t("audit.usage_full"))


def _lines(used: Usage, mask: Mask, brief: bool) -> Iterator[str]:
    share = used.bytes / used.limit
    colour = "red" if share >= 1 else "yellow" if share >= _NEARLY_FULL else "green"
    gauge = f"{bar(share, _WIDTH, colour, '·')} {int(share * 100):>4}%"
    if brief:
        name = mask(short_path(used.project)) if used.project else t("audit.user_memory")
        yield f"{gauge}  {f'{used.bytes:,}/{used.limit:,}':>15}  {on_one_line(name)}"
        return
    yield click.style(mask(short_path(used.path)), bold=True)
    yield f"{gauge}  {t('audit.usage_counts', **used._asdict())}"
    for section in used.sections:
        part = section.bytes / used.limit
        name = mask(section.name) if section.name else t("audit.no_section")
        counts = click.style(t("audit.usage_section", **section._asdict()), dim=True)
        yield f"{bar(part, _WIDTH, 'cyan')} {int(part * 100):>4}%  {name}  {counts}"
    yield ""

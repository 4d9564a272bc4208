"""The `usage` command, which shows how full each memory is."""

from collections.abc import Iterator

import click

from memidx.api import Memory
from memidx.cli.audit.charts import bar, on_one_line, project_label
from memidx.cli.options import read_scope_options, with_memory
from memidx.cli.output import Mask, Output, print_to_stderr, short_path, style
from memidx.features.review.items import NEARLY_FULL
from memidx.index.audit.usage import Usage
from memidx.texts import t
from memidx.types import ReadScope

_BAR_WIDTH = 20
_SUMMED = ("bytes", "entries", "pending", "archived", "runs", "skipped_lines")


@click.command(help=t("audit.usage"))
@read_scope_options
@click.option("--limit", type=click.IntRange(1), help=t("audit.limit"))
@click.option("--sections", is_flag=True, help=t("audit.usage_sections"))
@with_memory
def usage(memory: Memory, output: Output, scope: ReadScope, limit: int | None, sections: bool) -> None:
    every = memory.usage(scope)  # summing these is quicker than checking all the files again
    found = every[:limit]
    brief = scope == "all" and not sections
    output.show(found, lambda: "\n".join(line for x in found for line in _usage_lines(x, output.mask, brief)))
    if output.as_json:
        return
    sums = {name: sum(getattr(x, name) for x in every) for name in _SUMMED}
    click.echo(t("audit.usage_total", projects=sum(x.scope == "project" for x in every), **sums))
    if sums["skipped_lines"]:
        print_to_stderr(t("audit.skipped", count=sums["skipped_lines"]))
    if any(x.bytes >= x.limit * NEARLY_FULL for x in found):
        print_to_stderr(t("audit.usage_full"))


def _gauge_colour(share: float) -> str:
    if share >= 1:
        return "red"
    return "yellow" if share >= NEARLY_FULL else "green"


def _usage_lines(used: Usage, mask: Mask, brief: bool) -> Iterator[str]:
    """Yield one memory's gauge and, unless `brief`, its path and a bar for each section."""
    share = used.bytes / used.limit
    gauge = f"{bar(share, _BAR_WIDTH, _gauge_colour(share), '·')} {round(share * 100):>4}%"
    if brief:
        name = mask(project_label(used.project))
        yield f"{gauge}  {f'{used.bytes:,}/{used.limit:,}':>15}  {on_one_line(name)}"
        return
    yield style(mask(short_path(used.path)), bold=True)
    yield f"{gauge}  {t('audit.usage_counts', **used._asdict())}"
    for section in used.sections:
        part = section.bytes / used.limit
        name = mask(section.name) if section.name else t("audit.no_section")
        counts = style(t("audit.usage_section", **section._asdict()), dim=True)
        yield f"{bar(part, _BAR_WIDTH, 'cyan')} {round(part * 100):>4}%  {name}  {counts}"
    yield ""

"""The `recover` command."""

from collections.abc import Sequence

import click

from memidx.api import Memory
from memidx.cli.history import before_and_after_lines
from memidx.cli.options import with_memory
from memidx.cli.output import Mask, Output, style
from memidx.core.journal.display import local_time
from memidx.features.recovery.lost import Lost
from memidx.texts import t


@click.command(help=t("recovery.help"))
@click.argument("ids", nargs=-1)
@click.option("--yes", is_flag=True, help=t("recovery.yes_help"))
@click.option("--dismiss", is_flag=True, help=t("recovery.dismiss_help"))
@with_memory
def recover(memory: Memory, output: Output, ids: tuple[str, ...], yes: bool, dismiss: bool) -> None:
    if ids or yes:
        output.result(memory.recover(*ids, dismiss=dismiss))
    elif dismiss:
        raise click.UsageError(t("recovery.dismiss_which"))
    else:
        lost = memory.lost()
        output.show(lost, lambda: _format_lost(lost, output.mask))
        output.hint(t("recovery.how" if lost else "recovery.nothing"))


def _format_lost(lost: Sequence[Lost], mask: Mask) -> str:
    """Return a heading for each change, and under it the entry's text before and after."""
    lines = []
    for change in lost:
        details = (t(f"recovery.{change.kind}"), change.topic, local_time(change.at), change.branch)
        lines.append(f"{style(mask(change.id), fg='yellow')}  {mask('  '.join(filter(None, details)))}")
        if change.kind == "retirement":
            lines += before_and_after_lines(change.was, None, mask)
        else:
            lines += before_and_after_lines(
                None if change.was == change.content else change.was, change.content, mask
            )
    return "\n".join(lines)

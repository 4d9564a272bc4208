"""The commands that keep the memory and its index in order: `maintain`, `rebuild` and `watch`."""

import sys
import time
import warnings
from contextlib import suppress

import click

from memidx.agent.timer import start_timer
from memidx.api import Memory
from memidx.cli.options import open_long_running, with_memory
from memidx.cli.output import Output, print_to_stderr
from memidx.errors import MemidxError, MemidxWarning
from memidx.texts import t

_BAR_STEPS = 100
_SYNC_SECONDS = 5


@click.command(help=t("upkeep.help"))
@click.option("--dry-run", is_flag=True, help=t("upkeep.dry_run_help"))
@click.option("--if-due", is_flag=True, help=t("upkeep.if_due"))
@with_memory
def maintain(memory: Memory, output: Output, dry_run: bool, if_due: bool) -> None:
    if dry_run and if_due:
        raise click.UsageError(t("upkeep.dry_run_or_due"))
    done = memory.maintain_if_due() if if_due else memory.maintain(dry_run=dry_run)
    output.show(done, lambda: output.mask(done.message) if done else t("upkeep.not_due"))
    if done and not done.ok:
        sys.exit(1)


@click.command(help=t("commands.rebuild"))
@with_memory
def rebuild(memory: Memory, output: Output) -> None:
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=_BAR_STEPS, label=t("commands.indexing"), file=sys.stderr, hidden=hidden
    ) as bar:
        done = memory.rebuild(lambda step, steps: bar.update(step * _BAR_STEPS // steps - bar.pos))
    output.show(done, lambda: t("commands.rebuilt", **done._asdict()))


@click.command(help=t("commands.watch"))
def watch() -> None:
    with open_long_running() as memory, suppress(KeyboardInterrupt):
        print_to_stderr(t("commands.watching", count=memory.sync()))
        start_timer(memory)
        while True:
            time.sleep(_SYNC_SECONDS)
            try:
                memory.sync()  # takes up new projects, and a deleted index
            except MemidxError as error:  # a half-typed setting, say; a warning is shown only once
                warnings.warn(str(error), MemidxWarning, stacklevel=1)

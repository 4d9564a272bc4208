"""`recent`, `compile`, `maintain` and `hook`."""

import sys

import click

from memidx.api import Memory
from memidx.cli.common import with_memory
from memidx.cli.output import Output
from memidx.texts import t


@click.command(help=t("sessions.recent_help"))
@with_memory
def recent(memory: Memory, output: Output) -> None:
    text = memory.recent()
    output.mask = str  # it is masked already, and its own tags must stay
    output.show({"text": text}, lambda: text)
    if not text:
        output.hint(t("sessions.no_turns"))


@click.command("compile", help=t("sessions.compile_help"))
@click.option("--dry-run", is_flag=True, help=t("sessions.compile_dry_run"))
@click.option("--again", is_flag=True, help=t("sessions.compile_again"))
@with_memory
def compile_turns(memory: Memory, output: Output, dry_run: bool, again: bool) -> None:
    compiled = memory.compile(dry_run=dry_run, again=again)
    output.mask = str
    output.show(compiled, lambda: compiled.text)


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


# For `--help`, and `-C DIR hook`: `__main__` runs a plain `hook` before click is imported.
@click.command(
    help=t("sessions.hook_help"), options_metavar="", context_settings={"ignore_unknown_options": True}
)
@click.argument("arguments", nargs=-1, metavar="HOST [--home DIR]")
def hook(arguments: tuple[str, ...]) -> None:
    from memidx.hosts.hook import run

    run(arguments)

"""The commands that capture and read past conversations: `hook`, `recent` and `compile`."""

import click

from memidx.api import Memory
from memidx.cli.options import with_memory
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
    output.mask = str  # it is masked already
    output.show(compiled, lambda: compiled.text)


# For `--help`, and `-C DIR hook`: `__main__` runs a plain `hook` before click is imported.
@click.command(
    help=t("sessions.hook_help"), options_metavar="", context_settings={"ignore_unknown_options": True}
)
@click.argument("arguments", nargs=-1, metavar="HOST [--home DIR]")
def hook(arguments: tuple[str, ...]) -> None:
    from memidx.hosts.hook import run  # the other commands here do without the hosts

    run(arguments)

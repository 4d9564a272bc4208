"""The `completion` command, which prints a shell's script for completing commands."""

import click
from click.shell_completion import get_completion_class

from memidx.texts import t


@click.command(help=t("commands.completion"))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "memidx", "_MEMIDX_COMPLETE").source())

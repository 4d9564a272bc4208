"""The `merge` command, and the `merge-driver` command that git runs."""

import click

from memidx.api import Memory
from memidx.cli.options import with_memory
from memidx.cli.output import Output, print_to_stderr
from memidx.texts import t


@click.command(help=t("merge.help"))
@with_memory
def merge(memory: Memory, output: Output) -> None:
    output.result(memory.merge())


@click.command("merge-driver", help=t("merge.driver_help"), hidden=True)
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
@click.argument("path")
def merge_driver(base: str, ours: str, theirs: str, path: str) -> None:
    from memidx.features.merge.driver import run_merge_driver  # `merge` and `--help` do without it

    for note in run_merge_driver(base, ours, theirs, path):
        print_to_stderr(t("merge.note", path=path, note=note))

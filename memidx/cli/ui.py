"""The `ui` command, which serves the panel."""

from contextlib import suppress

import click

from memidx.cli.options import open_long_running
from memidx.cli.output import print_to_stderr
from memidx.store.discovery import is_no_project
from memidx.texts import t


@click.command(help=t("panel.command"))
@click.option("--port", type=click.IntRange(0, 65535), default=0, help=t("panel.command_port"))
@click.option("--no-browser", is_flag=True, help=t("panel.command_no_browser"))
def ui(port: int, no_browser: bool) -> None:
    from memidx.web.server import serve  # slow to import, and `--help` loads this module

    def announce(url: str) -> None:
        click.echo(url)
        print_to_stderr(t("panel.running"))

    project = None if is_no_project(".") else "."
    with open_long_running(project) as memory, suppress(KeyboardInterrupt):
        serve(memory, port, open_browser=not no_browser, announce=announce)

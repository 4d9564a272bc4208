"""`ui`."""

from contextlib import suppress

import click

from memidx.api import Memory
from memidx.cli.output import complain
from memidx.store.discovery import is_no_project
from memidx.texts import t


@click.command(help=t("panel.command"))
@click.option("--port", type=click.IntRange(0, 65535), default=0, help=t("panel.command_port"))
@click.option("--no-browser", is_flag=True, help=t("panel.command_no_browser"))
def ui(port: int, no_browser: bool) -> None:
    from memidx.web.server import serve

    def announce(url: str) -> None:
        click.echo(url)
        complain(t("panel.running"))

    with Memory(None if is_no_project(".") else ".", watch=True) as memory, suppress(KeyboardInterrupt):
        serve(memory, port, not no_browser, announce)

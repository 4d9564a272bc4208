"""`mcp`, which runs the MCP server."""

import os

import click

from memidx.texts import t


@click.command(help=t("tools.mcp_help"))
@click.pass_context
def mcp(context: click.Context) -> None:
    from memidx.hosts.mcp import serve  # the MCP library is slow to import, and `--help` needs none

    serve(os.getcwd() if context.find_root().params["directory"] else None)

"""The `memidx` group, which finds a command's module on demand."""

import gettext
import os
from importlib import import_module

import click

from memidx import __version__
from memidx.texts import catalogue, language, t

# Each module of this package, with the commands that it defines, in the order of `--help`.
COMMANDS = {
    "saving": ("save",),
    "finding": ("find", "list", "read"),
    "search": ("search",),
    "editing": ("edit", "delete", "archive", "restore"),
    "conflicts": ("conflicts", "resolve"),
    "history": ("history", "undo", "forget", "verify"),
    "merging": ("merge", "merge-driver"),
    "pages": ("page",),
    "transfer": ("import", "export"),
    "sessions": ("recent", "compile", "maintain", "hook"),
    "usage": ("usage",),
    "audit": ("audit",),
    "projects": ("projects",),
    "ui": ("ui",),
    "mcp": ("mcp",),
    "install": ("install", "uninstall"),
    "doctor": ("doctor",),
    "upkeep": ("rebuild", "watch", "config", "completion"),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in COMMANDS.items():
            if cmd_name in names:
                defined = vars(import_module(f"memidx.cli.{module}")).values()
                return next(x for x in defined if isinstance(x, click.Command) and x.name == cmd_name)
        return None


def make_group() -> click.Group:
    @click.group(
        "memidx",
        cls=_LazyGroup,
        # Only the names, from which click suggests one for a mistyped command.
        commands=dict.fromkeys(name for names in COMMANDS.values() for name in names),
        help=t("cli.help"),
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    @click.option(
        "-C",
        "directory",
        type=click.Path(exists=True, file_okay=False),
        metavar="DIR",
        help=t("cli.directory"),
    )
    @click.version_option(__version__, message="%(prog)s %(version)s", help=t("cli.version"))
    def group(directory: str | None) -> None:
        if directory:
            os.chdir(directory)

    return group


def translate_click() -> None:
    """click words its usage messages through gettext, which would look for compiled catalogues on disk."""
    texts = catalogue("click", language())

    def translated(domain: str, message: str, plural: str = "", count: int = 1) -> str:
        wanted = message if count == 1 else plural
        return texts.get(wanted, wanted)

    vars(gettext).update(dgettext=translated, dngettext=translated)

"""The top-level `memidx` command, which loads each subcommand on demand."""

import gettext
import os
from importlib import import_module

import click

from memidx import __version__
from memidx.texts import catalogue, language, t

# Each command, in the order of `--help`, with the module of this package that defines it.
_MODULE_OF_COMMAND = {
    "setup": "setup.command",
    "save": "facts.editing",
    "find": "facts.reading",
    "list": "facts.reading",
    "read": "facts.reading",
    "search": "facts.searching",
    "edit": "facts.editing",
    "delete": "facts.editing",
    "archive": "facts.editing",
    "restore": "facts.editing",
    "review": "review",
    "conflicts": "facts.conflicts",
    "resolve": "facts.conflicts",
    "history": "history",
    "undo": "history",
    "forget": "history",
    "verify": "history",
    "recover": "recovery",
    "merge": "merge",
    "merge-driver": "merge",
    "page": "pages",
    "import": "transfer",
    "export": "transfer",
    "briefing": "briefing",
    "pin": "briefing",
    "unpin": "briefing",
    "conversations": "conversations",
    "recent": "conversations",
    "compile": "conversations",
    "maintain": "maintenance",
    "hook": "conversations",
    "usage": "audit.usage",
    "audit": "audit.journal",
    "projects": "projects",
    "ui": "ui",
    "mcp": "mcp",
    "install": "install",
    "uninstall": "install",
    "doctor": "doctor",
    "rebuild": "maintenance",
    "watch": "maintenance",
    "config": "config",
    "completion": "completion",
}


class _LazyGroup(click.Group):
    """Imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF_COMMAND:
            return None
        defined = vars(import_module(f"memidx.cli.{_MODULE_OF_COMMAND[cmd_name]}")).values()
        return next(x for x in defined if isinstance(x, click.Command) and x.name == cmd_name)


def make_group() -> click.Group:
    """Build the `memidx` command, with its help in the current language."""

    @click.group(
        "memidx",
        cls=_LazyGroup,
        # Only the names, from which click suggests one for a mistyped command.
        commands=dict.fromkeys(_MODULE_OF_COMMAND),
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
    """Make click take its own messages from our texts; gettext would look for compiled ones on disk."""
    texts = catalogue("click", language())

    def translated(domain: str, message: str, plural: str = "", count: int = 1) -> str:
        wanted = message if count == 1 else plural
        return texts.get(wanted, wanted)

    vars(gettext).update(dgettext=translated, dngettext=translated)

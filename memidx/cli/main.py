"""The `memidx` group: finds a command's module on demand, and turns errors into messages."""

import gettext
import os
import sys
import warnings
from contextlib import suppress
from importlib import import_module

import click

from memidx import __version__
from memidx.cli.output import complain
from memidx.errors import MemidxError, MemidxWarning
from memidx.store.home import Home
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


def _translate_click() -> None:
    """click words its usage messages through gettext, which would look for compiled catalogues on disk."""
    texts = catalogue("click", language())

    def translated(domain: str, message: str, plural: str = "", count: int = 1) -> str:
        wanted = message if count == 1 else plural
        return texts.get(wanted, wanted)

    vars(gettext).update(dgettext=translated, dngettext=translated)


def run() -> None:
    # Help is worded as its module loads, so the language must be known first. The command itself
    # reports whatever is wrong with the settings.
    with suppress(MemidxError), warnings.catch_warnings(action="ignore"):
        Home().settings()
    _translate_click()
    warnings.simplefilter("default", MemidxWarning)
    warnings.showwarning = lambda message, *_, **__: complain(t("cli.warning", message=message))
    try:
        make_group().main(prog_name="memidx", windows_expand_args=False)
    except (MemidxError, OSError, UnicodeError) as error:
        is_adrift = isinstance(error, FileNotFoundError) and error.filename is None  # from `os.getcwd`
        complain(t("cli.error", message=t("cli.no_directory") if is_adrift else error))
        sys.exit(1)

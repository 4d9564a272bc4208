"""The options that commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from memidx import limits
from memidx.api import Memory
from memidx.cli.output import Output, complain
from memidx.errors import InputError
from memidx.texts import t
from memidx.types import ReadScope, Scope

Callback = Callable[..., Any]

# For commands whose arguments are free text: `--force` and `-rf` are things that people save and look for.
DASHES_ARE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def with_memory(command: Callback) -> Callback:
    """Adds `--json` and `--raw`, and calls the command with a `Memory` and an `Output` first."""

    @click.option("--json", "as_json", is_flag=True, help=t("cli.json"))
    @click.option("--raw", is_flag=True, help=t("cli.raw"))
    @wraps(command)
    def run(as_json: bool, raw: bool, **options: Any) -> None:
        with Memory() as memory, Output(as_json, raw, memory.settings.sensitive_scan) as output:
            command(memory, output, **options)

    return run


def read_scope(command: Callback, default: ReadScope = "both", help: str | None = None) -> Callback:
    """Adds `--scope` and `--all`, which reach the command as `scope`."""

    @click.option(
        "--scope", type=click.Choice(get_args(ReadScope)), default=default, help=help or t("cli.read_scope")
    )
    @click.option("--all", "everywhere", is_flag=True, help=t("cli.all"))
    @wraps(command)
    def run(*args: Any, scope: str, everywhere: bool, **options: Any) -> None:
        command(*args, scope="all" if everywhere else scope, **options)

    return run


def entry_id(command: Callback) -> Callback:
    """Adds the argument ID, and the `--scope` that tells two entries with one id apart."""
    scope = click.option("--scope", type=click.Choice(get_args(Scope)), help=t("cli.id_scope"))
    return click.argument("id", shell_complete=_complete_id)(scope(command))


def _complete_id(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    with Memory() as memory:
        return sorted({entry.handle for entry in memory.list() if entry.handle.startswith(start)})


def query_of(words: tuple[str, ...]) -> str:
    """The words as one text. Unknown options are among them, so a mistyped one is pointed out."""
    for word in (word for word in words if word.startswith("--")):
        from difflib import get_close_matches

        options = [name for param in click.get_current_context().command.params for name in param.opts]
        for meant in get_close_matches(word, set(options) - {word}, n=1, cutoff=0.8):
            complain(t("cli.taken_as_text", word=word, option=meant))
    return " ".join(words)


def text_argument(value: str) -> str:
    """The argument itself, or standard input for `-`. Raises InputError."""
    if value != "-":
        return value
    data = sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    limits.check("request", len(data), limits.REQUEST_BYTES)
    try:
        return data.decode().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        raise InputError(t("cli.stdin_not_utf8")) from error

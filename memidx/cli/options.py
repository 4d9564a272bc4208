"""The options, arguments and ways of opening a `Memory` that commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from memidx import limits, texts
from memidx.api import Memory
from memidx.cli.output import Output, print_to_stderr
from memidx.core.text import without_bom
from memidx.errors import InputError
from memidx.features.history.markers import follow_markers
from memidx.features.recovery.notice import new_losses
from memidx.texts import t
from memidx.types import ReadScope, Scope

Callback = Callable[..., Any]

# For commands whose arguments are free text: `--force` and `-rf` are things that people save and look for.
DASHES_ARE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def with_memory(command: Callback) -> Callback:
    """Add `--json` and `--raw`, and pass the command a `Memory` and an `Output` as its first arguments."""

    @click.option("--json", "as_json", is_flag=True, help=t("cli.json"))
    @click.option("--raw", is_flag=True, help=t("cli.raw"))
    @wraps(command)
    def run(as_json: bool, raw: bool, **options: Any) -> None:
        with Memory() as memory, Output(as_json, raw, memory.settings.sensitive_scan) as output:
            follow_markers(memory.context)
            losses = None if as_json else new_losses(memory.context)
            if losses and command.__name__ != "recover":  # which shows them itself
                output.hint(losses)
            command(memory, output, **options)

    return run


def open_long_running(project: str | None = ".") -> Memory:
    """Open a memory that watches its files, and make the whole process follow its `language` setting."""
    memory = Memory(project, watch=True)
    texts.configure(memory.context.home.language)  # the settings read at start-up are never read again
    return memory


def read_scope_options(command: Callback, default: ReadScope = "both", help: str | None = None) -> Callback:
    """Add `--scope` and `--all`, which together reach the command as `scope`."""

    @click.option(
        "--scope", type=click.Choice(get_args(ReadScope)), default=default, help=help or t("cli.read_scope")
    )
    @click.option("--all", "everywhere", is_flag=True, help=t("cli.all"))
    @wraps(command)
    def run(*args: Any, scope: str, everywhere: bool, **options: Any) -> None:
        command(*args, scope="all" if everywhere else scope, **options)

    return run


def entry_id_argument(command: Callback) -> Callback:
    """Add the argument ID, and the `--scope` that tells two entries with one id apart."""
    scope = click.option("--scope", type=click.Choice(get_args(Scope)), help=t("cli.id_scope"))
    return click.argument("id", shell_complete=_complete_id)(scope(command))


def _complete_id(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    with Memory() as memory:
        return sorted({entry.handle for entry in memory.list() if entry.handle.startswith(start)})


def join_query(words: tuple[str, ...]) -> str:
    """Join the words into one query, and warn about any that looks like a mistyped option."""
    for word in words:
        if not word.startswith("--"):
            continue
        from difflib import get_close_matches  # slow to import, and seldom needed

        options = [name for param in click.get_current_context().command.params for name in param.opts]
        for meant in get_close_matches(word, set(options) - {word}, n=1, cutoff=0.8):
            print_to_stderr(t("cli.taken_as_text", word=word, option=meant))
    return " ".join(words)


def text_or_stdin(value: str) -> str:
    """Return the argument, or all of standard input if it is `-`.

    Raises InputError if the input is not UTF-8, and LimitError if it is too long.
    """
    if value != "-":
        return value
    data = sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    limits.check("request", len(data), limits.REQUEST_BYTES)
    try:
        return without_bom(data.decode())
    except UnicodeDecodeError as error:
        raise InputError(t("cli.stdin_not_utf8")) from error

"""Prints what commands have to say, with secrets masked.

It imports click only for a terminal, so that a script's `find` starts without it.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, Self, TextIO

from memidx.core.rendering import Masker, masked_content
from memidx.texts import t
from memidx.types import Result

Mask = Callable[[str], str]  # hides the secrets in a stored text


def style(text: str, **how: Any) -> str:
    """Return the text as `click.style` colours it, or unchanged if standard output is not a terminal."""
    if not sys.stdout.isatty():
        return text
    import click

    return click.style(text, **how)


def short_path(path: str) -> str:
    """Return the path relative to the working directory if it is below it, else with `~` for home."""
    for base, name in ((os.getcwd(), ""), (os.path.expanduser("~"), "~" + os.sep)):
        if path.startswith(base + os.sep):
            return name + path[len(base) + 1 :]
    return path


def _echo(text: str, stream: TextIO) -> None:
    if stream.isatty():
        import click

        click.echo(text, stream)  # which also knows Windows' consoles
    else:
        print(text, file=stream, flush=True)


def print_to_stderr(message: str) -> None:
    """Print a message for the person on standard error, with secrets masked."""
    _echo(Masker(scan=True)(message), sys.stderr)


def as_json_data(value: Any, mask: Mask = str) -> Any:
    """Convert a result to the lists and dicts that JSON takes, masking each string in it."""
    if isinstance(value, str):
        return mask(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        if isinstance(value.get("topic"), str):  # a fact, a hit or a record
            texts = (key for key in ("content", "snippet", "was") if isinstance(value.get(key), str))
            value = value | {key: masked_content(value["topic"], value[key], mask) for key in texts}
        return {as_json_data(key, mask): as_json_data(inner, mask) for key, inner in value.items()}
    return [as_json_data(inner, mask) for inner in value] if isinstance(value, list | tuple) else value


class Output:
    """Prints one command's result, as JSON or for a person.

    As a context manager, it says at the end how many secrets were masked.
    """

    def __init__(self, as_json: bool, raw: bool, scan: bool) -> None:
        """Set up the output. `raw` turns all masking off; `scan` is the `sensitiveScan` setting."""
        self.as_json = as_json
        self._masker = Masker(scan)
        self.mask: Mask = str if raw else self._masker

    def show(self, data: Any, readable: Callable[[], str]) -> None:
        """Print the data as JSON, or else the text from `readable`, which must `mask` any stored text."""
        if self.as_json:
            _echo(json.dumps(as_json_data(data, self.mask), ensure_ascii=False, indent=2), sys.stdout)
        elif text := readable():
            _echo(text, sys.stdout)

    def hint(self, message: str) -> None:
        """Tell the person something, such as why the answer is empty, unless the output is JSON."""
        if not self.as_json:
            print_to_stderr(message)

    def result(self, result: Result) -> None:
        """Print what a change did. Exit with status 1 if it was rejected."""
        refused = result.action == "rejected"
        if refused and not self.as_json:
            print_to_stderr(result.message)
        else:
            self.show(result, lambda: self.mask(result.message))
        if refused:
            sys.exit(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._masker.places:
            print_to_stderr(t("cli.masked", count=self._masker.places))

"""Everything that a command prints goes through here, to be masked first. Only a terminal needs click."""

import json
import sys
from collections.abc import Callable
from typing import Any, Self, TextIO

from memidx.core.rendering import Masker
from memidx.texts import t
from memidx.types import Result


def style(text: str, **how: Any) -> str:
    """`click.style`, where standard output is a terminal."""
    if not sys.stdout.isatty():
        return text
    import click

    return click.style(text, **how)


def _echo(text: str, stream: TextIO) -> None:
    if stream.isatty():
        import click

        click.echo(text, stream)  # which also knows Windows' consoles
    else:
        print(text, file=stream, flush=True)


def complain(message: str) -> None:
    """A message for the person, on standard error."""
    _echo(Masker(scan=True)(message), sys.stderr)


def plain(value: Any, text: Callable[[str], str] = str) -> Any:
    """A result as JSON's lists and objects, with `text` applied to each string in it."""
    if isinstance(value, str):
        return text(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {plain(key, text): plain(inner, text) for key, inner in value.items()}
    return [plain(inner, text) for inner in value] if isinstance(value, list | tuple) else value


class Output:
    def __init__(self, as_json: bool, raw: bool, scan: bool) -> None:
        self.as_json = as_json
        self._masker = Masker(scan)
        self.mask: Callable[[str], str] = str if raw else self._masker

    def show(self, data: Any, readable: Callable[[], str]) -> None:
        """The data as JSON, or what `readable` makes of it, which must pass stored text through `mask`."""
        if self.as_json:
            _echo(json.dumps(plain(data, self.mask), ensure_ascii=False, indent=2), sys.stdout)
        elif text := readable():
            _echo(text, sys.stdout)

    def hint(self, message: str) -> None:
        """For the person, such as why the answer is empty. JSON speaks for itself."""
        if not self.as_json:
            complain(message)

    def result(self, result: Result) -> None:
        """What a change did. A refusal ends the command with status 1."""
        refused = result.action == "rejected"
        if refused and not self.as_json:
            complain(result.message)
        else:
            self.show(result, lambda: self.mask(result.message))
        if refused:
            sys.exit(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._masker.places:
            complain(t("cli.masked", count=self._masker.places))

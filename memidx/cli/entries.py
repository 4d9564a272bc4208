"""Entries and hits, laid out for a person."""

import os
import sys
from collections.abc import Callable, Sequence
from itertools import groupby

from memidx.cli.output import style
from memidx.core.highlighting import split_matches
from memidx.core.keywords import Keywords
from memidx.texts import t
from memidx.types import Entry, Hit

Mask = Callable[[str], str]
_NO_KEYWORDS = Keywords((), ())


def short_path(path: str) -> str:
    """From the working directory if it is below it, else with `~` for the home folder."""
    for base, name in ((os.getcwd(), ""), (os.path.expanduser("~"), "~" + os.sep)):
        if path.startswith(base + os.sep):
            return name + path[len(base) + 1 :]
    return path


def highlighted(text: str, keywords: Keywords, fg: str | None = None) -> str:
    if not sys.stdout.isatty():
        return text
    return "".join(
        style(part, fg="red", bold=True) if matched else style(part, fg=fg)
        for part, matched in split_matches(text, keywords)
    )


def hit_lines(hits: Sequence[Hit], mask: Mask, keywords: Keywords = _NO_KEYWORDS) -> str:
    """Two lines for each: what and where it is, and its text."""
    lines = []
    for hit in hits:
        where = style(mask(f"{short_path(hit.path)}:{hit.line}"), dim=True)
        lines += [
            f"{_heading(hit, mask, keywords)}  {where}",
            f"    {highlighted(mask(hit.content), keywords)}",
        ]
    return "\n".join(lines)


def file_lines(entries: Sequence[Entry], mask: Mask) -> str:
    """Entries under their file and section."""
    lines = []
    for path, in_file in groupby(entries, lambda entry: entry.path):
        lines.append(style(mask(short_path(path)), bold=True))
        for section, in_section in groupby(in_file, lambda entry: entry.section):
            lines += [style(f"  {mask(section)}", bold=True)] if section else []
            lines += [f"    {_heading(x, mask, _NO_KEYWORDS)}  {mask(x.content)}" for x in in_section]
    return "\n".join(lines)


def _heading(entry: Entry | Hit, mask: Mask, keywords: Keywords) -> str:
    flags = {"pending": entry.pending}
    if isinstance(entry, Hit):
        flags |= {"archived": entry.kind == "archived", "disputed": entry.disputed}
    parts = [
        style(mask(entry.handle), fg="yellow"),
        entry.topic and highlighted(mask(entry.topic), keywords, fg="cyan"),
        entry.at and style(entry.at, dim=True),
        entry.area and style(f"@{mask(entry.area)}", dim=True),
        *(style(f"[{t(f'cli.{name}')}]", fg="magenta") for name, is_set in flags.items() if is_set),
    ]
    return " ".join(filter(None, parts))

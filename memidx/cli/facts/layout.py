"""Lays out entries and search hits as text for a person."""

import sys
from collections.abc import Sequence
from itertools import groupby

from memidx.cli.output import Mask, short_path, style
from memidx.core.code_lines import indented_below
from memidx.core.highlighting import split_matches
from memidx.core.keywords import Keywords
from memidx.core.rendering import masked_content
from memidx.texts import t
from memidx.types import Entry, Hit

_NO_KEYWORDS = Keywords((), ())


def highlight(text: str, keywords: Keywords, fg: str | None = None) -> str:
    """Return the text with the keywords in red and the rest in the colour `fg`, if on a terminal."""
    if not sys.stdout.isatty():
        return text
    return "".join(
        style(part, fg="red", bold=True) if matched else style(part, fg=fg)
        for part, matched in split_matches(text, keywords)
    )


def format_hits(hits: Sequence[Hit], mask: Mask, keywords: Keywords = _NO_KEYWORDS) -> str:
    """Return two lines for each hit: its heading and location, then its text."""
    lines = []
    for hit in hits:
        where = style(mask(f"{short_path(hit.path)}:{hit.line}"), dim=True)
        lines += [
            f"{_heading(hit, mask, keywords)}  {where}",
            "    " + indented_below(highlight(_text(hit, mask), keywords), "    "),
            *_mark_lines(hit, mask, "    "),
        ]
    return "\n".join(lines)


def format_entries(entries: Sequence[Entry], mask: Mask) -> str:
    """Return a line for each entry, grouped under its file and section."""
    lines = []
    for path, in_file in groupby(entries, lambda entry: entry.path):
        lines.append(style(mask(short_path(path)), bold=True))
        for section, in_section in groupby(in_file, lambda entry: entry.section):
            if section:
                lines.append(style(f"  {mask(section)}", bold=True))
            for entry in in_section:
                lines += [f"    {format_entry(entry, mask)}", *_mark_lines(entry, mask, "      ")]
    return "\n".join(lines)


def format_entry(entry: Entry, mask: Mask) -> str:
    """Return an entry's heading, followed by its text."""
    return f"{_heading(entry, mask, _NO_KEYWORDS)}  {indented_below(_text(entry, mask), '        ')}"


def _mark_lines(entry: Entry | Hit, mask: Mask, indent: str) -> list[str]:
    return [indent + style(f"({mask(mark)})", fg="magenta") for mark in entry.marks]


def _text(entry: Entry | Hit, mask: Mask) -> str:
    """Return the entry's content, after the words of those that it is nested under."""
    under = f"({t('facts.under', words=mask(entry.under))}) " if entry.under else ""
    return under + masked_content(entry.topic, entry.content, mask)


def _heading(entry: Entry | Hit, mask: Mask, keywords: Keywords) -> str:
    """Return an entry's handle, topic, date, area, files and flags on one line."""
    flags = {"pending": entry.pending}
    if isinstance(entry, Hit):
        flags |= {"archived": entry.kind == "archived", "disputed": entry.disputed}
    parts = [
        style(mask(entry.handle), fg="yellow"),
        entry.topic and highlight(mask(entry.topic), keywords, fg="cyan"),
        entry.at and style(entry.at, dim=True),
        entry.area and style(f"@{mask(entry.area)}", dim=True),
        style(f"({mask(', '.join(entry.files))})", dim=True) if entry.files else None,
        style(f"[{t('facts.overflow_flag')}]", fg="magenta") if entry.overflow else None,
        *(style(f"[{t(f'cli.{name}')}]", fg="magenta") for name, is_set in flags.items() if is_set),
    ]
    return " ".join(filter(None, parts))

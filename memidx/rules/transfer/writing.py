"""A memory as JSON lines, CSV or Markdown."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from memidx.rules.document import section_line
from memidx.rules.item import Item, format_item
from memidx.rules.pages.page import Page
from memidx.rules.spreadsheet import csv_text
from memidx.texts import t

Format = Literal["jsonl", "csv", "markdown"]
Mask = Callable[[str], str]

_ITEM_KEYS = (
    "id",
    "topic",
    "content",
    "at",
    "section",
    "area",
    "pending",
    "conflict_with",
    "was_id",
    "obsolete",
    "extra",
)
_COLUMNS = (
    "kind",
    "id",
    "topic",
    "content",
    "at",
    "section",
    "area",
    "pending",
    "obsolete",
    "scope",
    "project",
)


class Holdings(NamedTuple):
    """All that one scope has."""

    project: str | None
    facts: Sequence[Item]
    archived: Sequence[Item]
    pages: Sequence[tuple[Page, str]]  # each with its file's whole text


def as_jsonl(scopes: Sequence[Holdings]) -> str:
    # Some readers end a line at these three, which JSON lets stand in a string.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return "".join(json.dumps(x, ensure_ascii=False) + "\n" for x in _records(scopes)).translate(breaks)


def as_csv(scopes: Sequence[Holdings], mask: Mask) -> str:
    rows = (
        [mask(x) if isinstance(x, str) else x for x in map(row.get, _COLUMNS)] for row in _records(scopes)
    )
    return csv_text([_COLUMNS, *rows])


def as_markdown(scopes: Sequence[Holdings], mask: Mask) -> str:
    parts = []
    for project, facts, archived, pages in scopes:
        if facts or archived or pages:
            parts.append(
                f"# {t('files.project_title')} — {mask(project)}" if project else f"# {t('files.user_title')}"
            )
        parts += _sections(facts, mask)
        if archived:
            parts += [f"# {t('files.archive_title')}", *_sections(archived, mask)]
        for page, _ in pages:
            parts += [f"# {mask(page.title)}", mask(page.content)]
    return "\n\n".join(parts) + "\n" * bool(parts)


def _records(scopes: Sequence[Holdings]) -> Iterator[dict[str, Any]]:
    for project, facts, archived, pages in scopes:
        place = {"scope": "project" if project else "user", "project": project}
        for kind, items in (("fact", facts), ("archived", archived)):
            for item in items:
                yield {"kind": kind} | {key: getattr(item, key) for key in _ITEM_KEYS} | place
        for page, text in pages:
            fields = {"topic": page.title, "content": page.content, "at": page.updated, "text": text}
            yield {"kind": "page"} | fields | place


def _sections(items: Sequence[Item], mask: Mask) -> Iterator[str]:
    for section, group in groupby(items, lambda item: item.section):
        if section:
            yield section_line(mask(section))
        yield "\n".join(format_item(_masked(item, mask)) for item in group)


def _masked(item: Item, mask: Mask) -> Item:
    topic, area = (text and mask(text) for text in (item.topic, item.area))
    return item._replace(
        content=mask(item.content), topic=topic, area=area, extra=mask(item.extra), prefix="- "
    )

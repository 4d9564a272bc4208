"""Exporting a memory as JSON lines, CSV or Markdown."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.document import section_line, still_archived
from memidx.core.fact import Fact, format_fact
from memidx.core.pages.page import Page
from memidx.core.rendering import Masker
from memidx.core.spreadsheet import csv_text
from memidx.features.pages.page_folder import PageFolder
from memidx.store.folder import Folder
from memidx.store.page_reading import read_page
from memidx.texts import t
from memidx.types import ReadScope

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
    found_facts: Sequence[Fact]
    archived: Sequence[Fact]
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
    for project, found_facts, archived, pages in scopes:
        if found_facts or archived or pages:
            parts.append(
                f"# {t('files.project_title')} — {mask(project)}" if project else f"# {t('files.user_title')}"
            )
        parts += _sections(found_facts, mask)
        if archived:
            parts += [f"# {t('files.archive_title')}", *_sections(archived, mask)]
        for page, _ in pages:
            parts += [f"# {mask(page.title)}", mask(page.content)]
    return "\n\n".join(parts) + "\n" * bool(parts)


def _records(scopes: Sequence[Holdings]) -> Iterator[dict[str, Any]]:
    for project, found_facts, archived, pages in scopes:
        place = {"scope": "project" if project else "user", "project": project}
        for kind, facts in (("fact", found_facts), ("archived", archived)):
            for fact in facts:
                yield {"kind": kind} | {key: getattr(fact, key) for key in _ITEM_KEYS} | place
        for page, text in pages:
            fields = {"topic": page.title, "content": page.content, "at": page.updated, "text": text}
            yield {"kind": "page"} | fields | place


def _sections(facts: Sequence[Fact], mask: Mask) -> Iterator[str]:
    for section, group in groupby(facts, lambda fact: fact.section):
        if section:
            yield section_line(mask(section))
        yield "\n".join(format_fact(_masked(fact, mask)) for fact in group)


def _masked(fact: Fact, mask: Mask) -> Fact:
    topic, area = (text and mask(text) for text in (fact.topic, fact.area))
    return fact._replace(
        content=mask(fact.content), topic=topic, area=area, extra=mask(fact.extra), prefix="- "
    )


def export(context: Context, format: Format, scope: ReadScope, mask: Callable[[str], str] | None) -> str:
    """Return all that the scope holds as one text in this format."""
    check_choice("format", format, Format)
    scopes = [_holdings(context, folder) for folder in context.folders(scope)]
    if format == "jsonl":
        return as_jsonl(scopes)
    write = as_csv if format == "csv" else as_markdown
    return write(scopes, mask or Masker(context.settings.sensitive_scan))


def _holdings(context: Context, folder: Folder) -> Holdings:
    """Read one folder's facts, archive and pages. Raises ReadError."""
    memory, archive = context.home.documents(folder)
    shelf = PageFolder(context.home, folder)
    pages = [
        (read_page(folder, path, warn=False), shelf.text(title) or "") for title, path in shelf.paths.items()
    ]
    return Holdings(folder.project, memory.facts, still_archived(memory, archive), pages)

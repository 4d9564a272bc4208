"""Exporting a memory as JSON lines, CSV or Markdown."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.document import section_line, still_archived
from memidx.core.fact import STORED_FIELDS, Fact, format_fact, with_free_texts_changed
from memidx.core.pages.page import Page
from memidx.core.rendering import Masker, masked_content
from memidx.core.spreadsheet import csv_text
from memidx.features.pages.page_folder import PageFolder
from memidx.store.folder import Folder
from memidx.store.page_reading import read_page
from memidx.texts import t
from memidx.types import ReadScope

Format = Literal["jsonl", "csv", "markdown"]
Mask = Callable[[str], str]

_FACT_KEYS = tuple(dict.fromkeys(("id", "topic", *STORED_FIELDS)))  # those two lead each record
_CSV_COLUMNS = (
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
    "files",
    "overflow",
)


class _ScopeContents(NamedTuple):
    """All that one scope has."""

    project: str | None
    facts: Sequence[Fact]
    archived: Sequence[Fact]
    pages: Sequence[tuple[Page, str]]  # each with its file's whole text


def export(context: Context, format: Format, scope: ReadScope, mask: Callable[[str], str] | None) -> str:
    """Return all that the scope holds as one text; CSV and Markdown are masked, JSON lines never."""
    check_choice("format", format, Format)
    scopes = [_read_scope(context, folder) for folder in context.folders(scope)]
    if format == "jsonl":
        return _as_jsonl(scopes)
    write = _as_csv if format == "csv" else _as_markdown
    return write(scopes, mask or Masker(context.settings.sensitive_scan))


def _read_scope(context: Context, folder: Folder) -> _ScopeContents:
    """Read one folder's facts, archive and pages. Raises ReadError."""
    memory, archive = context.home.documents(folder)
    page_folder = PageFolder(context.home, folder)
    pages = [
        (read_page(folder, path, warn=False), page_folder.text(title) or "")
        for title, path in page_folder.paths.items()
    ]
    return _ScopeContents(folder.project, memory.facts, still_archived(memory, archive), pages)


def _as_jsonl(scopes: Sequence[_ScopeContents]) -> str:
    # Some readers end a line at these three, which JSON lets stand in a string.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return "".join(json.dumps(x, ensure_ascii=False) + "\n" for x in _records(scopes)).translate(breaks)


def _as_csv(scopes: Sequence[_ScopeContents], mask: Mask) -> str:
    def cell(value: Any) -> Any:
        value = "\n".join(value) if isinstance(value, tuple) else value
        return mask(value) if isinstance(value, str) else value

    records = (x | {"content": masked_content(x["topic"], x["content"], mask)} for x in _records(scopes))
    rows = ([cell(record.get(column)) for column in _CSV_COLUMNS] for record in records)
    return csv_text([_CSV_COLUMNS, *rows])


def _as_markdown(scopes: Sequence[_ScopeContents], mask: Mask) -> str:
    parts = []
    for project, facts, archived, pages in scopes:
        if facts or archived or pages:
            parts.append(
                f"# {t('files.project_title')} — {mask(project)}" if project else f"# {t('files.user_title')}"
            )
        parts += _markdown_sections(facts, mask)
        if archived:
            parts += [f"# {t('files.archive_title')}", *_markdown_sections(archived, mask)]
        for page, _ in pages:
            parts += [f"# {mask(page.title)}", mask(page.content)]
    return "\n\n".join(parts) + "\n" if parts else ""


def _records(scopes: Sequence[_ScopeContents]) -> Iterator[dict[str, Any]]:
    """Yield a flat record for each fact, archived fact and page."""
    for project, facts, archived, pages in scopes:
        scope_fields = {"scope": "project" if project else "user", "project": project}
        for kind, of_kind in (("fact", facts), ("archived", archived)):
            for fact in of_kind:
                yield {"kind": kind} | {key: getattr(fact, key) for key in _FACT_KEYS} | scope_fields
        for page, text in pages:
            fields = {"topic": page.title, "content": page.content, "at": page.updated, "text": text}
            yield {"kind": "page"} | fields | scope_fields


def _markdown_sections(facts: Sequence[Fact], mask: Mask) -> Iterator[str]:
    """Yield each section's heading, and then its list of masked entries."""
    for section, group in groupby(facts, lambda fact: fact.section):
        if section:
            yield section_line(mask(section))
        shown = (x._replace(content=masked_content(x.topic, x.content, mask), prefix="- ") for x in group)
        yield "\n".join(format_fact(with_free_texts_changed(fact, mask)) for fact in shown)

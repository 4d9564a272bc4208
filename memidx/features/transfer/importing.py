"""Importing a file or a folder: reading it, and giving each scope its share."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, partial

from memidx.arguments import check_choice
from memidx.context import Context
from memidx.core.journal.records import Record
from memidx.core.pages.titles import allowed_title
from memidx.errors import ReadError
from memidx.features.changes import apply_change
from memidx.features.pages.page_folder import PageFolder, changing_pages
from memidx.features.pages.saving import default_page_scope
from memidx.features.transfer.note_links import with_pages_renamed
from memidx.features.transfer.pieces import FoundFact, FoundPage, Imported, Placement, left_out, path_and_line
from memidx.features.transfer.place_facts import place_facts
from memidx.features.transfer.place_pages import plan_pages
from memidx.features.transfer.read_files import read_pieces
from memidx.store import journal
from memidx.store.draft import Draft, Fields
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.texts import t
from memidx.types import PathLike, Result, Scope


def import_path(context: Context, path: PathLike, dry_run: bool, scope: Scope | None) -> Imported:
    """Import a file or a folder, and report what became of each part of it."""
    if scope is not None:
        check_choice("scope", scope, Scope)
    pieces = read_pieces(os.path.expanduser(path), context.settings.sensitive_scan)
    parts = [piece for piece in pieces if isinstance(piece, Placement)]
    shares: dict[Folder, list[FoundFact | FoundPage]] = {}
    for piece, destination in _destinations(
        context, [x for x in pieces if not isinstance(x, Placement)], scope
    ):
        if isinstance(destination, Folder):
            shares.setdefault(destination, []).append(piece)
        else:
            parts.append(destination)
    notes = []
    for folder, share in shares.items():
        plan = _ImportPlan(context.home, share, dry_run)
        done = (
            _run_without_writing(context, folder, plan)
            if dry_run
            else apply_change(context, folder, plan, budgeted=False)
        )
        notes.append(done.message)
        parts += plan.placements
    order = {file: at for at, (file, _) in enumerate(map(path_and_line, pieces))}
    parts.sort(key=lambda part: (order[part.path], part.line))
    counts = Counter(part.action for part in parts)
    return Imported(dry_run, dict(counts), tuple(parts), " ".join(notes).strip())


class _ImportPlan:
    """The change that stores one folder's share of an import. `placements` says what its last run did."""

    def __init__(self, home: Home, pieces: Sequence[FoundFact | FoundPage], dry_run: bool) -> None:
        self._home, self._dry_run, self._day = home, dry_run, date.today().isoformat()
        self._facts = [piece for piece in pieces if isinstance(piece, FoundFact)]
        self._pages = [piece for piece in pieces if isinstance(piece, FoundPage)]
        self._page_placements: list[Placement] | None = None  # None until the pages are written
        self._page_records: list[Fields] = []
        self.placements: list[Placement] = []

    def __call__(self, draft: Draft) -> Result:
        records = _journal_records(draft.folder) if self._facts else []
        fact_placements = place_facts(
            draft, self._linked_facts(draft), self._home.budget(draft.folder), self._day, records
        )
        # A plan is run again if an editor got in between, and by then the pages are written.
        if self._page_placements is None:
            logged = len(draft.records)
            self._page_placements = self._write_pages(draft) if self._pages else []
            self._page_records = draft.records[logged:]
        else:
            draft.records += self._page_records
        self.placements = fact_placements + self._page_placements
        return Result("imported", None, "")

    def _linked_facts(self, draft: Draft) -> list[FoundFact]:
        """Return the facts, with their links to notes naming the titles that those pages really get."""
        if not any(page.source.is_note for page in self._pages):
            return self._facts
        page_folder = PageFolder(self._home, draft.folder)
        placements, _ = plan_pages(page_folder, self._pages, self._day, draft.settings.sensitive_scan)
        titles = {
            allowed_title(page.title): placement.id
            for page, placement in zip(self._pages, placements, strict=True)
            if page.source.is_note and placement.id
        }
        return [with_pages_renamed(found, titles) for found in self._facts]

    def _write_pages(self, draft: Draft) -> list[Placement]:
        """Write the new pages, unless this is a dry run, and report on each."""
        scan = draft.settings.sensitive_scan
        if self._dry_run:
            placements, _ = plan_pages(PageFolder(self._home, draft.folder), self._pages, self._day, scan)
            return placements
        with changing_pages(self._home, draft.folder) as page_folder:
            placements, texts = plan_pages(page_folder, self._pages, self._day, scan)
            for title, text in texts.items():
                page_folder.put(draft, title, text, None, mode="import")
        return placements


def _journal_records(folder: Folder) -> list[Record]:
    """Return the journal's records, or none if it is unreadable: old ids are then not given back."""
    with suppress(ReadError):
        return journal.read(folder).records
    return []


def _destinations(
    context: Context, pieces: Sequence[FoundFact | FoundPage], scope: Scope | None
) -> Iterator[tuple[FoundFact | FoundPage, Folder | Placement]]:
    """Yield each piece with the folder that it goes to, or with the report that it is left out.

    Of an export of several projects, only this one's part comes in: they must not run together.
    """
    folder, page_scope = cache(context.folder), cache(partial(default_page_scope, context))
    roots = {piece.source.project for piece in pieces if piece.source.project}
    if len(roots) > 1:
        name = os.path.basename(context.project or "")
        same_name = {root for root in roots if root.replace("\\", "/").endswith(f"/{name}")}
        roots = roots & {context.project} or (same_name if len(same_name) == 1 else set())
    for piece in pieces:
        source = piece.source
        if source.project and source.project not in roots:
            yield piece, left_out(source, "skipped", t("transfer.other_project", project=source.project))
        else:
            usual = page_scope(piece.domain) if isinstance(piece, FoundPage) else "project"
            yield piece, folder(scope or source.scope or usual)


def _run_without_writing(context: Context, folder: Folder, plan: _ImportPlan) -> Result:
    """Run the plan on a draft that is thrown away. Taking the lock would create files."""
    memory, archive = context.home.documents(folder, merged=True)
    return plan(
        Draft(folder, context.settings, context.actor, memory, archive, journal.summarize(folder).top)
    )

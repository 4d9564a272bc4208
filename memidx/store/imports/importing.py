"""One scope's share of an import."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from memidx.errors import ReadError
from memidx.rules.journal.records import Record
from memidx.rules.transfer.pieces import Fact, Note, Placement
from memidx.store import journal, pages
from memidx.store.draft import Draft, Fields
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.imports.facts import place_facts
from memidx.store.imports.pages import plan_pages
from memidx.types import Result


class Import:
    """A plan for `transaction.change`. `placements` says what its last run did."""

    def __init__(self, home: Home, pieces: Sequence[Fact | Note], dry_run: bool) -> None:
        self._home, self._dry_run, self._day = home, dry_run, date.today().isoformat()
        self._facts = [piece for piece in pieces if isinstance(piece, Fact)]
        self._notes = [piece for piece in pieces if isinstance(piece, Note)]
        self._written: tuple[list[Placement], list[Fields]] | None = None
        self.placements: list[Placement] = []

    def __call__(self, draft: Draft) -> Result:
        records = _records(draft.folder) if self._facts else []
        facts = place_facts(draft, self._facts, self._home.budget(draft.folder), self._day, records)
        # A plan is run again if an editor got in between, and by then the pages are written.
        if self._written is None:
            logged = len(draft.records)
            self._written = self._pages(draft) if self._notes else [], draft.records[logged:]
        else:
            draft.records += self._written[1]
        self.placements = facts + self._written[0]
        return Result("imported", None, "")

    def _pages(self, draft: Draft) -> list[Placement]:
        scan = draft.settings.sensitive_scan
        if self._dry_run:
            return plan_pages(pages.Shelf(self._home, draft.folder), self._notes, self._day, scan)[0]
        with pages.changing(self._home, draft.folder) as shelf:
            placements, texts = plan_pages(shelf, self._notes, self._day, scan)
            for title, text in texts.items():
                shelf.put(draft, title, text, None, mode="import")
        return placements


def _records(folder: Folder) -> list[Record]:
    """Without the journal, old ids are simply not given back."""
    with suppress(ReadError):
        return journal.read(folder).records
    return []

"""Importing and exporting."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from memidx.memory.base import PathLike, choice
from memidx.memory.pages import Pages
from memidx.store.folder import Folder
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope

if TYPE_CHECKING:
    from memidx.rules.transfer.pieces import Fact, Imported, Note, Placement
    from memidx.rules.transfer.writing import Format, Holdings
    from memidx.store.imports.importing import Import


class Transfer(Pages):
    """Both raise InputError for a model, which may neither name a file nor see everything."""

    def import_(self, path: PathLike, *, dry_run: bool = False, scope: Scope | None = None) -> "Imported":
        """Brings in a file or a folder of another tool's memory, or an export. Repeating it adds nothing.

        Without `scope`, all goes to the project but what the input marks as the user's.
        Raises InputError, ReadError, WriteError.
        """
        from memidx.rules.transfer.pieces import Imported, Placement, place_of
        from memidx.store.imports.importing import Import
        from memidx.store.imports.reading import read_pieces

        self._for_a_person("import")
        if scope is not None:
            choice("scope", scope, Scope)
        pieces = read_pieces(os.path.expanduser(path), self.settings.sensitive_scan)
        parts = [piece for piece in pieces if isinstance(piece, Placement)]
        shares: dict[Folder, list[Fact | Note]] = {}
        for piece, home in self._homes([x for x in pieces if not isinstance(x, Placement)], scope):
            if isinstance(home, Folder):
                shares.setdefault(home, []).append(piece)
            else:
                parts.append(home)
        notes = []
        for folder, share in shares.items():
            plan = Import(self._home, share, dry_run)
            done = self._rehearse(folder, plan) if dry_run else self._change(folder, plan, budgeted=False)
            notes.append(done.message)
            parts += plan.placements
        order = {place_of(piece)[0]: at for at, piece in enumerate(pieces)}
        parts.sort(key=lambda part: (order[part.path], part.line))
        counts = Counter(part.action for part in parts)
        return Imported(dry_run, dict(counts), tuple(parts), " ".join(notes).strip())

    def export(
        self,
        format: "Format" = "jsonl",
        scope: ReadScope = "both",
        *,
        mask: Callable[[str], str] | None = None,
    ) -> str:
        """Facts, pending and archived ones too, and pages. JSONL is a backup, and is never masked.

        The other two are, unless `mask` is `str`. Raises ReadError rather than leave something out.
        """
        from memidx.rules.rendering import Masker
        from memidx.rules.transfer import writing

        self._for_a_person("export")
        choice("format", format, writing.Format)
        scopes = [self._holdings(folder) for folder in self._folders(scope)]
        if format == "jsonl":
            return writing.as_jsonl(scopes)
        write = writing.as_csv if format == "csv" else writing.as_markdown
        return write(scopes, mask or Masker(self.settings.sensitive_scan))

    def _homes(
        self, pieces: Sequence["Fact | Note"], scope: Scope | None
    ) -> Iterator[tuple["Fact | Note", "Folder | Placement"]]:
        """Of an export of several projects, only this one's part comes in: they must not run together."""
        from functools import cache

        from memidx.rules.transfer.pieces import Note, left_out

        folder, for_pages = cache(self._folder), cache(self._page_scope)
        roots = {piece.source.project for piece in pieces if piece.source.project}
        if len(roots) > 1:
            name = os.path.basename(self.project or "")
            namesakes = {root for root in roots if root.replace("\\", "/").endswith(f"/{name}")}
            roots = roots & {self.project} or (namesakes if len(namesakes) == 1 else set())
        for piece in pieces:
            source = piece.source
            if source.project and source.project not in roots:
                yield piece, left_out(source, "skipped", t("transfer.other_project", project=source.project))
            else:
                usual = for_pages(piece.domain) if isinstance(piece, Note) else "project"
                yield piece, folder(scope or source.scope or usual)

    def _rehearse(self, folder: Folder, plan: "Import") -> Result:
        """Runs the plan on a draft that is thrown away. Taking the lock would create files."""
        from memidx.store.draft import Draft
        from memidx.store.journal import survey

        memory, archive = self._home.documents(folder, merged=True)
        return plan(Draft(folder, self.settings, self.actor, memory, archive, survey(folder).top))

    def _holdings(self, folder: Folder) -> "Holdings":
        from memidx.rules.document import still_archived
        from memidx.rules.transfer.writing import Holdings
        from memidx.store.pages import Shelf, read_page

        memory, archive = self._home.documents(folder)
        shelf = Shelf(self._home, folder)
        pages = [
            (read_page(folder, path, warn=False), shelf.text(title) or "")
            for title, path in shelf.paths.items()
        ]
        return Holdings(folder.project, memory.items, still_archived(memory, archive), pages)

"""Merging a memory file: as git's merge driver, or afterwards from the markers that git left."""

import os
import posixpath
import re
from itertools import count

from memidx.rules.document import Document
from memidx.rules.folding import fact_hash
from memidx.rules.item import Item, format_id
from memidx.rules.journal.records import Forgotten, forgets_in
from memidx.rules.markers import is_as_git_left_it, sides
from memidx.rules.merge.merging import merge
from memidx.store import files, journal
from memidx.store.draft import Draft
from memidx.store.folder import ARCHIVE_NAME, JOURNAL_NAME, Folder
from memidx.store.history import branches
from memidx.store.history.mending import settle_merge
from memidx.store.home import Home
from memidx.store.pages import Shelf, changing
from memidx.store.shelves import INDEX_NAME
from memidx.texts import t
from memidx.types import Result

_MARKER_LINE = rb"(?:<{7}|\|{7}|={7}|>{7})(?:\s|$)"


def drive(base: str, ours: str, theirs: str, path: str) -> list[str]:
    """Leaves the merge of git's three temporary files in `ours`, and returns what there is to tell.

    `path` is the real file's, from the top level, which is the working directory. Raises MemidxError.
    """
    documents = [Document(files.read_text(name) or "") for name in (base, ours, theirs)]
    folder, name = posixpath.split(path)
    journal_path, archive_path = (posixpath.join(folder, x) for x in (JOURNAL_NAME, ARCHIVE_NAME))
    merging = ["HEAD", *branches.being_merged()]
    known = branches.versions(
        ".", merging + branches.recent_branches("."), (journal_path, archive_path, path)
    )
    texts = b"\n".join([known, *(document.text.encode() for document in documents)])
    top = max([journal.highest_id_in(known), *map(int, re.findall(rb"[\s-]id:m([0-9]{1,11})\b", texts))])
    forgotten = Forgotten(forgets_in([branches.versions(".", merging, [journal_path])]))

    def is_forgotten(item: Item) -> bool:
        return forgotten.names(fact_hash(item.topic, item.content), item.id, item.was_id)

    new_ids = map(format_id, count(top + 1))
    # An earlier conflict that was committed as it stood is mended along the way.
    whole = [merge(*sides(x), new_ids.__next__).document if x.unmerged else x for x in documents]
    merged, notes = merge(whole[0], whole[1], whole[2], new_ids.__next__, name == ARCHIVE_NAME, is_forgotten)
    with files.writing(path), open(ours, "wb") as result:
        result.write(merged.text.encode())
    return notes


def mend_markers(draft: Draft) -> Result:
    """Does what the driver would have done. The message is empty if all was well. Raises MemidxError."""
    folder, notes, mended = draft.folder, [], []
    for archived, path in ((False, folder.memory), (True, folder.archive)):
        if (marked := draft.document(archived)).unmerged:
            merged, told = merge(*_versions(marked, path), draft.new_id, archived)
            draft.memory, draft.archive = (draft.memory, merged) if archived else (merged, draft.archive)
            notes += told
            mended.append(path)
    draft.finish_moves()
    if journal.rewrite(folder, lambda line: b"" if re.match(_MARKER_LINE, line) else line):
        mended.append(folder.journal)
    if draft.settings.audit_enabled:
        notes.append(settle_merge(draft).message)
    settled = len(draft.records)
    draft.renumber_duplicates()
    renumbered = [x for x in draft.records[settled:] if x.get("wasId")]
    notes += [t("merge.renumbered", was=x["wasId"], id=x["id"]) for x in renumbered]
    notes += [t("merge.mended", paths=", ".join(mended))] if mended else []
    return Result("merged", None, "\n".join(filter(None, notes)))


def mend_pages(home: Home, folder: Folder) -> list[str]:
    """Writes the list of pages anew if git marked it. A page is a person's to join. Raises MemidxError."""

    def is_marked(path: str) -> bool:
        return bool(Document(files.read_text(folder.guard(path)) or "").unmerged)

    shelf = Shelf(home, folder)
    notes = [t("merge.page", path=x.path) for x in shelf.pages() if is_marked(x.path)]
    if is_marked(listing := os.path.join(shelf.directory, INDEX_NAME)):
        with folder.locked(), changing(home, folder):
            notes.append(t("merge.mended", paths=listing))
    return notes


def _versions(marked: Document, path: str) -> tuple[Document, Document, Document]:
    """Git's own are exact. The markers alone cannot show a deletion, but they hold what was typed since."""
    base, ours, theirs = branches.stages(path)
    if ours is None or theirs is None:
        return sides(marked)
    if "\r\n" in marked.text:  # git converted them on checkout
        ours = re.sub(r"\r?\n", "\r\n", ours)
    versions = Document(base or ""), Document(ours), Document(theirs)
    return versions if is_as_git_left_it(marked, *versions) else sides(marked)

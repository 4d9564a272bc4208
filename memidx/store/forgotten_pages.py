"""Recognising a forgotten page that git has brought back."""

from memidx.core.journal.records import Forgotten, split_commas, title_hash
from memidx.store import files, journal
from memidx.store.folder import Folder
from memidx.store.forget_markers import read_markers
from memidx.store.home import Home
from memidx.store.journal_copy import existing_copy


def without_forgotten_pages(home: Home, folder: Folder, paths: dict[str, str]) -> dict[str, str]:
    """Return the paths by title, less the pages that hold a forgotten text. Raises ReadError."""
    copy = existing_copy(home, folder)
    forgets = [*read_markers(folder), *(copy.forgets() if copy else ())]
    if not (hashes := {text_hash for record in forgets for text_hash in split_commas(record.hashes)}):
        return paths

    def is_forgotten(title: str, path: str) -> bool:
        if title_hash(title) not in hashes:
            return False
        if (text_hash := page_hash(files.read_text(folder.guard(path)))) not in hashes:
            return False
        forgotten = Forgotten(forgets)
        saves = (x for x in journal.read(folder).records if x.op == "page" and x.hash == text_hash)
        return all(x.forgotten or forgotten.covers(x) for x in saves)  # else it was saved again on purpose

    return {title: path for title, path in paths.items() if not is_forgotten(title, path)}


def page_hash(text: str | None) -> str | None:
    """Return the hash by which the journal knows a page. Line ends, which git converts, are ignored."""
    from hashlib import sha256  # slow to import, and a search rarely needs it

    return None if text is None else sha256(text.replace("\r\n", "\n").encode()).hexdigest()

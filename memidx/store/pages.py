"""Reading and writing one scope's concept pages."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from memidx import limits
from memidx.errors import ChangedError, MemidxError, MemidxWarning, ReadError
from memidx.rules.pages import front_matter
from memidx.rules.pages.page import Page, Revision, index_text, parse_page, revised
from memidx.rules.pages.titles import file_key, title_fault
from memidx.store import files
from memidx.store.folder import Folder
from memidx.store.home import Home
from memidx.store.shelves import INDEX_NAME, page_paths, pages_directory
from memidx.texts import t
from memidx.types import Result

if TYPE_CHECKING:
    from memidx.rules.journal.records import Record
    from memidx.store.draft import Draft

_LOCK_NAME = ".memidx-pages.lock"


def read_page(folder: Folder, path: str, warn: bool = True) -> Page:
    """Warns of broken front matter. Raises ReadError."""
    signature = files.signature(folder.guard(path))
    page, sound = (_parsed.__wrapped__ if signature == files.UNSETTLED else _parsed)(folder, path, signature)
    if warn and not sound:
        warnings.warn(t("pages.broken_read", path=path), MemidxWarning, stacklevel=1)
    return page


@lru_cache(maxsize=4096)
def _parsed(folder: Folder, path: str, signature: str) -> tuple[Page, bool]:
    return parse_page(files.read_text(path) or "", os.path.basename(path)[:-3], folder.project, path)


class Shelf:
    """One scope's pages, as listed when it was made. Raises ReadError."""

    def __init__(self, home: Home, folder: Folder) -> None:
        self.folder, self.directory = folder, pages_directory(home, folder)
        self.paths = page_paths(folder, self.directory)

    def pages(self, warn: bool = True) -> Iterator[Page]:
        """By title. One that cannot be read is left out."""
        for _, path in sorted(self.paths.items()):
            try:
                yield read_page(self.folder, path, warn)
            except ReadError as error:
                if warn:
                    warnings.warn(str(error), MemidxWarning, stacklevel=1)

    def text(self, title: str) -> str | None:
        return files.read_text(self.folder.guard(self.paths[title])) if title in self.paths else None

    def put(self, draft: "Draft", title: str, text: str | None, old: str | None, **fields: Any) -> None:
        """Writes or (None) removes a page that says `old`, and logs it. Raises WriteError, ChangedError."""
        path = self.paths.get(title) or os.path.join(self.directory, f"{title}.md")
        if text is None:
            files.remove(self.folder.guard(path))
            self.paths.pop(title, None)
        else:
            limits.check("file", len(text.encode()), limits.FILE_BYTES)
            self.folder.write(path, text, replacing=old or "")
            self.paths[title] = path
        draft.log("page", topic=title, hash=_digest(text), was=old, **fields)

    def refresh_index(self) -> None:
        """Hold the lock. Raises ReadError, WriteError."""
        path = os.path.join(self.folder.guard(self.directory), INDEX_NAME)
        # A cloned project's link must not have one of its other files overwritten.
        if not self.paths or (self.folder.project and os.path.islink(path)):
            files.remove(path)
        if self.paths and (text := index_text(self.pages(warn=False))) != files.read_text(path):
            self.folder.write(path, text)


@contextmanager
def changing(home: Home, folder: Folder) -> Iterator[Shelf]:
    """The shelf, to write to while holding the folder's lock; `_index.md` follows. Raises MemidxError."""
    # Two homes may share one `wikiDir`, which the lock of neither one's memory folder covers.
    with nullcontext() if folder.project else files.locked(pages_directory(home, folder), name=_LOCK_NAME):
        shelf = Shelf(home, folder)
        yield shelf
        try:
            for path in files.temporaries(shelf.directory):
                if path.endswith(".md.tmp"):  # a `wikiDir` may hold other programs' files too
                    files.remove(path)
            shelf.refresh_index()
        except MemidxError as error:  # the pages themselves are stored by now
            warnings.warn(str(error), MemidxWarning, stacklevel=1)


def save(home: Home, draft: "Draft", new: Revision) -> Result:
    """Raises ReadError, WriteError, and ChangedError if an editor saved the page meanwhile."""
    from memidx.rules.admission import objection

    if fault := objection(new.content, (new.title, new.content, *new.aliases), draft.settings.sensitive_scan):
        draft.log(
            "reject", topic=new.title[: limits.LABEL_CHARS], reason="blank" if fault == "blank" else "secret"
        )
        return Result("rejected", None, t(f"facts.{fault}"))
    with changing(home, draft.folder) as shelf:
        twin = next((title for title in shelf.paths if file_key(title) == file_key(new.title)), None)
        if twin and new.title not in shelf.paths:
            if normalize("NFC", twin) != normalize("NFC", new.title):
                return Result("rejected", None, t("pages.title_case", title=twin))
            new = new._replace(title=twin)
        if not twin and (why := title_fault(new.title)):
            return Result("rejected", None, t("pages.bad_title", why=why))
        old = shelf.text(new.title)
        if old and front_matter.parse(front_matter.split(old)[0]) is None:
            return Result("rejected", None, t("pages.broken_save", path=shelf.paths[new.title]))
        text = revised(old or "", new)
        action = "created" if old is None else "unchanged" if text == old else "updated"
        if text != old:
            shelf.put(draft, new.title, text, old)
    scope = t(f"facts.{draft.folder.scope}")
    return Result(action, new.title, t(f"pages.{action}", title=new.title, scope=scope))


def take_back(home: Home, draft: "Draft", records: Sequence["Record"]) -> None:
    """Undoes the journal's `page` records, all or none. Raises ChangedError, saying why it cannot."""
    changes = {record.topic or "": record for record in records}
    with changing(home, draft.folder) as shelf:
        now = {title: shelf.text(title) for title in changes}
        for title, record in changes.items():
            if _digest(now[title]) != record.hash or (now[title] is None and title_fault(title)):
                raise ChangedError(t("pages.changed_since", title=title))
            if record.masked:
                raise ChangedError(t("pages.was_masked", title=title))
        for title, record in changes.items():
            shelf.put(draft, title, record.was, now[title])


def _digest(text: str | None) -> str | None:
    """Git converts line ends on checkout, which is no change to the page."""
    return None if text is None else sha256(text.replace("\r\n", "\n").encode()).hexdigest()
